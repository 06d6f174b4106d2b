"""From sampled pages to a pack: each section in turn, as each builds on those before it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import Stemmer
from babel import Locale

from boxscribe.messages import counted
from boxscribe.pipelines.dumps.page import CATEGORY_NAMESPACE, FILE_NAMESPACE, TEMPLATE_NAMESPACE, Page, Site
from boxscribe.pipelines.extract.infoboxes import infobox_type
from boxscribe.pipelines.lang_init.articles import Article, read_articles
from boxscribe.pipelines.lang_init.evidence import Entry, values
from boxscribe.pipelines.lang_init.infer import dates
from boxscribe.pipelines.lang_init.infer.fields import Fields
from boxscribe.pipelines.lang_init.infer.infoboxes import find_infoboxes
from boxscribe.pipelines.lang_init.infer.lead_templates import bold_custom, find_writers, never_named
from boxscribe.pipelines.lang_init.infer.people import Signs, find_signs
from boxscribe.pipelines.lang_init.infer.template_heuristics import Guesser
from boxscribe.pipelines.lang_init.infer.templates import Guesses, guess_templates
from boxscribe.pipelines.lang_init.infer.words import Prose
from boxscribe.pipelines.lang_init.toml_writer import Document, Section
from boxscribe.pipelines.languages.date_finder import DateFinder, has_months
from boxscribe.pipelines.languages.name_patterns import NameIndex, name_set
from boxscribe.pipelines.languages.pack import PACK_FORMAT, Dates, Pack, Tables
from boxscribe.pipelines.wikitext.renderer import WikiSyntax
from boxscribe.pipelines.wikitext.templates.store import TemplateStore

_NAMESPACES = {"file": FILE_NAMESPACE, "category": CATEGORY_NAMESPACE, "template": TEMPLATE_NAMESPACE}


@dataclass(frozen=True)
class Draft:
    text: str
    """The pack, as TOML."""
    articles: int
    """How many were sampled."""
    with_infobox: int
    guessed_templates: int
    warnings: Sequence[str]
    """What will keep pages from becoming rows, and what to do about it."""

    def __str__(self) -> str:
        return (
            f"{counted(self.articles, 'article')} sampled, {self.with_infobox:,} with an infobox. "
            f"Guessed rules, which flag the rows that use them, for {counted(self.guessed_templates, 'template')}."
        )


def draft_from(pages: Iterable[Page], site: Site) -> Draft:
    """`site.lang` is the pack's language."""
    bare = Pack(lang=site.lang)
    template_pages: list[Page] = []
    articles = list(read_articles(_setting_aside(pages, template_pages), WikiSyntax(bare, site)))
    infobox_names = find_infoboxes(articles)
    is_infobox = name_set(values(infobox_names))
    infoboxes = [[call for call in article.blocks if call.name in is_infobox] for article in articles]
    tabled = [article for article, boxes in zip(articles, infoboxes, strict=True) if boxes]
    signs = find_signs(articles, infoboxes)
    # A suspect that is no infobox isn't named a writer, but `bold_name` then rejects its pages.
    suspects = find_writers(articles)
    writers = [entry for entry in suspects if entry.value in is_infobox]
    is_suspect = name_set(values(suspects))
    self_written = [article for article in tabled if not any(call.name in is_suspect for call in article.blocks)]
    prose = Prose(articles)

    months = dates.cldr_months(bare.locale)
    in_cldr = DateFinder(bare).month
    spellings = [month for month in dates.find_months(articles, infoboxes) if not in_cldr(month.name)]
    learnt = {month.name: month.number for month in spellings}
    months |= learnt
    date_format = dates.find_format(bare.locale, months, prose.paragraphs)
    tables = Tables(infoboxes=tuple(values(infobox_names)))
    lookups = {dates.MONTH_NUMBER: dates.month_numbers(bare.locale)}
    known = Pack(lang=site.lang, tables=tables, dates=Dates(format=date_format.value, months=learnt), lookups=lookups)
    dialect = WikiSyntax(known, site, TemplateStore.of(template_pages))
    guesses = guess_templates(articles, infoboxes, dialect, Guesser(known, prose))
    warnings = _warnings(articles, tabled, signs, writers, bare.locale)

    document = Document()
    document.note(
        f"A language pack that boxscribe drafted from {counted(len(articles), 'article')} of {site.wiki}. "
        "Each entry's comment is its evidence. A rule with `guessed = true` flags the rows that use it: "
        "compare it with the wiki, and then correct it or remove that line."
    )
    for warning in warnings:
        document.note(f"WARNING: {warning}")
    document.set("version", PACK_FORMAT)
    document.set("lang", site.lang)
    if stemmer := _stemmer(site.lang):
        document.set("stemmer", stemmer, "Snowball has this language")
    _write_namespaces(document.section("namespaces"), site, articles)
    _write_people(document.section("people"), signs, is_infobox)
    _write_tables(document.section("tables"), infobox_names, signs, Fields(articles, infoboxes))

    sentences = document.section("sentences")
    if never_named(tabled):
        sentences.set("bold_name", True, "no page with an infobox opens with its name")
    elif evidence := bold_custom(self_written):
        sentences.set("bold_name", True, evidence)
    sentences.list("writers", writers, "Templates that write the first sentence. Their pages are rejected.")
    _write_words(sentences, prose, months, guesses)
    _write_dates(document, date_format, dates.find_first_day(articles, months), spellings, bare.locale)
    _write_rules(document, guesses)
    return Draft(document.text, len(articles), len(tabled), sum(map(len, guesses.names.values())), warnings)


def _setting_aside(pages: Iterable[Page], templates: list[Page]) -> Iterator[Page]:
    for page in pages:
        if page.namespace == TEMPLATE_NAMESPACE:
            templates.append(page)
        else:
            yield page


def _stemmer(lang: str) -> str | None:
    """Snowball names a language as CLDR does in English."""
    name = Locale("en").languages.get(lang, "").lower().partition(" ")[0]
    return name if name in Stemmer.algorithms() else None


def _write_namespaces(section: Section, site: Site, articles: Sequence[Article]) -> None:
    prefixes = Counter(prefix for article in articles for prefix in sorted(article.picture_prefixes))
    for key, number in _NAMESPACES.items():
        name = site.namespaces.get(number)
        entries = [Entry(name, "from <siteinfo>")] if name else []
        if number == FILE_NAMESPACE:
            entries += [
                Entry(prefix, f"links to pictures on {counted(count, 'page')}")
                for prefix, count in prefixes.most_common()
                if count > 1 and prefix not in (name, "File", "Image", "Media", "Commons", site.namespaces.get(-2))
            ]
        section.list(key, entries)


def _write_people(section: Section, signs: Signs, infoboxes: NameIndex[None]) -> None:
    section.note("Any one of these makes a page a biography. They start from years that lie a lifetime apart.")
    section.list("categories", signs.categories)
    section.list("fields", signs.fields)
    section.list("templates", signs.templates)
    types = (replace(entry, value=infobox_type(entry.value, infoboxes)) for entry in signs.other_infoboxes)
    section.list("other_infoboxes", types, "No people, whatever the signs say.")


def _write_tables(section: Section, infoboxes: Sequence[Entry], signs: Signs, fields: Fields) -> None:
    section.list("infoboxes", infoboxes, "Blocks in the lead with many named arguments.")
    section.list("appendices", signs.appendices, "Tables at the foot of most biographies.")
    section.list("name_fields", fields.naming(), "A table needs more than these.")
    section.list("drop_fields", fields.to_drop(), "Pictures, their captions, and layout.")


def _write_words(section: Section, prose: Prose, months: Collection[str], guesses: Guesses) -> None:
    if evidence := prose.ordinal_dot(months):
        section.set("ordinal_dot", True, evidence)
    stop_words, (abbreviations, final) = prose.stop_words(months), prose.abbreviations()
    section.list("abbreviations", abbreviations, "Never the end of a sentence.")
    section.list("final_abbreviations", final, "The end only before a word that opens sentences.")
    section.list("stop_words", stop_words, "Common words that are never links.")
    section.list("openers", prose.openers(values(stop_words)), "More words that show that a sentence starts.")
    section.list(
        "fillers", prose.fillers(guesses.pronunciations), "They go with the pronunciation that they introduce."
    )


def _write_dates(
    document: Document, date_format: Entry, first_day: Entry | None, spellings: Sequence[dates.Month], locale: Locale
) -> None:
    section = document.section("dates")
    section.set("format", date_format.value, date_format.evidence)
    if first_day:
        section.set("first_day", first_day.value, first_day.evidence)
    if spellings:
        months = section.section("months")
        for month in sorted(spellings, key=lambda month: month.number):
            months.set(month.name, month.number, month.evidence)
    if numbers := dates.month_numbers(locale):
        lookup = document.section("lookups").section(dates.MONTH_NUMBER)
        for name, number in numbers.items():
            lookup.set(name, number, "from CLDR")


def _write_rules(document: Document, guesses: Guesses) -> None:
    for guess, names in guesses.names.items():
        rule = document.rule()
        rule.list("names", names, guess.reason)
        rule.set(guess.key, guess.value)
        rule.set("guessed", True)


def _warnings(
    articles: Sequence[Article], tabled: Sequence[Article], signs: Signs, writers: Sequence[Entry], locale: Locale
) -> list[str]:
    warnings = [
        f"The template '{writer.value}' seems to write the first sentence itself: {writer.evidence}. That sentence "
        "isn't in the wikitext, and the one that is would be the second, so these pages are rejected as "
        "`sentence_in_template`. If that is wrong, take it out of `sentences.writers`."
        for writer in writers
    ]
    if never_named(tabled):
        warnings.append(
            "No page with an infobox opens with its name, so a template may write the first sentences. Sentences "
            "without a name in bold are rejected. If they are the true first ones, remove `sentences.bold_name`."
        )
    if not tabled:
        warnings.append(
            f"None of {counted(len(articles), 'sampled article')} has an infobox, so there will be no rows. "
            "Give a larger dump, or name the templates in `tables.infoboxes`."
        )
    elif not (signs.categories or signs.fields):
        warnings.append(
            "No category or field holds years of birth and death, so no page counts as a biography. "
            "Build with --entities all, or fill in [people]."
        )
    if not has_months(locale):
        warnings.append("CLDR has no months for this language, so [dates] comes from the pages alone. Read it.")
    return warnings

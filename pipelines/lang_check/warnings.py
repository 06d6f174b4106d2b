"""Warnings about a valid pack: entries that can never match, and what the sample shows it to lack."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter

import tomlkit

from boxscribe.languages.name_patterns import name_set, normalise
from boxscribe.languages.pack import Pack
from boxscribe.messages import counted
from boxscribe.pipelines.dumps.page import CATEGORY_NAMESPACE, TEMPLATE_NAMESPACE, Site
from boxscribe.pipelines.lang_check.extraction import SampleExtraction
from boxscribe.pipelines.lang_check.labels import ineffective_labels
from boxscribe.pipelines.lang_init.evidence import Learned, values
from boxscribe.pipelines.lang_init.infer.lead_templates import find_infoboxes, find_writers

_SHOWN_INFOBOXES = 8
_MIN_PAGES = 3
_WORD_LISTS = (
    *(f"sentences.{key}" for key in ("stop_words", "abbreviations", "final_abbreviations", "openers")),
    *(f"labels.{key}" for key in ("breaks", "generic_words", "suffixes")),
)
_ALWAYS_FIT = ("drop", "literal", "argument", "list")


def unmatchable_entries(pack: Pack, site: Site) -> Iterator[str]:
    """Warn of entries that are valid, but can't match what their author meant."""
    people, tables, labels = pack.people, pack.tables, pack.labels
    exact = {
        "people.templates": people.templates,
        "people.fields": people.fields,
        "tables.appendices": tables.appendices,
        **{f"labels.cues.{role}": cues for role, cues in labels.cues.items()},
    }
    listed = [*exact.items(), ("tables.infoboxes", tables.infoboxes), ("tables.drop_fields", tables.drop_fields)]
    listed += [("templates.names", rule.names) for rule in pack.templates if not rule.guessed]
    listed += [(f"labels.fields.{role}", names) for role, names in labels.fields.items()]
    prefixes = tuple(f"{name.lower()}:" for name in ("Template", site.namespaces.get(TEMPLATE_NAMESPACE, "Template")))
    for key, names in listed:
        for name in names:
            if "{{" in name or name.lower().startswith(prefixes):
                yield f"{key}: {name!r} matches nothing. Write the bare name, with no braces and no namespace."
            elif "|" in name or (len(names) == 1 and re.search(r"\S, *\w", name)):  # A real name can have a comma.
                yield f"{key}: {name!r} is read as one name. Write a list of names, or one string with | between them."
            elif ".*" in name or (key in exact and "*" in name and name != "*"):
                remedy = "Write each name in full" if key in exact else "Write * alone for any text"
                yield f"{key}: {name!r} is not a pattern here. {remedy}."
    prefixes = tuple(f"{name.lower()}:" for name in ("Category", site.namespaces.get(CATEGORY_NAMESPACE, "Category")))
    for pattern in people.categories:
        if pattern.lower().lstrip("[\\").startswith(prefixes) or pattern.startswith("^") or pattern.endswith("$"):
            yield f"people.categories: {pattern!r} matches nothing. Write the whole name, with no namespace, ^ or $."
        elif "\b" in pattern:
            yield f"people.categories: {pattern!r} holds a backspace. Put text with a backslash in single quotes."
    yield from _separated_words(pack)
    yield from _shadowed_rules(pack)
    yield from ineffective_labels(labels)


def _separated_words(pack: Pack) -> Iterator[str]:
    """Warn of lists of words that have commas or bars in them."""
    lists: dict[str, Sequence[str]] = {key: attrgetter(key)(pack) for key in _WORD_LISTS}
    lists |= {f"labels.demonyms.{country}": words for country, words in pack.labels.demonyms.items()}
    for key, words in lists.items():
        if wrong := [word for word in words if re.search(r"\w\.?,(?!\d)|\w\|\w", word)]:
            yield f"{key}: {wrong[0]!r} is read as one word. Put only spaces between words."


def _shadowed_rules(pack: Pack) -> Iterator[str]:
    """Warn of rules that an earlier one shadows, as when an edited copy is pasted at the end of the file."""
    first: dict[str, int] = {}
    for number, rule in enumerate(pack.templates, start=1):
        for name in (normalise(name).lower() for name in rule.names):
            earlier = first.setdefault(name, number)
            winner = pack.templates[earlier - 1]
            always_fits = not winner.format and any(getattr(winner, kind) is not None for kind in _ALWAYS_FIT)
            if earlier < number and (always_fits or (winner.guessed and not rule.guessed)):
                yield (
                    f"[[templates]] number {number} names {name!r}, but number {earlier} comes first and wins. "
                    "Take the name out of one of them."
                )


def undeclared_writers(extraction: SampleExtraction) -> list[Learned]:
    """Find the infoboxes that seem to write the first sentence, and aren't in `sentences.writers`."""
    articles = extraction.articles
    boxes, declared = name_set(values(find_infoboxes(articles))), name_set(extraction.pack.sentences.writers)
    return [writer for writer in find_writers(articles) if writer.value in boxes and writer.value not in declared]


def diagnose(extraction: SampleExtraction, writers: Sequence[Learned]) -> Iterator[str]:
    declared = Counter(reject.detail for reject in extraction.rejects if reject.reason == "sentence_in_template")
    for name, pages in declared.most_common(3):
        yield (
            f"The template '{name}' writes the first sentence of {counted(pages, 'page')}, as `sentences.writers` "
            "says. That sentence isn't in their wikitext, and the first that is would be the second. So they are "
            "rejected, and no rule can recover them."
        )
    for writer in writers:
        yield (
            f"The template '{writer.value}' seems to write the first sentence: {writer.evidence}. The first in their "
            "wikitext would then be the second. To reject those pages, put this under [sentences]: "
            f"writers = [{tomlkit.string(writer.value).as_string()}]"
        )
    if missing := _missing_infoboxes(extraction):
        names = ", ".join(f"{tomlkit.string(name).as_string()} ({counted(pages, 'page')})" for name, pages in missing)
        yield f"These look like infoboxes, on pages that have none. Add them to `tables.infoboxes`: {names}"
    articles = extraction.funnel()["articles"]
    if articles and len(extraction.skipped("not_a_person")) == articles:
        yield "No page matches any signal of a biography. Fill in [people], or take every infobox with --entities all."
    elif articles and not missing and len(extraction.skipped("no_infobox", "not_a_person")) == articles:
        yield "No wanted page has an infobox. Give a larger dump, or name the templates in `tables.infoboxes`."


def _missing_infoboxes(extraction: SampleExtraction) -> list[tuple[str, int]]:
    articles = [page.article for page in extraction.skipped("no_infobox") if page.article]
    inferred = name_set(values(find_infoboxes(articles)))
    names = (name for article in articles for name in sorted({call.name for call in article.blocks}))
    pages = Counter(name for name in names if name in inferred and not extraction.syntax.knows(name))
    return [(name, count) for name, count in pages.most_common(_SHOWN_INFOBOXES) if count >= _MIN_PAGES]

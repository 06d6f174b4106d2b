"""From a page to an example: its table and its first sentence, or the reason why it has none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from boxscribe.options import Entities
from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.dumps.page import ARTICLE_NAMESPACE, MAX_PAGE_BYTES, Page, Site
from boxscribe.pipelines.extract.infoboxes import Infobox, InfoboxSource, RenderedTable, UnclosedInfoboxError
from boxscribe.pipelines.extract.results import Excerpt, Outcome, TemplateStats, UnlabelledRow
from boxscribe.pipelines.extract.sentences import SentenceSplitter
from boxscribe.pipelines.languages.name_patterns import any_of, name_set
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext.lead import lead_of, paragraphs, with_opening
from boxscribe.pipelines.wikitext.leftover_markup import MARKUP
from boxscribe.pipelines.wikitext.limits import (
    MAX_LEAD_CHARACTERS,
    MAX_SENTENCE_CHARACTERS,
    PastLimitError,
    require_size,
)
from boxscribe.pipelines.wikitext.postprocess import Postprocessor
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from boxscribe.schemas.fields import make_field
from boxscribe.schemas.rows import TITLE_KEY, Reject
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.schemas.writing_systems import FINISHED, share_of_word

EXTRACTOR_VERSION = 2


_PARAGRAPHS_TRIED = 4
_NAME_STARTS_WITHIN = 30
_REDIRECT = re.compile(r"\s*#\w+\s*:?\s*\[\[")
_MARKUP = re.compile(MARKUP)
_FINISHED = re.compile(FINISHED)


class Extractor:
    def __init__(
        self, pack: Pack, site: Site, entities: Entities = "people", templates: TemplateStore | None = None
    ) -> None:
        self._pack, self._site, self._entities = pack, site, entities
        self._dialect = WikiSyntax(pack, site, templates)
        self._tidier = Postprocessor(pack)
        self._tables = InfoboxSource(pack, self._dialect, self._tidier)
        self._cutter = SentenceSplitter(pack)

        people = pack.people
        categories = "|".join(people.categories) or "(?!)"
        self._person_category = re.compile(
            rf"\[\[ *(?i:{self._dialect.category_prefix}) *:[ _]*(?:{categories})[ \u200e]*[|\]]", re.I
        )
        self._person_template = re.compile(rf"\{{\{{\s*{any_of(people.templates)}\s*[|<}}]", re.I)
        self._person_field = re.compile(rf"\|\s*{any_of(people.fields)}\s*=", re.I)
        self._person_fields = name_set(people.fields)
        self._other_infoboxes = name_set(people.other_infoboxes)
        self._writers = name_set(pack.sentences.writers)
        self._appendix = re.compile(rf"\{{\{{\s*{any_of(pack.tables.appendices)}", re.I)

    @property
    def dialect(self) -> WikiSyntax:
        return self._dialect

    def extract(self, page: Page) -> Outcome:
        return self.complete(self.excerpt(page))

    def excerpt(self, page: Page) -> Excerpt:
        """The first half of `extract`: the cheap tests, which need no template's page."""
        text, page = page.text, replace(page, text="")
        if page.namespace != ARTICLE_NAMESPACE:
            return Excerpt(page, Outcome(skipped="other_namespace"))
        if page.redirect or _REDIRECT.match(text):
            return Excerpt(page, Outcome(skipped="redirect"))
        if page.oversized:
            return Excerpt(page, _rejected(page, "too_large", f"the page has more than {MAX_PAGE_BYTES:,} bytes"))
        wanted = self._entities == "all" or self._person_category.search(text) or self._person_template.search(text)
        if not wanted and not self._person_field.search(text):
            return Excerpt(page, Outcome(skipped="not_a_person"))
        try:
            return Excerpt(page, None, lead_of(text), self._appendix_of(text), bool(wanted))
        except PastLimitError as error:
            return Excerpt(page, _rejected(page, error.reason, error.detail))

    def complete(self, excerpt: Excerpt) -> Outcome:
        page = excerpt.page
        try:
            return excerpt.outcome or self._extract_article(excerpt)
        except UnclosedInfoboxError as error:
            return _rejected(page, "unparsed_infobox", f"{error} is never closed")
        except PastLimitError as error:
            return _rejected(page, error.reason, error.detail)

    def table(self, wikitext: str) -> RenderedTable:
        """A page's table, whatever it is about and whether or not it has a sentence."""
        infoboxes = self._infoboxes(lead_of(wikitext), self._appendix_of(wikitext))
        return self._tables.render(infoboxes, Renderer(self._dialect, ""))

    def bold_name(self, wikitext: str) -> str:
        """What a page's first sentence sets in bold, which is usually its title."""
        marked, _, _ = self._first_sentence("", lead_of(wikitext), Renderer(self._dialect, ""))
        return self._tidier.sentence("".join(marked.split(marks.BOLD)[1:2]))

    def _extract_article(self, excerpt: Excerpt) -> Outcome:
        page, lead, wanted = excerpt.page, excerpt.lead, excerpt.is_wanted
        infoboxes = self._infoboxes(lead, excerpt.appendix)
        if not wanted and not any(key in self._person_fields for box in infoboxes[:1] for key, _ in box.arguments):
            return Outcome(skipped="not_a_person")
        if not infoboxes:
            return Outcome(skipped="no_infobox")
        if self._entities == "people" and infoboxes[0].type in self._other_infoboxes:
            return Outcome(skipped="not_a_person")
        if self._pack.sentences.writers and (writer := next(self._tables.find(lead, self._writers), None)):
            return _rejected(page, "sentence_in_template", writer.type)
        renderer = Renderer(self._dialect, page.title)
        table = self._tables.render(infoboxes, renderer)
        if not self._tables.has_facts(table.fields):
            return _rejected(page, "empty_table", infoboxes[0].type)
        return self._with_sentence(page, lead, infoboxes[0].type, table, renderer)

    def _appendix_of(self, text: str) -> str:
        appendix = self._appendix.search(text) if self._pack.tables.appendices else None
        return strip_hidden(text[appendix.start() :][:MAX_LEAD_CHARACTERS]) if appendix else ""

    def _infoboxes(self, lead: str, appendix: str) -> list[Infobox]:
        find = self._tables.find
        return [*find(lead, self._dialect.infoboxes), *find(appendix, self._dialect.appendices)]

    def _with_sentence(self, page: Page, lead: str, kind: str, table: RenderedTable, renderer: Renderer) -> Outcome:
        marked, names_subject, templates_before = self._first_sentence(page.title, lead, renderer)
        if self._dialect.library and marks.BOLD not in marked[:_NAME_STARTS_WITHIN]:
            written_out = with_opening(lead, self._dialect, renderer.opening)
            marked, names_subject, templates_before = self._first_sentence(page.title, written_out, renderer)
        unrendered = renderer.ledger.holes_in(marked) | renderer.ledger.ages_outside_brackets(marked)
        if not names_subject:
            # One of them may have written the first sentence, which would make ours the second.
            unrendered.update(templates_before)
        if unrendered:
            fates = TemplateStats(unrendered_in_sentence=frozenset(unrendered))
            reject = Reject(page.page_id, page.title, "unrendered_template", ", ".join(sorted(unrendered)))
            return Outcome(reject=reject, templates=fates)

        sentence = self._tidier.sentence(marked)
        finished = bool(_FINISHED.search(sentence))
        require_size(sentence, MAX_SENTENCE_CHARACTERS, "the sentence")
        if _MARKUP.search(sentence):
            return _rejected(page, "broken_markup", sentence)
        if not any(map(str.isalpha, sentence)) or (not finished and (len(sentence) < 30 or sentence[-1] in ",;:(")):
            return _rejected(page, "no_sentence", sentence)
        if self._pack.sentences.bold_name and marks.BOLD not in marked:
            return _rejected(page, "no_bold_name", sentence)

        doubts = {
            "unrendered_template": bool(table.unrendered),
            "broken_value": table.broken,
            "no_full_stop": not finished,
            "subject_not_named": not names_subject,
            "guessed_sentence": _rests_on_guess(marked, finished),
            "guessed_value": table.guessed,
        }
        example = UnlabelledRow(
            id=f"{self._site.wiki}:{page.page_id}",
            lang=self._pack.lang,
            page_id=page.page_id,
            revision_id=page.revision_id,
            revised=page.revised,
            title=page.title,
            infobox=kind,
            fields=[make_field(TITLE_KEY, [self._tidier.title(page.title)]), *table.fields],
            sentence=sentence,
            flags=[flag for flag, raised in doubts.items() if raised],
        )
        dropped = table.dropped | renderer.ledger.dropped_in(marked)
        return Outcome(example=example, templates=TemplateStats(unrendered_in_value=table.unrendered, dropped=dropped))

    def _first_sentence(self, title: str, lead: str, renderer: Renderer) -> tuple[str, bool, Sequence[str]]:
        """The marked sentence, whether it names the page's subject, and the unknown templates before it.

        Notes and captions written as prose can come first, so a later paragraph that opens with a name in bold wins.
        """
        subject = {word for word in map(fold, tokenize(title.partition(" (")[0])) if word} - self._pack.stop_words
        first: tuple[str, bool, Sequence[str]] | None = None
        for paragraph in islice(paragraphs(lead, self._dialect, renderer.stands_apart), _PARAGRAPHS_TRIED):
            text = renderer.render(paragraph.wikitext, in_prose=True).strip()
            if _is_note(text):
                continue
            marked = self._cutter.first(text, subject)
            if marks.BOLD in (marked[:_NAME_STARTS_WITHIN] if first else marked):
                return marked, True, paragraph.after
            shared = subject.intersection(map(fold, tokenize(marks.plain(marked))))
            named = bool(shared) and (shared == subject or sum(map(share_of_word, shared)) >= 1)
            first = first or (marked, named, paragraph.after)
        return first or ("", True, ())


def _rests_on_guess(marked: str, finished: bool) -> bool:
    """A guess that prints nothing after the full stop changes nothing."""
    _, guess, rest = marked.partition(marks.GUESS)
    return bool(marks.plain(rest) if finished else guess)


def _is_note(paragraph: str) -> bool:
    """Whether it is empty, or all in italics as a hatnote is."""
    upright = paragraph.split(marks.ITALIC)[::2]
    return not any(map(str.isalnum, "".join(upright))) and paragraph.count(marks.ITALIC) % 2 == 0


def _rejected(page: Page, reason: str, detail: str) -> Outcome:
    return Outcome(reject=Reject(page.page_id, page.title, reason, detail))

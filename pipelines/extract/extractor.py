"""Extract an example from a page: its table and its first sentence, or the reason why it has none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from boxscribe import sentinels
from boxscribe.languages.name_patterns import any_of, name_set
from boxscribe.languages.pack import Pack
from boxscribe.options import Entities
from boxscribe.pipelines.dumps.page import ARTICLE_NAMESPACE, MAX_PAGE_BYTES, Page, Site
from boxscribe.pipelines.extract.infoboxes import InfoboxSource, RenderedTable, UnclosedInfoboxError
from boxscribe.pipelines.extract.results import Excerpt, Outcome, TemplateStats
from boxscribe.pipelines.extract.sentences import SentenceSplitter
from boxscribe.pipelines.wikitext.lead import expand_first_sentence, lead_section, paragraphs
from boxscribe.pipelines.wikitext.limits import MAX_SENTENCE_CHARACTERS, LimitExceededError, check_size
from boxscribe.pipelines.wikitext.postprocess import MARKUP, Postprocessor
from boxscribe.pipelines.wikitext.renderer import Renderer, WikiSyntax
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from boxscribe.schemas.fields import make_field
from boxscribe.schemas.rows import TITLE_KEY, Flag, Reject, Row
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.schemas.writing_systems import FINISHED, word_fraction

EXTRACTOR_VERSION = 3

_MAX_PARAGRAPHS = 4
_NAME_STARTS_WITHIN = 30
_REDIRECT = re.compile(r"\s*#\w+\s*:?\s*\[\[")
_FINISHED = re.compile(FINISHED)


class Extractor:
    def __init__(
        self, pack: Pack, site: Site, entities: Entities = "people", templates: TemplateStore | None = None
    ) -> None:
        self._pack, self._site, self._entities = pack, site, entities
        self.syntax = WikiSyntax(pack, site, templates)
        self._postprocessor = Postprocessor(pack)
        self._infoboxes = InfoboxSource(pack, self.syntax, self._postprocessor)
        self._splitter = SentenceSplitter(pack)

        people = pack.people
        categories = "|".join(people.categories) or "(?!)"
        self._person_category = re.compile(
            rf"\[\[ *(?i:{self.syntax.category_prefix}) *:[ _]*(?:{categories})[ \u200e]*[|\]]", re.I
        )
        self._person_template = re.compile(rf"\{{\{{\s*{any_of(people.templates)}\s*[|<}}]", re.I)
        self._person_field = re.compile(rf"\|\s*{any_of(people.fields)}\s*=", re.I)
        self._person_fields = name_set(people.fields)
        self._other_infoboxes = name_set(people.other_infoboxes)
        self._name_fields = name_set(pack.tables.name_fields)
        self._writers = name_set(pack.sentences.writers)

    def excerpt(self, page: Page) -> Excerpt:
        """The first half of extraction: apply the cheap filters, which need no template pages."""
        text, page = page.text, replace(page, text="")
        if page.namespace != ARTICLE_NAMESPACE:
            return Excerpt(page, Outcome(skipped="other_namespace"))
        if page.redirect or _REDIRECT.match(text):
            return Excerpt(page, Outcome(skipped="redirect"))
        if page.oversized:
            return Excerpt(page, _rejected(page, "too_large", f"the page has more than {MAX_PAGE_BYTES:,} bytes"))
        is_biography = bool(self._person_category.search(text) or self._person_template.search(text))
        if self._entities == "people" and not is_biography and not self._person_field.search(text):
            return Excerpt(page, Outcome(skipped="not_a_person"))
        try:
            return Excerpt(page, None, lead_section(text), self._infoboxes.appendix(text), is_biography)
        except LimitExceededError as error:
            return Excerpt(page, _rejected(page, error.reason, str(error)))

    def complete(self, excerpt: Excerpt) -> Outcome:
        """The second half of extraction: render the table and the sentence."""
        try:
            return excerpt.outcome or self._extract_article(excerpt)
        except UnclosedInfoboxError as error:
            return _rejected(excerpt.page, "unparsed_infobox", f"{error} is never closed")
        except LimitExceededError as error:
            return _rejected(excerpt.page, error.reason, str(error))

    def table(self, wikitext: str) -> RenderedTable:
        """Render a page's table, whatever its subject and whether or not it has a sentence."""
        infoboxes = self._infoboxes.find(lead_section(wikitext), self._infoboxes.appendix(wikitext))
        return self._infoboxes.render(infoboxes, Renderer(self.syntax, ""))

    def bold_name(self, wikitext: str) -> str:
        """The bold text in a page's first sentence, which is usually its title."""
        rendered, _, _ = self._first_sentence("", lead_section(wikitext), Renderer(self.syntax, ""))
        return self._postprocessor.sentence("".join(rendered.split(sentinels.BOLD)[1:2]))

    def _extract_article(self, excerpt: Excerpt) -> Outcome:
        page, lead, wanted = excerpt.page, excerpt.lead, excerpt.is_biography or self._entities == "all"
        infoboxes = self._infoboxes.find(lead, excerpt.appendix, page.title, excerpt.is_biography)
        if not wanted and not any(key in self._person_fields for box in infoboxes[:1] for key, _ in box.arguments):
            return Outcome(skipped="not_a_person")
        if not infoboxes:
            return Outcome(skipped="no_infobox")
        if self._entities == "people" and infoboxes[0].type in self._other_infoboxes:
            return Outcome(skipped="not_a_person")
        if self._pack.sentences.writers and (writer := next(self._infoboxes.find_named(lead, self._writers), None)):
            return _rejected(page, "sentence_in_template", writer.type)
        renderer = Renderer(self.syntax, page.title)
        table = self._infoboxes.render(infoboxes, renderer)
        if all(field.key in self._name_fields for field in table.fields):
            return _rejected(page, "empty_table", infoboxes[0].type)
        return self._with_sentence(page, lead, infoboxes[0].type, table, renderer)

    def _with_sentence(self, page: Page, lead: str, infobox: str, table: RenderedTable, renderer: Renderer) -> Outcome:
        rendered, names_subject, templates_before = self._first_sentence(page.title, lead, renderer)
        if self.syntax.template_pages and sentinels.BOLD not in rendered[:_NAME_STARTS_WITHIN]:
            expanded = expand_first_sentence(lead, self.syntax, renderer.expand_first_sentence)
            rendered, names_subject, templates_before = self._first_sentence(page.title, expanded, renderer)
        unrendered = renderer.template_log.holes_in(rendered) | renderer.template_log.ages_outside_brackets(rendered)
        if not names_subject:
            # One of them may have written the first sentence, which would make ours the second.
            unrendered = unrendered.union(templates_before)
        if unrendered:
            outcome = _rejected(page, "unrendered_template", ", ".join(sorted(unrendered)))
            return replace(outcome, templates=TemplateStats(unrendered_in_sentence=unrendered))

        sentence = self._postprocessor.sentence(rendered)
        finished = bool(_FINISHED.search(sentence))
        check_size(sentence, MAX_SENTENCE_CHARACTERS, "the sentence")
        if MARKUP.search(sentence):
            return _rejected(page, "broken_markup", sentence)
        if not any(map(str.isalpha, sentence)) or (not finished and (len(sentence) < 30 or sentence[-1] in ",;:(")):
            return _rejected(page, "no_sentence", sentence)
        if self._pack.sentences.bold_name and sentinels.BOLD not in rendered:
            return _rejected(page, "no_bold_name", sentence)

        flags: dict[Flag, bool] = {
            "unrendered_template": bool(table.unrendered),
            "broken_value": table.broken,
            "no_full_stop": not finished,
            "subject_not_named": not names_subject,
            "guessed_sentence": _depends_on_guess(rendered, finished),
            "guessed_value": table.guessed,
        }
        example = Row(
            id=f"{self._site.wiki}:{page.page_id}",
            lang=self._pack.lang,
            page_id=page.page_id,
            revision_id=page.revision_id,
            revised=page.revised,
            title=page.title,
            infobox=infobox,
            fields=[make_field(TITLE_KEY, [self._postprocessor.title(page.title)]), *table.fields],
            sentence=sentence,
            flags=[flag for flag, raised in flags.items() if raised],
        )
        dropped = table.dropped | renderer.template_log.dropped_in(rendered)
        unused = frozenset(name for name in dropped if "|" in name)
        stats = TemplateStats(unrendered_in_value=table.unrendered, dropped=dropped - unused, unused_arguments=unused)
        return Outcome(example=example, templates=stats)

    def _first_sentence(self, title: str, lead: str, renderer: Renderer) -> tuple[str, bool, Sequence[str]]:
        """The rendered first sentence, whether it names the page's subject, and the unknown templates before it.

        Notes and captions written as prose can come first, so a later paragraph that opens with a name in bold wins.
        """
        subject = {word for word in map(fold, tokenize(title.partition(" (")[0])) if word} - self._pack.stop_words
        first: tuple[str, bool, Sequence[str]] | None = None
        for paragraph in islice(paragraphs(lead, self.syntax, renderer.is_box), _MAX_PARAGRAPHS):
            text = renderer.render(paragraph.wikitext, in_prose=True).strip()
            if _is_hatnote(text):
                continue
            rendered = self._splitter.first(text, subject)
            if sentinels.BOLD in (rendered[:_NAME_STARTS_WITHIN] if first else rendered):
                return rendered, True, paragraph.templates_before
            shared = subject.intersection(map(fold, tokenize(sentinels.plain(rendered))))
            named = bool(shared) and (shared == subject or sum(map(word_fraction, shared)) >= 1)
            first = first or (rendered, named, paragraph.templates_before)
        return first or ("", True, ())


def _depends_on_guess(rendered: str, finished: bool) -> bool:
    """Whether a guess affected the sentence. One that prints nothing after the full stop doesn't count."""
    _, guess, rest = rendered.partition(sentinels.GUESS)
    return bool(sentinels.plain(rest) if finished else guess)


def _is_hatnote(paragraph: str) -> bool:
    """Whether the paragraph is empty, or all in italics as a hatnote is."""
    upright = paragraph.split(sentinels.ITALIC)[::2]
    return not any(map(str.isalnum, "".join(upright))) and paragraph.count(sentinels.ITALIC) % 2 == 0


def _rejected(page: Page, reason: str, detail: str) -> Outcome:
    return Outcome(reject=Reject(page.page_id, page.title, reason, detail))

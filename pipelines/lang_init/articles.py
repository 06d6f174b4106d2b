"""The little that drafting keeps of each sampled article."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from boxscribe.pipelines import sentinels as marks
from boxscribe.pipelines.dumps.page import ARTICLE_NAMESPACE, Page
from boxscribe.pipelines.lang_init.template_calls import Call, outer_calls
from boxscribe.pipelines.languages.name_patterns import normalise
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.lead import lead_of, paragraphs
from boxscribe.pipelines.wikitext.limits import PastLimitError
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.renderer import WikiSyntax

PICTURE = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|webp)\b", re.I)
GAP = "\ufffc"
"""Where a template stood."""

_PARAGRAPHS = 3
_MAX_LEAD_CHARACTERS = 40_000
_MAX_PARAGRAPH_CHARACTERS = 3000
_FOOT_CHARACTERS = 3000
_MIN_FOOTER_FIELDS = 4
_MAX_CATEGORIES = 100
_PICTURE_LINK = re.compile(rf"\[\[ *([^\W\d][\w ]{{0,30}}?) *:[^\[\]|:\n]{{1,200}}?{PICTURE.pattern}", re.I)
_FIELD_LINE = re.compile(r"\n *\|[^=\n]{1,40}=")
_MARKUP = re.compile(rf"'{{2,}}|<[^<>]{{0,200}}>|{marks.ANY.pattern}")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")


@dataclass(frozen=True, slots=True)
class Article:
    title: str
    blocks: Sequence[Call]
    """The lead's templates that stand apart from its prose."""
    paragraphs: Sequence[str]
    """The wikitext of the first few."""
    footers: Sequence[Call]
    """Templates with fields near the page's end."""
    categories: Sequence[str]
    picture_prefixes: frozenset[str]


def read_articles(pages: Iterable[Page], dialect: WikiSyntax) -> Iterator[Article]:
    category = re.compile(rf"\[\[ *{dialect.category_prefix} *:([^\[\]{{}}|\n]{{1,200}})", re.I)
    for page in pages:
        if page.namespace != ARTICLE_NAMESPACE or page.redirect or page.text.lstrip()[:1] in ("", "#"):
            continue
        with suppress(PastLimitError):
            if len(lead := unicodedata.normalize("NFC", lead_of(page.text))) > _MAX_LEAD_CHARACTERS:
                continue
            blocks = [call for call in outer_calls(lead, dialect) if call.stands_apart]
            prose = (paragraph.wikitext for paragraph in paragraphs(lead, dialect))
            names = category.findall(page.text)[:_MAX_CATEGORIES]
            yield Article(
                title=page.title,
                blocks=blocks,
                paragraphs=[text[:_MAX_PARAGRAPH_CHARACTERS] for text in islice(prose, _PARAGRAPHS)],
                footers=_footers(page.text, {call.name for call in blocks}, dialect),
                categories=list(dict.fromkeys(normalise(name.replace("\u200e", "")) for name in names)),
                picture_prefixes=frozenset(normalise(name).capitalize() for name in _PICTURE_LINK.findall(page.text)),
            )


def _footers(wikitext: str, in_lead: set[str], dialect: WikiSyntax) -> list[Call]:
    foot = wikitext[max(len(wikitext) - _FOOT_CHARACTERS, wikitext.find("'''"), 0) :]
    if len(_FIELD_LINE.findall(foot)) < _MIN_FOOTER_FIELDS:
        return []
    calls = outer_calls(strip_hidden(foot), dialect)
    boxes = (call for call in calls if call.stands_apart and len(call.named) >= _MIN_FOOTER_FIELDS)
    return [call for call in boxes if call.name not in in_lead]


def bare_text(wikitext: str) -> str:
    """Roughly what a reader sees, before any template is known."""
    pieces, at = [], 0
    for span in braces.outermost(wikitext) if "{{" in wikitext or "[[" in wikitext else ():
        inside = wikitext[span.start + 2 : span.end - 2]
        is_text = wikitext[span.start] == "[" and "{{" not in inside and not PICTURE.search(inside)
        pieces += [wikitext[at : span.start], inside.rpartition("|")[2] if is_text else GAP]
        at = span.end
    return " ".join(_MARKUP.sub("", "".join(pieces) + wikitext[at:]).replace("&nbsp;", " ").split())


def first_year(wikitext: str) -> int | None:
    return int(found[0]) if (found := _YEAR.search(wikitext)) else None

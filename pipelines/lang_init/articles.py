"""Reduce each sampled article to the parts that inference needs."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from boxscribe import sentinels
from boxscribe.languages.name_patterns import normalise
from boxscribe.pipelines.dumps.page import ARTICLE_NAMESPACE, Page
from boxscribe.pipelines.lang_init.template_calls import Call, outer_calls
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.lead import lead_section, paragraphs
from boxscribe.pipelines.wikitext.limits import LimitExceededError
from boxscribe.pipelines.wikitext.preprocess import strip_hidden
from boxscribe.pipelines.wikitext.renderer import WikiSyntax

PICTURE = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|webp)\b", re.I)
GAP = "\ufffc"
"""Replaces a template in `bare_text`."""

_MAX_PARAGRAPHS = 3
_MAX_LEAD_CHARACTERS = 40_000
_MAX_PARAGRAPH_CHARACTERS = 3000
_FOOT_CHARACTERS = 3000
_MIN_FOOTER_FIELDS = 4
_MAX_CATEGORIES = 100
_PICTURE_LINK = re.compile(rf"\[\[ *([^\W\d][\w ]{{0,30}}?) *:[^\[\]|:\n]{{1,200}}?{PICTURE.pattern}", re.I)
_FIELD_LINE = re.compile(r"\n *\|[^=\n]{1,40}=")
_MARKUP = re.compile(rf"'{{2,}}|<[^<>]{{0,200}}>|{sentinels.ANY.pattern}")
_SORT_KEY = re.compile(
    r"\{\{[^{}|:\n]{1,30}:([^{}|\n]{1,100})\}\}|\[\[[^\[\]|:\n]{1,30}:[^\[\]|\n]{1,200}\|([^\[\]|\n]{1,100})\]\]"
)
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")


@dataclass(frozen=True, slots=True)
class Article:
    title: str
    blocks: Sequence[Call]
    """The lead's block templates, such as boxes and banners."""
    paragraphs: Sequence[str]
    """The wikitext of the lead's first paragraphs."""
    footers: Sequence[Call]
    """The templates with named arguments near the end of the page."""
    categories: Sequence[str]
    picture_prefixes: frozenset[str]
    sort_keys: frozenset[str] = frozenset()
    """What may be the page's keys in its categories: the arguments of magic words and namespaced links at its foot."""
    infoboxes: Sequence[Call] = ()
    """The blocks that are infoboxes. Empty until the infoboxes' names have been inferred."""


def read_article(page: Page, syntax: WikiSyntax) -> Article | None:
    """Reduce a page. None if it isn't an article, or is too large."""
    if page.namespace != ARTICLE_NAMESPACE or page.redirect or page.text.lstrip()[:1] in ("", "#"):
        return None
    with suppress(LimitExceededError):
        if len(lead := unicodedata.normalize("NFC", lead_section(page.text))) <= _MAX_LEAD_CHARACTERS:
            blocks = [call for call in outer_calls(lead, syntax) if call.is_block]
            prose = (paragraph.wikitext for paragraph in paragraphs(lead, syntax))
            category = rf"\[\[ *{syntax.category_prefix} *:([^\[\]{{}}|\n]{{1,200}})"
            names = re.findall(category, page.text, re.I)[:_MAX_CATEGORIES]
            return Article(
                title=page.title,
                blocks=blocks,
                paragraphs=[text[:_MAX_PARAGRAPH_CHARACTERS] for text in islice(prose, _MAX_PARAGRAPHS)],
                footers=_footers(page.text, {call.name for call in blocks}, syntax),
                categories=list(dict.fromkeys(normalise(name.replace("\u200e", "")) for name in names)),
                picture_prefixes=frozenset(normalise(name).capitalize() for name in _PICTURE_LINK.findall(page.text)),
                sort_keys=frozenset(map("".join, _SORT_KEY.findall(page.text[-_FOOT_CHARACTERS:]))),
            )
    return None


def _footers(wikitext: str, in_lead: set[str], syntax: WikiSyntax) -> list[Call]:
    foot = wikitext[max(len(wikitext) - _FOOT_CHARACTERS, wikitext.find("'''"), 0) :]
    if len(_FIELD_LINE.findall(foot)) < _MIN_FOOTER_FIELDS:
        return []
    calls = outer_calls(strip_hidden(foot), syntax)
    boxes = (call for call in calls if call.is_block and len(call.named) >= _MIN_FOOTER_FIELDS)
    return [call for call in boxes if call.name not in in_lead]


def bare_text(wikitext: str) -> str:
    """Approximate the text that a reader sees, without rendering any template."""
    pieces, at = [], 0
    for span in braces.outermost(wikitext) if "{{" in wikitext or "[[" in wikitext else ():
        inside = wikitext[span][2:-2]
        is_text = wikitext[span.start] == "[" and "{{" not in inside and not PICTURE.search(inside)
        pieces += [wikitext[at : span.start], inside.rpartition("|")[2] if is_text else GAP]
        at = span.stop
    return " ".join(_MARKUP.sub("", "".join(pieces) + wikitext[at:]).replace("&nbsp;", " ").split())


def first_year(wikitext: str) -> int | None:
    return int(found[0]) if (found := _YEAR.search(wikitext)) else None

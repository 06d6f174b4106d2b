"""Classify the output of a template: inline text, a block of its own, or something that is not text."""

import re

_CLASSES = (
    r"\w{0,3}mbox|dablink|error|geo[\w-]*|hatnote|infobox|ipa|metadata|navbox|noexcerpt|noprint|notice|reference|"
    r"rellink|sidebar|sortkey|stub|thumb"
)
_NOT_TEXT = re.compile(
    rf"""<\w+\s[^<>]{{0,500}}?(?:class\s*=\s*["']?(?:[\w -]{{0,200}}\s)?(?:{_CLASSES})(?![\w-])"""
    r"""|display\s*:\s*none|visibility\s*:\s*hidden|float\s*:\s*(?:left|right)|position\s*:\s*absolute"""
    r"""|id\s*=\s*["']?coordinates)"""
    r"|^[ :]*(?:&#123;)?&#124;|</?t[rdh][\s>]|^=.*= *$"
    r"|<sup[\s>](?:(?!</sup).){0,300}?(?:\[|&#91;)",
    re.I | re.M,
)
_HIDDEN = re.compile(r"<(span|div)\s[^<>]{0,200}display\s*:\s*none[^<>]{0,200}>[^<>]*+</\1>", re.I)
_BLOCK = re.compile(r"<(?:div|p|center|blockquote|hr|dl|ul|ol)[\s/>]|^(?:[:*#;]|----)", re.I | re.M)
_NOTE_END = re.compile(r"(?:[^\W\d]{3}|\]\]|[)\"»”'])[.!。।։]['\s]*$")
_ITALIC = re.compile(r"''(?!')(?:[^']|'(?!')|''')*+''\W*$")
_BOLD = re.compile(r"(?:'')?'''(.{1,200}?)'''")
_UNSEEN = re.compile(r"</?\w[^<>]*>|\A\s*\[\[[^\[\]:|]*:[^\[\]]*\]\]|\[\[[^\[\]:|]*:[^\[\]]*\]\]\s*\Z")


def without_hidden(wikitext: str) -> str:
    """The wikitext without the sort keys and machine-readable dates that no reader sees."""
    return _HIDDEN.sub("", wikitext) if "none" in wikitext else wikitext


def is_text(wikitext: str) -> bool:
    """Whether the output is text: not a table, floating box, map, heading, editor's remark, pronunciation or error."""
    return not _NOT_TEXT.search(wikitext)


def is_block(wikitext: str) -> bool:
    """Whether the output breaks its line. In a value such output is a list, and in prose a note or a banner."""
    return bool(_BLOCK.search(wikitext))


def is_remark(wikitext: str) -> bool:
    """Whether the output reads like a hatnote or a stub's notice: a whole sentence, or many words in italics."""
    text = _visible(wikitext)
    is_long = len(text.split()) > 3 or ("。" in text and len(text) > 5)
    return is_long and bool(_NOTE_END.search(text[-200:]) or _ITALIC.match(text))


def opening_name(wikitext: str) -> str:
    """The words in bold with which the output opens, as an article does."""
    name = _BOLD.match(_visible(wikitext))
    return name[1] if name else ""


def _visible(wikitext: str) -> str:
    return _UNSEEN.sub("", wikitext).strip()

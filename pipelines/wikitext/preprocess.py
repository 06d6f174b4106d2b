"""What is settled before the parser runs: comments, references, HTML and quotes.

Left to mwparserfromhell, one unbalanced quote or unclosed tag loses the whole template around it.
"""

import re
from functools import cache

from boxscribe.pipelines import sentinels as marks

_LITERAL_TAGS = "nowiki|pre|math|chem|ce"
_HIDDEN_TAGS = (
    "ref|references|gallery|imagemap|timeline|score|hiero|mapframe|maplink|graph|templatestyles|includeonly|"
    "indicator|syntaxhighlight|source|inputbox|categorytree|table"
)
_OPAQUE = re.compile(rf"<(?:!--|({_LITERAL_TAGS}|{_HIDDEN_TAGS})(?=[\s/>])[^<>]{{0,1000}}+>)", re.I)
_SYNTAX = re.compile(r"[\[\]{}|<>'=*:]")

_ITEM_TAGS = frozenset(["li", "ul", "ol", "dd", "dt", "dl", "tr"])
_BREAK_TAGS = frozenset(["br", "hr", "p", "div", "blockquote", "center", "td", "th", "poem"])
_STYLE_TAGS = {"b": marks.BOLD, "strong": marks.BOLD, "i": marks.ITALIC, "em": marks.ITALIC}
_INLINE_TAGS = (
    "abbr|bdi|bdo|big|cite|code|data|del|dfn|font|h[1-6]|ins|kbd|mark|noinclude|nowiki|onlyinclude|q|rb|rp|rt|ruby|s|"
    "samp|section|small|span|strike|sub|sup|time|tt|u|var|wbr"
)
_TAG_NAMES = "|".join([*_ITEM_TAGS, *_BREAK_TAGS, *_STYLE_TAGS, _INLINE_TAGS])
_TAG = re.compile(rf"<[/\\]? ?({_TAG_NAMES})(?=[\s/\\.>])[^<>]{{0,1000}}+>", re.I)
_UNSEEN = re.compile(r"<(span|div)\s[^<>]{0,200}display: ?none[^<>]{0,200}>[^<>]*+</\1>", re.I)
_RUBY = re.compile(r"(?:<rp>[^<>]*+</rp>)?<rt\b[^<>]*+>([^<>]*+)</rt>(?:<rp>[^<>]*+</rp>)?", re.I)
_POWER = re.compile(r"<sup>([-−]?[0-9]{1,4})</sup>", re.I)
_SUPERSCRIPTS = str.maketrans("-−0123456789", "⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_QUOTES = re.compile(r"('{2,})")
_BULLET = re.compile(r"^(?:[*#:;]+|-{4,})", re.M)
_SWITCH = re.compile(r"__[^\W\d_a-z]{3,40}__")
_WEB_LINK = re.compile(r"(?<!\[)\[(?:https?:|ftp:|mailto:)?//[^\s\[\]]++ *+((?:[^\[\]\n]|\[\[[^\[\]]*+\]\])*+)\]")


def strip_hidden(text: str) -> str:
    """Remove comments, references and other tags whose content is no wikitext, in MediaWiki's own order."""
    text = marks.ANY.sub("", text)
    kept: list[str] = []
    never_closed: set[str] = set()
    at = 0
    while found := _OPAQUE.search(text, at):
        kept.append(text[at : found.start()])
        at = found.end()
        if found[1] is None:
            end = text.find("-->", at)
            at = len(text) if end < 0 else end + 3
            if kept[-1].endswith("\n") and text.startswith("\n", at):
                at += 1  # a comment on a line of its own doesn't end the paragraph
            continue
        tag = found[1].lower()
        closing = None
        if not found[0].endswith("/>") and tag not in never_closed:
            closing = _closing(tag).search(text, at)
            if closing is None:
                never_closed.add(tag)
                kept.append(found[0])
                continue
        if tag in _LITERAL_TAGS.split("|"):
            # An empty one still parts the quotes around it.
            literal = text[at : closing.start()] if closing else ""
            kept.append(_SYNTAX.sub(_escape, literal) or marks.LINK_START + marks.LINK_END)
        elif tag == "ref":
            kept.append(marks.NOTE)
        at = closing.end() if closing else at
    return "".join(kept) + text[at:]


def mark_up(text: str) -> str:
    """Turn HTML, quotes, bullets and web links into marks, which leaves only templates and wiki links to parse."""
    if "<" in text:
        text = _POWER.sub(lambda power: power[1].translate(_SUPERSCRIPTS), text)
        text = _RUBY.sub(r"（\1）", text)
        text = _TAG.sub(_mark_tag, _UNSEEN.sub("", text)).replace("<", "&lt;")
    if "''" in text:
        text = "\n".join(map(_mark_quotes, text.split("\n")))
    if "//" in text:
        text = _WEB_LINK.sub(lambda link: link[1].replace("=", "&#61;") or marks.NOTE, text)
    if "__" in text:
        text = _SWITCH.sub("", text)
    return _BULLET.sub(marks.ITEM, text)


@cache
def _closing(tag: str) -> re.Pattern[str]:
    return re.compile(rf"</{tag}\s*>", re.I)


def _escape(character: re.Match[str]) -> str:
    return f"&#{ord(character[0])};"


def _mark_tag(tag: re.Match[str]) -> str:
    name = tag[1].lower()
    return marks.ITEM if name in _ITEM_TAGS else marks.BREAK if name in _BREAK_TAGS else _STYLE_TAGS.get(name, "")


def _mark_quotes(line: str) -> str:
    pieces = _QUOTES.split(line)
    runs = range(1, len(pieces), 2)
    for index in runs:
        size = len(pieces[index])
        apostrophes = 1 if size == 4 else max(size - 5, 0)
        style = {2: marks.ITALIC, 3: marks.BOLD, 5: marks.BOLD + marks.ITALIC}[size - apostrophes]
        pieces[index] = "'" * apostrophes + style
    line = "".join(pieces)
    bolds = [index for index in runs if pieces[index] == marks.BOLD]
    if bolds and line.count(marks.BOLD) % 2 and line.count(marks.ITALIC) % 2:
        # As in l'''Express'': MediaWiki reads one bold as an apostrophe and italics, at best after a single letter.
        index = min(bolds, key=lambda i: (pieces[i - 1][-1:] in " ", pieces[i - 1][-2:-1] != " "))
        pieces[index] = "'" + marks.ITALIC
        line = "".join(pieces)
    return line

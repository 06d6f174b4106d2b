"""Handle comments, references, HTML and quotes before the parser runs.

In mwparserfromhell, one unbalanced quote or unclosed tag loses the whole template around it.
"""

import re

from boxscribe import sentinels

_LITERAL_TAGS = "nowiki|pre|math|chem|ce"
_HIDDEN_TAGS = (
    "ref|references|gallery|imagemap|timeline|score|hiero|mapframe|maplink|graph|templatestyles|includeonly|"
    "indicator|syntaxhighlight|source|inputbox|categorytree|table"
)
_OPAQUE = re.compile(rf"<(?:!--|({_LITERAL_TAGS}|{_HIDDEN_TAGS})(?=[\s/>])[^<>]{{0,1000}}+>)", re.I)
_ESCAPE_SYNTAX = str.maketrans({character: f"&#{ord(character)};" for character in "[]{}|<>'=*:"})
_LITERAL_EDGE = re.compile(r"\A[\s#;]|\s\Z")
"""A space that a parser function would trim from literal text, or a sign that would start a list."""

_TAG_SENTINELS = {"b": sentinels.BOLD, "strong": sentinels.BOLD, "i": sentinels.ITALIC, "em": sentinels.ITALIC}
_TAG_SENTINELS |= dict.fromkeys(["li", "ul", "ol", "dd", "dt", "dl", "tr"], sentinels.ITEM)
_TAG_SENTINELS |= dict.fromkeys(["br", "hr", "p", "div", "blockquote", "center", "td", "th", "poem"], sentinels.BREAK)
_INLINE_TAGS = (
    "abbr|bdi|bdo|big|cite|code|data|del|dfn|font|h[1-6]|ins|kbd|mark|noinclude|nowiki|onlyinclude|q|rb|rp|rt|ruby|s|"
    "samp|section|small|span|strike|sub|sup|time|tt|u|var|wbr"
)
_TAG_NAMES = "|".join([*_TAG_SENTINELS, _INLINE_TAGS])
_TAG = re.compile(rf"<[/\\]? ?({_TAG_NAMES})(?=[\s/\\.>])[^<>]{{0,1000}}+>", re.I)
_DISPLAY_NONE = re.compile(r"<(span|div)\s[^<>]{0,200}display: ?none[^<>]{0,200}>[^<>]*+</\1>", re.I)
_RUBY = re.compile(r"(?:<rp>[^<>]*+</rp>)?<rt\b[^<>]*+>([^<>]*+)</rt>(?:<rp>[^<>]*+</rp>)?", re.I)
_POWER = re.compile(r"<sup>([-−]?[0-9]{1,4})</sup>", re.I)
_SUPERSCRIPTS = str.maketrans("-−0123456789", "⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_QUOTES = re.compile(r"('{2,})")
_BULLET = re.compile(r"^(?:[*#:;]+|-{4,})", re.M)
_BEHAVIOUR_SWITCH = re.compile(r"__[^\W\d_a-z]{3,40}__")
_WEB_LINK = re.compile(r"(?<!\[)\[(?:https?:|ftp:|mailto:)?//[^\s\[\]]++ *+((?:[^\[\]\n]|\[\[[^\[\]]*+\]\])*+)\]")


def strip_hidden(text: str) -> str:
    """Remove comments, references and other tags whose content isn't wikitext, in the order that MediaWiki does."""
    text = sentinels.ANY.sub("", text)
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
            closing = re.compile(rf"</{tag}\s*>", re.I).search(text, at)
            if closing is None:
                never_closed.add(tag)
                kept.append(found[0])
                continue
        if tag in _LITERAL_TAGS.split("|"):
            # An empty one still separates the quotes around it.
            literal = text[at : closing.start()] if closing else ""
            literal = _LITERAL_EDGE.sub(_escape_edge, literal.translate(_ESCAPE_SYNTAX))
            kept.append(literal or sentinels.LINK_START + sentinels.LINK_END)
        elif tag == "ref":
            kept.append(sentinels.NOTE)
        at = closing.end() if closing else at
    return "".join(kept) + text[at:]


def _escape_edge(edge: re.Match[str]) -> str:
    return f"&#{ord(' ' if edge[0].isspace() else edge[0])};"


def replace_markup(text: str) -> str:
    """Replace HTML, quotes, bullets and web links by sentinels, leaving only templates and wiki links to parse."""
    if "<" in text:
        text = _POWER.sub(lambda power: power[1].translate(_SUPERSCRIPTS), text)
        text = _RUBY.sub(r"（\1）", text)
        text = _DISPLAY_NONE.sub("", text)
        text = _TAG.sub(lambda tag: _TAG_SENTINELS.get(tag[1].lower(), ""), text).replace("<", "&lt;")
    if "''" in text:
        text = "\n".join(map(_replace_quotes, text.split("\n")))
    if "//" in text:
        text = _WEB_LINK.sub(lambda link: link[1].replace("=", "&#61;") or sentinels.NOTE, text)
    if "__" in text:
        text = _BEHAVIOUR_SWITCH.sub("", text)
    return _BULLET.sub(sentinels.ITEM, text)


def _replace_quotes(line: str) -> str:
    pieces = _QUOTES.split(line)
    runs = range(1, len(pieces), 2)
    for index in runs:
        size = len(pieces[index])
        apostrophes = 1 if size == 4 else max(size - 5, 0)
        style = {2: sentinels.ITALIC, 3: sentinels.BOLD, 5: sentinels.BOLD + sentinels.ITALIC}[size - apostrophes]
        pieces[index] = "'" * apostrophes + style
    line = "".join(pieces)
    bolds = [index for index in runs if pieces[index] == sentinels.BOLD]
    if bolds and line.count(sentinels.BOLD) % 2 and line.count(sentinels.ITALIC) % 2:
        # As in l'''Express'': MediaWiki reads one bold as an apostrophe and italics, preferably after one letter.
        index = min(bolds, key=lambda i: (pieces[i - 1][-1:] in " ", pieces[i - 1][-2:-1] != " "))
        pieces[index] = "'" + sentinels.ITALIC
        line = "".join(pieces)
    return line

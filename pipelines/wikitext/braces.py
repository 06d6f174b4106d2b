"""Where templates and links begin and end. One pass finds that, and a fault in one value can't lose the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from boxscribe.pipelines.wikitext.limits import MAX_NESTING, PastLimitError

_BRACKET = re.compile(r"\{\{|\}\}|\[\[|\]\]")
_ANY_BRACKET = re.compile(r"\{\{?|\}\}?|\[\[?|\]\]?")
_BRACKET_OR_BAR = re.compile(r"\{\{|\}\}|\[\[|\]\]|\n[ \t]*\||\|")


@dataclass(frozen=True)
class Span:
    start: int
    end: int


def outermost(text: str) -> list[Span]:
    """The closed templates and links that stand in no other."""
    spans: list[Span] = []
    for span in _closed(text):
        while spans and spans[-1].start > span.start:
            spans.pop()
        spans.append(span)
    return spans


def well_nested(text: str) -> str:
    """The same text, with every bracket that pairs with none escaped.

    mwparserfromhell backtracks over such brackets, in time that is exponential in their number. It does so too over
    `{{{` and `[[http:`, which a space after each opening rules out.
    """
    paired = {start for span in _closed(text) for start in (span.start, span.end - 2)}

    def settle(found: re.Match[str]) -> str:
        if len(found[0]) == 2 and found.start() in paired:
            return found[0] + " " * (found[0] in ("{{", "[["))
        return "".join(f"&#{ord(character)};" for character in found[0])

    return _ANY_BRACKET.sub(settle, text)


def split_template(text: str, start: int) -> tuple[list[str], int] | None:
    """The name and arguments of the template that opens at `start`, and where it ends. None if it never does."""
    parts: list[str] = []
    links = [0]  # how many are open in each open template
    begin = start + 2
    for found in _BRACKET_OR_BAR.finditer(text, begin):
        token = found[0]
        if token == "{{":
            links.append(0)
            _require_depth(len(links))
        elif token == "}}":
            links.pop()
            if not links:
                return [*parts, text[begin : found.start()]], found.end()
        elif token == "[[":
            links[-1] += 1
        elif token == "]]":
            links[-1] = max(links[-1] - 1, 0)
        elif len(links) == 1 and (token != "|" or not links[0]):
            links[0] = 0  # a bar that opens a line ends a link that was left open
            parts.append(text[begin : found.start()])
            begin = found.end()
    return None


def _closed(text: str) -> Iterator[Span]:
    """Every closed template and link, the inner ones first. A template's end abandons the links left open in it."""
    opened: list[tuple[str, int]] = []
    for found in _BRACKET.finditer(text):
        bracket = found[0]
        if bracket in ("{{", "[["):
            opened.append((bracket, found.start()))
            _require_depth(len(opened))
            continue
        if bracket == "}}" and any(kind == "{{" for kind, _ in opened):
            while opened[-1][0] == "[[":
                opened.pop()
        elif bracket == "}}" or not opened or opened[-1][0] != "[[":
            continue
        yield Span(opened.pop()[1], found.end())


def _require_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise PastLimitError("too_deep", f"templates and links nest more than {MAX_NESTING} deep")

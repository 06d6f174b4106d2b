"""Wikitext as MediaWiki's preprocessor reads it: text, `{{calls}}` and `{{{parameters}}}`, and nothing else.

mwparserfromhell reads a page as it is displayed. A template's page opens a tag, a table or a link in one branch and
closes it in another, so it makes sense only after expansion.
"""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(r"\{{2,}|\}{2,}|\[{2,}|\]{2,}|[|=]")
_MAX_BRACKETS = 400
"""The most brackets in a row, or open at once. More would take quadratic time."""
_ONLY_INCLUDED = re.compile(r"<onlyinclude>(.*?)(?:</onlyinclude>|\Z)", re.S)
_NEVER_INCLUDED = re.compile(
    r"(?P<literal><nowiki\s*>.{0,2000}?</nowiki\s*>)"
    r"|(?<=\n) *+<!--(?:(?!-->).)*+--> *\n|<!--.*?(?:-->|\Z)"
    r"|</?includeonly\s*/?>|<noinclude\s*/>|<noinclude\s*>.*?(?:</noinclude\s*>|\Z)",
    re.S | re.I,
)


@dataclass(slots=True)
class Part:
    """The wikitext between two bars. If it has an `=`, `name` is what precedes the first."""

    value: "list[Node]" = field(default_factory=list)
    name: "list[Node] | None" = None

    @property
    def whole(self) -> "list[Node]":
        return self.value if self.name is None else [*self.name, "=", *self.value]


@dataclass(slots=True)
class Braces:
    """A call or a parameter, which runs from `start` to `end` in its text."""

    is_parameter: bool
    title: "list[Node]"
    parts: list[Part]
    start: int
    end: int


Node = str | Braces


@dataclass(slots=True)
class _Opening:
    bracket: str
    start: int
    count: int
    parts: list[Part] = field(default_factory=lambda: [Part()])

    def as_text(self) -> list[Node]:
        first, *others = self.parts
        return [self.bracket * self.count, *first.value, *(node for part in others for node in ("|", *part.whole))]


def transcluded(page: str) -> str:
    """The part of a template's page that is transcluded, by `noinclude`, `includeonly` and `onlyinclude`."""
    if "<" not in page:
        return page
    if "<onlyinclude>" in page and "</onlyinclude>" in page:
        page = "".join(_ONLY_INCLUDED.findall(page))
    return _NEVER_INCLUDED.sub(lambda found: found["literal"] or "", page)


def parse(text: str) -> list[Node]:
    """Parse wikitext into nodes. It never fails, as unmatched brackets are text."""
    stack = [_Opening("", 0, 0)]
    at = 0
    for found in _TOKEN.finditer(text):
        token, top = found[0], stack[-1]
        if token in ("|", "=") and (top.bracket != "{" or (token == "=" and not _awaits_name(top))):
            continue
        if found.start() > at:
            top.parts[-1].value.append(text[at : found.start()])
        at = found.end()
        if token == "|":
            top.parts.append(Part())
        elif token == "=":
            top.parts[-1] = Part(name=top.parts[-1].value)
        elif len(token) > _MAX_BRACKETS or (token[0] in "{[" and len(stack) > _MAX_BRACKETS):
            top.parts[-1].value.append(token)
        elif token[0] in "{[":
            stack.append(_Opening(token[0], found.start(), len(token)))
        else:
            _close(stack, token[0], found.start(), at)
    stack[-1].parts[-1].value.append(text[at:])
    return [node for opening in stack for node in opening.as_text() if node != ""]


def _awaits_name(opening: _Opening) -> bool:
    return len(opening.parts) > 1 and opening.parts[-1].name is None


def _close(stack: list[_Opening], bracket: str, at: int, end: int) -> None:
    """Match a run of closing brackets to the innermost openings: three braces where both sides have them, else two."""
    while end - at >= 2 and stack[-1].bracket + bracket in ("{}", "[]"):
        top = stack.pop()
        size = min(end - at, top.count, 3 if bracket == "}" else 2)
        at, left = at + size, top.count - size
        first, *parts = top.parts
        closed: list[Node] = (
            [Braces(size == 3, first.value, parts, top.start + left, at)]
            if bracket == "}"
            else ["[[", *first.value, "]]"]
        )
        if left >= 2:
            stack.append(_Opening(top.bracket, top.start, left, [Part(closed)]))
        else:
            stack[-1].parts[-1].value += [top.bracket, *closed] if left else closed
    if at < end:
        stack[-1].parts[-1].value.append(bracket * (end - at))

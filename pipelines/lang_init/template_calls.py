"""Calls of templates, as they are written and where they stand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from boxscribe.pipelines.languages.name_patterns import normalise
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.renderer import WikiSyntax

_CONTEXT = 60
_NAME = re.compile(r"[^\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{}\[\]<>*#:|]{1,80}")
"""What a pack can name: no parser function or magic word, and nothing that it would read as a wildcard."""
_NAMED = re.compile(r"([^={}\[\]<]*)=(.*)", re.S)


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    """In lower case, as packs compare names."""
    positional: Sequence[str]
    named: Mapping[str, str]
    """Empty ones too."""
    before: str
    after: str
    """The nearest wikitext on the same line."""
    wikitext: str

    @property
    def spans_lines(self) -> bool:
        return "\n" in self.wikitext

    @property
    def first(self) -> str:
        return self.argument(1)

    def argument(self, place: int) -> str:
        return self.positional[place - 1] if place <= len(self.positional) else self.named.get(str(place), "")

    @property
    def filled(self) -> list[str]:
        return [text for text in (*self.positional, *self.named.values()) if text]

    @property
    def stands_apart(self) -> bool:
        """Whether it is a block, such as a box or a banner, and no part of a line of text."""
        before, after = self.before.strip(), self.after.strip()
        if self.spans_lines:
            return not before or before.endswith("}}")
        follows_block = before.startswith(("{{", "}}")) and before.endswith("}}")
        return (not before or follows_block) and (not after or after.startswith("{{"))


def outer_calls(wikitext: str, dialect: WikiSyntax) -> Iterator[Call]:
    """The calls that stand in no other, and in no link."""
    for span in braces.outermost(wikitext) if "{{" in wikitext else ():
        if wikitext[span.start] != "{" or not (template := braces.split_template(wikitext, span.start)):
            continue
        written, *parts = template[0]
        if not _NAME.fullmatch(name := dialect.template_name(written).lower()):
            continue
        positional, named = [], {}
        for part in parts:
            if pair := _NAMED.match(part):
                named[normalise(pair[1]).lower()] = pair[2].strip()
            else:
                positional.append(part.strip())
        before = wikitext[max(span.start - _CONTEXT, 0) : span.start].rpartition("\n")[2]
        after = wikitext[span.end : span.end + _CONTEXT].partition("\n")[0]
        yield Call(name, positional, named, before, after, wikitext[span.start : span.end])


def all_calls(wikitext: str, dialect: WikiSyntax) -> Iterator[Call]:
    """Those in other calls' arguments too."""
    for call in outer_calls(wikitext, dialect):
        yield call
        for argument in call.filled:
            yield from all_calls(argument, dialect)


def can_be_named(name: str) -> bool:
    return bool(_NAME.fullmatch(name))

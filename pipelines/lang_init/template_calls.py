"""Parse template calls, and keep the text around each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from boxscribe.languages.name_patterns import normalise
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.renderer import WikiSyntax

_CONTEXT_CHARACTERS = 60
VALID_NAME = re.compile(r"[^\x00-\x1f\x7f-\x9f\ufdd0-\ufdef{}\[\]<>*#:|]{1,80}")
"""A name that a pack can hold: not a parser function or magic word, and without a wildcard."""
_NAMED = re.compile(r"([^={}\[\]<]*)=(.*)", re.S)


@dataclass(frozen=True, slots=True)
class Call:
    """A template call, with its name in lower case. `before` and `after` are the nearest wikitext on its line."""

    name: str
    positional: Sequence[str]
    named: Mapping[str, str]
    """The named arguments, including empty ones."""
    before: str
    after: str
    wikitext: str

    @property
    def spans_lines(self) -> bool:
        return "\n" in self.wikitext

    @property
    def first(self) -> str:
        return self.argument(1)

    def argument(self, position: int) -> str:
        return self.positional[position - 1] if position <= len(self.positional) else self.named.get(str(position), "")

    @property
    def filled(self) -> list[str]:
        return [text for text in (*self.positional, *self.named.values()) if text]

    @property
    def is_block(self) -> bool:
        """Whether the call is a block, such as a box or a banner, and not inline in text."""
        before, after = self.before.strip(), self.after.strip()
        if self.spans_lines:
            return not before or before.endswith("}}")
        follows_block = before.startswith(("{{", "}}")) and before.endswith("}}")
        return (not before or follows_block) and (not after or after.startswith("{{"))


def outer_calls(wikitext: str, syntax: WikiSyntax) -> Iterator[Call]:
    """Yield the calls that aren't nested in another call or in a link."""
    for span in braces.outermost(wikitext) if "{{" in wikitext else ():
        if wikitext[span.start] != "{" or not (template := braces.split_template(wikitext, span.start)):
            continue
        written, *parts = template[0]
        if not VALID_NAME.fullmatch(name := syntax.template_name(written).lower()):
            continue
        positional, named = [], {}
        for part in parts:
            if pair := _NAMED.match(part):
                named[normalise(pair[1]).lower()] = pair[2].strip()
            else:
                positional.append(part.strip())
        before = wikitext[max(span.start - _CONTEXT_CHARACTERS, 0) : span.start].rpartition("\n")[2]
        after = wikitext[span.stop : span.stop + _CONTEXT_CHARACTERS].partition("\n")[0]
        yield Call(name, positional, named, before, after, wikitext[span])


def all_calls(wikitext: str, syntax: WikiSyntax) -> Iterator[Call]:
    """Yield every call, including those in the arguments of others."""
    for call in outer_calls(wikitext, syntax):
        yield call
        for argument in call.filled:
            yield from all_calls(argument, syntax)

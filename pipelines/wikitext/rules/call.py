"""A template's call, which records the arguments that a rule uses."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from mwparserfromhell.wikicode import Wikicode

from boxscribe.languages.date_finder import small_integer
from boxscribe.languages.name_patterns import is_position
from boxscribe.sentinels import ITEM, plain

_DIFFERENCE = re.compile(r"(\d)-(\d)")


@dataclass
class TemplateCall:
    """A call of a template on the page `title`. Each argument is rendered once, when a rule first asks for it."""

    name: str
    title: str
    arguments: Mapping[str, Wikicode]
    render: Callable[[Wikicode], str]
    used: list[str] = field(default_factory=list)
    """The arguments that the rule being tried has printed or acted on."""
    rendered: dict[str, str] = field(default_factory=dict)

    def unstripped(self, key: str) -> str:
        if key in self.arguments and key not in self.rendered:
            self.rendered[key] = self.render(self.arguments[key])
        return self.rendered.get(key, "")

    def text(self, key: str) -> str:
        """An argument's text.

        That of `2+` is the positional arguments from the second on, as list items. That of `2-1` is a difference.
        """
        if terms := _DIFFERENCE.fullmatch(key):
            first, second = (small_integer(self.peek(term)) for term in terms.groups())
            return "" if first is None or second is None else str(first - second)
        if key.endswith("+"):
            return ITEM.join(text for text in map(self.text, self._positions_from(key)) if plain(text))
        return self.unstripped(key).strip()

    def peek(self, key: str) -> str:
        """An argument's plain text, without counting it as used."""
        return plain(self.unstripped(key)) if key in self.arguments else ""

    def take(self, key: str) -> str:
        """An argument's plain text, which counts as used."""
        self.used.append(key)
        return self.peek(key)

    def option(self, key: str, *known: str) -> str:
        """An argument's value if it is one of those `known`. Any other stays unused, and gives ""."""
        return self.take(key) if self.peek(key) in known else ""

    def positions(self) -> list[str]:
        return sorted(filter(is_position, self.arguments), key=int)

    def used_keys(self) -> list[str]:
        return [key for used in self.used for key in self._keys_in(used)]

    def take_positional(self) -> list[str]:
        self.used += self.positions()
        return [self.text(key) for key in self.positions()]

    def _keys_in(self, key: str) -> Sequence[str]:
        if terms := _DIFFERENCE.fullmatch(key):
            return terms.groups()
        return self._positions_from(key) if key.endswith("+") else (key,)

    def _positions_from(self, start: str) -> list[str]:
        return [key for key in self.positions() if int(key) >= int(start[:-1])] if is_position(start[:-1]) else []

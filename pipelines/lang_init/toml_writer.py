"""Write a draft as commented TOML. Text from a dump can't break out of a value or a comment."""

import textwrap
from collections.abc import Iterable

import tomlkit
from tomlkit.items import Table

from boxscribe.pipelines.lang_init.evidence import Learned

_WIDTH = 118
_MAX_EVIDENCE = 90


class Section:
    """Adds commented keys to a TOML table, or to the document's top level."""

    def __init__(self, table: Table | tomlkit.TOMLDocument) -> None:
        self._table = table

    def note(self, text: str) -> None:
        for line in textwrap.wrap(_printable(text), _WIDTH):
            self._table.add(tomlkit.comment(line))

    def set(self, key: str, value: str | int | bool | tuple[str, ...], evidence: str = "") -> None:
        item = tomlkit.item(value)
        if evidence:
            item.comment(_printable(evidence))
            item.trivia.comment_ws = "  "
        self._table.add(key, item)

    def list(self, key: str, entries: Iterable[Learned], description: str = "") -> None:
        """Add a list with a comment for each entry. An empty list is written too, to show where entries go."""
        self.note(description)
        array = tomlkit.array()
        for entry in entries:
            evidence = _printable(entry.evidence)
            shortened = evidence if len(evidence) <= _MAX_EVIDENCE else evidence[: _MAX_EVIDENCE - 1] + "…"
            array.add_line(_string(entry.value), indent="  ", comment=shortened)
        if array:
            array.add_line(indent="")
        self._table.add(key, array)

    def section(self, name: str) -> "Section":
        self._table.add(name, table := tomlkit.table(is_super_table=False))
        return Section(table)

    def append_section(self, name: str) -> "Section":
        """Add one more `[[name]]` section."""
        table = tomlkit.table()
        table.trivia.indent = "\n"
        self._table.setdefault(name, tomlkit.aot()).append(table)
        return Section(table)


def _string(text: str) -> tomlkit.items.String:
    """A TOML string, literal where possible, so that a regular expression has no doubled backslashes."""
    return tomlkit.string(text, literal="\\" in text and "'" not in text and text.isprintable())


def _printable(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())

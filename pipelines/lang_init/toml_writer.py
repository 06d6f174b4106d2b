"""A draft as commented TOML. Whatever a dump holds stays text, in a value and in a comment alike."""

import textwrap
from collections.abc import Iterable

import tomlkit
from tomlkit.items import Table

from boxscribe.pipelines.lang_init.evidence import Entry

_WIDTH = 118
_MAX_EVIDENCE = 90


class Section:
    def __init__(self, table: Table | tomlkit.TOMLDocument) -> None:
        self._table = table

    def note(self, text: str) -> None:
        for line in textwrap.wrap(_printable(text), _WIDTH):
            self._table.add(tomlkit.comment(line))

    def set(self, key: str, value: str | int | bool | tuple[str, ...], evidence: str = "") -> None:
        item = tomlkit.item(list(value) if isinstance(value, tuple) else value)
        if evidence:
            item.comment(_printable(evidence))
            item.trivia.comment_ws = "  "
        self._table.add(key, item)

    def list(self, key: str, entries: Iterable[Entry], meaning: str = "") -> None:
        """Even an empty list is written, to show where its entries would go."""
        self.note(meaning)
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


class Document(Section):
    def __init__(self) -> None:
        self._document = tomlkit.document()
        self._rules = tomlkit.aot()
        super().__init__(self._document)

    def rule(self) -> Section:
        if not self._rules:
            self._document.add("templates", self._rules)
        table = tomlkit.table()
        table.trivia.indent = "\n"
        self._rules.append(table)
        return Section(table)

    @property
    def text(self) -> str:
        return self._document.as_string()


def _string(text: str) -> tomlkit.items.String:
    """A regular expression reads better without doubled backslashes."""
    return tomlkit.string(text, literal="\\" in text and "'" not in text and text.isprintable())


def _printable(text: str) -> str:
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())

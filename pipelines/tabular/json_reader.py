"""JSON objects, in lists or one after another, read without holding the file in memory."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.records import Pairs, Placed
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import field_key

EXAMPLE = '{"name": "Ada Quill", "occupation": ["poet", "editor"]}'

_OPENING = re.compile(r"(?:\s*(?://|```).*\n)*\s*(?:\{(?![{|])|\[\s*(?:[{\]\"]|//|[-\d.,\s]*\]?\s*\Z))")
_CONTENT = re.compile(r"[^\s\ufeff]")
_CHUNK = 1 << 16
_LARGEST_OBJECT = 1 << 26
# Numbers stay as they are written, so that 1.80 doesn't become 1.8.
_DECODER = json.JSONDecoder(object_pairs_hook=Pairs, parse_float=str, parse_int=str, strict=False)


def is_json(file: TextFile) -> bool:
    """Also below a comment or a code fence, so that the error is about those and not about CSV."""
    return bool(_OPENING.match(file.read(_CHUNK)))


def read_objects(file: TextFile, known_column: str = "", many: bool = False) -> Iterator[Placed]:
    """`many` says that the file is meant to hold many records, so a lone object is unlikely to be one."""
    with file.open() as text:
        scanned = _Scanner(text, file).values()
        first = list(islice(scanned, 2))
        if len(first) == 1 and isinstance(first[0], Pairs):
            if many and _is_by_columns(first[0]):
                raise InputError(
                    f"{file} holds objects by column or by index, and no list of rows. Save it as a list, in pandas "
                    'with to_json(orient="records").'
                )
            first = _listed_in(first[0], known_column, many) or first
        values = (inner for value in chain(first, scanned) for inner in _unwrapped(value))
        for number, value in enumerate(values, start=1):
            place = f"{file}, table {number}"
            if not isinstance(value, Pairs):
                raise InputError(f"{place} is no object of keys and values. Write it as {EXAMPLE}.")
            yield Placed(place, value)


def _unwrapped(value: Any) -> list[Any]:
    """`{"products": [{…}, {…}]}` stands for its list."""
    match value:
        case Pairs([(_, list([Pairs(), *_]) as objects)]):
            return objects
    return [value]


def _listed_in(lone: Pairs, known_column: str, many: bool) -> list[Any]:
    """The records in `{"products": [{…}, {…}], "total": 2}`, unless that is itself a record with a list in it."""
    lists = [value for _, value in lone if isinstance(value, list) and value and isinstance(value[0], Pairs)]
    if len(lists) != 1:
        return []
    is_listing = any(_has(item, known_column) for item in lists[0]) or (many and not _has(lone, known_column))
    return lists[0] if is_listing else []


def _has(value: Any, key: str) -> bool:
    return bool(key) and isinstance(value, Pairs) and any(field_key(name) == key for name, _ in value)


def _is_by_columns(lone: Pairs) -> bool:
    labels = {tuple(label for label, _ in value) if isinstance(value, Pairs) else () for _, value in lone}
    return len(lone) > 1 and len(labels) == 1 and () not in labels


class _Scanner:
    """A window on the text, which holds little more than the value being read."""

    def __init__(self, text: TextIO, name: object) -> None:
        self._text, self._name = text, name
        self._window, self._at = "", 0
        self._line, self._column = 1, 1

    def values(self) -> Iterator[Any]:
        while self._peek():
            if not self._take("["):
                yield self._value()
                continue
            while not self._take("]"):
                yield self._value()
                if not self._take(",") and self._peek() != "]":
                    raise self._invalid("Expecting ',' or ']'", self._at)

    def _peek(self) -> str:
        while not (found := _CONTENT.search(self._window, self._at)):
            self._at = len(self._window)
            if not self._slide():
                return ""
        self._at = found.start()
        return found[0]

    def _take(self, mark: str) -> bool:
        is_next = self._peek() == mark
        self._at += is_next
        return is_next

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                offset = error.pos - self._at
                if len(self._window) > _LARGEST_OBJECT or not self._slide():
                    raise self._invalid(error.msg, self._at + offset) from None
            except RecursionError:
                raise InputError(f"{self._name} nests too deeply. Write a table as {EXAMPLE}.") from None
            else:
                return value

    def _slide(self) -> bool:
        """Forget what has been read, and take in more. False at the end of the text."""
        self._line, self._column = self._position(self._at)
        rest = self._window[self._at :]
        more = self._text.read(max(_CHUNK, len(rest)))
        self._window, self._at = rest + more, 0
        return bool(more)

    def _position(self, at: int) -> tuple[int, int]:
        lines = self._window.count("\n", 0, at)
        return self._line + lines, at - self._window.rfind("\n", 0, at) if lines else self._column + at

    def _invalid(self, problem: str, at: int) -> InputError:
        line, column = self._position(at)
        found = self._window[at : at + 20].partition("\n")[0]
        return InputError(
            f"{self._name}, line {line}, column {column}: this isn't valid JSON ({problem}: {found!r}). "
            f"Write a table as {EXAMPLE}, and many as JSON Lines."
        )

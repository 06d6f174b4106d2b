"""Rows of cells, from CSV or a worksheet: find the header, and make a record of each row below it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import median_low

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.records import Hints, Pairs, Record
from boxscribe.schemas.fields import field_key

NumberedRows = Iterable[tuple[int, list[str]]]

_SAMPLE_ROWS = 200
_ROWS_TO_FIND_AN_ID = 8
_FIRST_ROW_NUMBERS: tuple[str, ...] = ("0", "1")
"""How pandas and R start to count the rows, in a first column without a name."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    line: int
    has_title: bool
    fit: tuple[bool, float, int]
    """The sort key among readings: whether it has a hinted column, the share of rows as wide as it, and its width."""

    def warn_of_title(self, line_of: str) -> None:
        if self.has_title:
            _log.warning("%s %d is the header, and what is above it is left out.", line_of, self.line)


def find_header(rows: NumberedRows, hints: Hints, earliest: int = 1) -> Header | None:
    """Find the first row that names a hinted column, or else the first that is about as full as most."""
    filled = [(line, cells) for line, cells in islice(rows, _SAMPLE_ROWS) if any(cells)]
    wide = [(line, cells) for line, cells in filled if (hints.ids or _filled(cells) > 1) and line >= earliest]
    candidates = named = [(line, cells) for line, cells in wide if set(hints.keys) & set(map(field_key, cells))]
    if not named and any(len(cells) > 1 and cells[0] in hints.ids for _, cells in filled[:_ROWS_TO_FIND_AN_ID]):
        candidates = [(filled[0][0], list(hints.keys))]
    elif not named and wide and not hints.ids:
        # A title fills few cells, even where a spreadsheet has padded it to the table's width.
        usual = median_low(_filled(cells) for _, cells in wide)
        candidates = [(line, cells) for line, cells in wide if 2 * _filled(cells) > usual]
    if not candidates:
        return None
    first, names = candidates[0]
    fitting = sum(line >= first and extent(cells) <= extent(names) <= len(cells) for line, cells in filled)
    return Header(names, first, first > filled[0][0], (bool(named), fitting / len(filled), _filled(names)))


def read_rows(rows: NumberedRows, header: Header, hints: Hints, line_of: str, delimiter: str = "") -> Iterator[Record]:
    """Make records of the rows, less empty ones and repeats of the header. `line_of` precedes a number in a place."""
    names, width = header.names, extent(header.names)
    lowered = [name.lower() for name in names[:width]]
    next_numbers = _FIRST_ROW_NUMBERS
    for line, cells in rows:
        place, words = f"{line_of} {line}", [cell.lower() for cell in cells[: extent(cells)]]
        if words == lowered:
            next_numbers += _FIRST_ROW_NUMBERS
        if words in ([], lowered):
            continue
        if len(shared := set(lowered) & set(words) - {""}) > 1 and set(hints.keys) & set(map(field_key, shared)):
            raise InputError(
                f"{place} looks like a header, but differs from the one on line {header.line}. If that line is a "
                "title, delete it. If the file holds two tables, give each a file of its own."
            )
        if delimiter and (len(words) > len(names) or (len(cells) < width and not hints.ids)):
            model = "a row without a header" if hints.ids and not header.fit[0] else f"the header on line {header.line}"
            raise InputError(
                f"{place} has {len(cells)} cells, and {model} has {width}. Give it one for each column, and put quotes "
                f"around a value that holds {delimiter!r} or a line break. If the line is not a row, delete it."
            )
        if not names[0] and cells[0] in next_numbers:
            next_numbers, cells[0] = (str(int(cells[0]) + 1),), ""
        pairs = list(zip_longest(names, cells, fillvalue=""))
        for column, (name, cell) in enumerate(pairs, start=1):
            if cell and not name and not (hints.ids and column < width):
                raise InputError(
                    f"{place}: column {column} holds '{cell}', but has no name. Name it in the header, or delete it."
                )
        yield Record(place, Pairs((name, cell) for name, cell in pairs if name), is_from_cells=True)


def extent(cells: Sequence[str]) -> int:
    """Count the cells up to the last that isn't empty."""
    return max((column for column, cell in enumerate(cells, start=1) if cell), default=0)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))

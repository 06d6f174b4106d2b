"""CSV and its kin: find the delimiter and the header, and read the rows below it."""

import csv
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, tee
from statistics import median_low

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.records import Pairs, Placed, abridged
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import field_key

_log = logging.getLogger(__name__)

_DELIMITERS = "\t;,|"
_DECLARATION = re.compile(r'"?sep=(.)"?[\t;,]*\n', re.IGNORECASE)
_SAMPLE_CHARACTERS = 1 << 18
_SAMPLE_ROWS = 200
_LONGEST_CELL = 1 << 24
_FIRST_ROW_NUMBERS: tuple[str, ...] = ("0", "1")
"""As pandas and R write them, in a first column without a name."""


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Sequence[str]
    lines_above: int
    known_column: str
    quoted: bool = True


def find_layout(file: TextFile, known_column: str = "") -> Layout | None:
    """The reading whose header has `known_column`, or else the one in which most rows are as wide as the header."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    sample = file.read(_SAMPLE_CHARACTERS)
    declared = _DECLARATION.match(sample)
    tried = (_try(delimiter, sample, known_column) for delimiter in (declared[1] if declared else _DELIMITERS))
    readings = sorted(filter(None, tried), key=lambda reading: reading[0], reverse=True)
    if not readings:
        return None
    (fit, layout), *others = readings
    if others and others[0][0] == fit:
        raise InputError(
            f"{file}: its columns may be separated by {layout.delimiter!r} or by {others[0][1].delimiter!r}. "
            f"Say which in a first line, such as sep={layout.delimiter}"
        )
    if not all(line == "" or _DECLARATION.match(f"{line}\n") for line in sample.split("\n")[: layout.lines_above]):
        _log.warning("%s: the header is on line %d, and what is above it is left out.", file, layout.lines_above + 1)
    return replace(layout, quoted=_is_quoted(file, layout))


def read_rows(file: TextFile, layout: Layout) -> Iterator[Placed]:
    """The rows below the header, less empty ones and repeats of the header."""
    header = layout.header
    lowered = [name.lower() for name in header]
    names = set(lowered) - {""}
    next_numbers = _FIRST_ROW_NUMBERS
    for line, cells in _rows(file, layout):
        if not any(cells):
            continue
        words = [cell.lower() for cell in cells]
        if words == lowered:
            next_numbers += _FIRST_ROW_NUMBERS
            continue
        place = f"{file}, line {line}"
        if len(shared := names.intersection(words)) > 1 and layout.known_column in map(field_key, shared):
            raise InputError(
                f"{place} looks like a header, but differs from the one on line {layout.lines_above + 1}. If that "
                "line is a title, delete it. If the file holds two tables, give each a file of its own."
            )
        if any(cells[len(header) :]) or len(cells) < _extent(header):
            raise InputError(
                f"{place} has {len(cells)} cells, and the header on line {layout.lines_above + 1} has "
                f"{_extent(header)}. Give it one for each column, and put quotes around a value that holds "
                f"{layout.delimiter!r} or a line break. If the line is no row of the table, delete it."
            )
        if not header[0] and cells[0] in next_numbers:
            next_numbers, cells[0] = (str(int(cells[0]) + 1),), ""
        for column, (name, cell) in enumerate(zip(header, cells, strict=False), start=1):
            if cell and not name:
                raise InputError(
                    f"{place}: column {column} holds '{cell}', but has no name. Name it in the header, or delete it."
                )
        yield Placed(place, Pairs((name, cell) for name, cell in zip(header, cells, strict=False) if name))


def _try(delimiter: str, sample: str, known_column: str) -> tuple[tuple[bool, float, int], Layout] | None:
    """How well a delimiter fits the sample, and the layout that it gives."""
    rows = list(islice(_numbered(iter(sample.split("\n")), delimiter), _SAMPLE_ROWS))
    wide = [(line, cells) for line, cells in rows if _filled(cells) > 1]
    if not wide:
        return None
    usual = median_low(_filled(cells) for _, cells in wide)
    named = [(line, cells) for line, cells in wide if known_column and known_column in map(field_key, cells)]
    # A title fills few cells, even where a spreadsheet has padded it to the table's width.
    first, header = (named or [(line, cells) for line, cells in wide if 2 * _filled(cells) > usual])[0]
    filled = [(line, cells) for line, cells in rows if any(cells)]
    fitting = sum(line >= first and _extent(cells) <= _extent(header) <= len(cells) for line, cells in filled)
    return (bool(named), fitting / len(filled), _filled(header)), Layout(delimiter, header, first - 1, known_column)


def _rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    with file.open() as text:
        lines = islice(text, layout.lines_above, None)
        try:
            yield from _numbered(lines, layout.delimiter, layout.lines_above, layout.quoted, strict=True)
        except csv.Error as error:
            raise InputError(
                f"{file}, {error}. Close each quoted value, and write a quotation mark inside one as two."
            ) from None


def _numbered(
    lines: Iterator[str], delimiter: str, above: int = 0, quoted: bool = True, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the line on which it starts."""
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = above + 1
    try:
        for cells in reader:
            yield line, [cell.strip().strip("\ufeff") for cell in cells]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: the quotation marks don't pair up ({error})") from None


def _is_quoted(file: TextFile, layout: Layout) -> bool:
    """Spreadsheets quote values in TSV, and most other writers leave a quotation mark as it is."""
    is_tsv = layout.delimiter == "\t"
    try:
        merged = list(_merged_lines(file, layout))
    except csv.Error:
        return not is_tsv
    if merged and is_tsv:
        _log.warning("%s, line %d: a quotation mark would join rows, so all of them are read as text.", file, merged[0])
    elif merged:
        # A sound value with commas and line breaks can look the same, so this is no error.
        _log.warning(
            "%s, line %s: a quoted value runs over lines that each look like a row, and they are read as one. "
            "If the quotation mark is part of the text, put quotes around the value and write the mark as two.",
            file,
            abridged([str(line) for line in merged]),
        )
    return not (merged and is_tsv)


def _merged_lines(file: TextFile, layout: Layout) -> Iterator[int]:
    """Where a row starts that spans lines, each of which would be as wide as the header without quoting."""
    widths = range(_extent(layout.header), len(layout.header) + 1)
    with file.open() as text:
        parsed, plain = tee(islice(text, layout.lines_above, None))
        reader = csv.reader(parsed, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
        done = 0
        for _ in reader:
            lines = [line for line in islice(plain, reader.line_num - done) if line.strip()]
            if len(lines) > 1 and all(line.count(layout.delimiter) + 1 in widths for line in lines):
                yield layout.lines_above + done + 1
            done = reader.line_num


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return max((column for column, cell in enumerate(cells, start=1) if cell), default=0)

"""CSV, TSV and Markdown tables: find the delimiter and the quoting, and split the lines into cells."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice, tee

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.grid import Header, NumberedRows, extent, find_header, read_rows
from boxscribe.pipelines.tabular.records import Hints, Record, Records, abridged
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import field_key

_DELIMITERS = "\t;,|"
_DECLARATION = re.compile(r'"?sep=(.)"?[\t;,]*(?=\n)', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"\|*(?::?-+:?\|*)+")
_SAMPLE_CHARACTERS = 1 << 18
_LONGEST_CELL = 1 << 24
_log = logging.getLogger(__name__)


def open_csv(file: TextFile, hints: Hints) -> Records | None:
    """Open the file with the delimiter whose header fits best. Return None if no delimiter gives columns."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    sample, delimiters = file.read(_SAMPLE_CHARACTERS), _DELIMITERS
    if declared := _DECLARATION.match(sample):
        sample, delimiters = sample[declared.end() :], declared[1]
    lines = sample.split("\n")
    first = _line_below_titles(lines, hints)
    tried = ((mark, find_header(_split(lines, mark), hints, first if mark == "," else 1)) for mark in delimiters)
    headers = {mark: header for mark, header in tried if header}
    if not headers:
        return None
    delimiter, *others = sorted(headers, key=lambda mark: headers[mark].fit, reverse=True)
    header = headers[delimiter]
    if others and headers[others[0]].fit == header.fit and len(header.names) > 1:
        raise InputError(
            f"{file}: its columns may be separated by {delimiter!r} or by {others[0]!r}. "
            f"Say which in a first line, such as sep={delimiter}"
        )
    header.warn_of_title(f"{file}, line")
    quoted = _is_quoted(file, delimiter, header)

    def records() -> Iterator[Record]:
        with file.open() as text:
            rows = _split(islice(text, header.line - 1, None), delimiter, header.line, quoted, strict=True)
            if delimiter == "|":
                rows = (
                    row for row in rows if row[0] != header.line + 1 or not _MARKDOWN_RULE.fullmatch("".join(row[1]))
                )
            try:
                yield from read_rows(rows, header, hints, f"{file}, line", delimiter)
            except csv.Error as error:
                raise InputError(
                    f"{file}, {error}. Close each quoted value, and write a quotation mark inside one as two."
                ) from None

    return records


def _line_below_titles(lines: Iterable[str], hints: Hints) -> int:
    """Skip opening lines that have a space after each comma, as prose does, if a likelier header without follows."""
    best = None
    for number, line in enumerate(lines, start=1):
        if "," in (line := line.rstrip(", ")):
            is_named = any(field_key(cell.strip('"')) in hints.name_keys for cell in line.split(","))
            likeness = (is_named, not re.search(r"\d", line))
            if re.search(r",\S", line):
                return number if best and likeness > best and ", " not in line else 1
            best = max(best or likeness, likeness)
    return 1


def _split(
    lines: Iterable[str], delimiter: str, first: int = 1, quoted: bool = True, strict: bool = False
) -> NumberedRows:
    """Yield each row's cells, with the number of the line on which it starts."""
    quote = '"' if quoted else None
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=strict)
    line = first
    try:
        for cells in reader:
            yield line, [cell.strip().strip("\ufeff") for cell in cells]
            line = first + reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {line}: the quotation marks don't pair up ({error})") from None


def _is_quoted(file: TextFile, delimiter: str, header: Header) -> bool:
    """Tell whether quotation marks enclose values. In TSV, spreadsheets use them so, and most other writers don't."""
    is_tsv = delimiter == "\t"
    try:
        merged = list(_merged_lines(file, delimiter, header))
    except csv.Error:
        return not is_tsv
    if merged and is_tsv:
        _log.warning("%s, line %s: a quotation mark would join rows, so all of them are read as text.", file, merged[0])
    elif merged:
        # A valid value with commas and line breaks can look the same, so this is not an error.
        _log.warning(
            f"{file}, line {abridged(merged)}: a quoted value runs over lines that each look like a row, and they are "
            "read as one. If the quotation mark is part of the text, put quotes around the value and write it as two."
        )
    return not (merged and is_tsv)


def _merged_lines(file: TextFile, delimiter: str, header: Header) -> Iterator[str]:
    """Yield the first line of each row that spans lines which, without quoting, would each be as wide as the header."""
    widths = range(extent(header.names), len(header.names) + 1)
    with file.open() as text:
        parsed, plain = tee(islice(text, header.line - 1, None))
        reader = csv.reader(parsed, delimiter=delimiter, skipinitialspace=True, strict=True)
        done = 0
        for _ in reader:
            lines = [line for line in islice(plain, reader.line_num - done) if line.strip()]
            if len(lines) > 1 and all(line.count(delimiter) + 1 in widths for line in lines):
                yield str(header.line + done)
            done = reader.line_num

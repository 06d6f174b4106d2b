"""CSV, TSV and Markdown tables: find the delimiter and the quoting, and split the lines into cells."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, tee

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
    titles = _titles_with_commas(lines, hints)
    headers = {mark: header for mark in delimiters if (header := find_header(_split(lines, mark), hints, titles))}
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


def _titles_with_commas(lines: Iterable[str], hints: Hints) -> set[int]:
    """Find the opening lines that have a space after each comma, as prose does, above a likelier header without."""

    def header_likeness(line: str) -> tuple[bool, bool]:
        return any(field_key(cell.strip('"')) in hints.name_keys for cell in line.split(",")), not re.search(
            r"\d", line
        )

    with_commas = [(number, line) for number, line in enumerate(lines, start=1) if "," in line.rstrip(", ")]
    for count, ((_, above), (_, line)) in enumerate(pairwise(with_commas), start=1):
        if re.search(r",\S", above.rstrip(", ")):
            break
        if ", " not in line and header_likeness(line) > header_likeness(above):
            return {number for number, _ in with_commas[:count]}
    return set()


def _split(
    lines: Iterable[str], delimiter: str, first: int = 1, quoted: bool = True, strict: bool = False
) -> NumberedRows:
    """Yield each row's cells, with the number of the line on which it starts."""
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar='"' if quoted else None, skipinitialspace=True, strict=strict
    )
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
        # A valid value with commas and line breaks can look the same, so this is no error.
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

"""Excel workbooks (.xlsx): choose the worksheet, and give its cells as text."""

import datetime
import io
import logging
import re
import warnings
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.grid import NumberedRows, find_header, read_rows
from boxscribe.pipelines.tabular.records import Hints, Records, abridged
from boxscribe.pipelines.tabular.text import Readable, first_bytes

_DECORATION = re.compile(r';.*|"[^"]*"|\[[^]]*]|[_*\\].|#,##|[$€£¥ ]')
"""The parts of a number format that don't say how many digits are shown."""
_DIGITS = re.compile(r"0+(?:\.(0+))?(%?)")
_log = logging.getLogger(__name__)


def open_workbook(file: Readable, hints: Hints) -> Records:
    """Open the first visible worksheet that has a hinted column, or else the one with the widest header."""
    content = first_bytes(file, -1)
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and drawings.
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
                for data_only in (True, False)
            )
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise InputError(f"{file} can't be read as an Excel workbook ({error}). Save it as .xlsx or CSV.") from None
    visible = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
    headers = {sheet.title: header for sheet in visible if (header := find_header(_rows(file, sheet), hints))}
    if not headers:
        wanted = " and ".join(hints.keys) if hints.ids else "two or more columns"
        raise InputError(f"{file} holds no table. Give a sheet a header that names {wanted}.")
    name = next((name for name in headers if headers[name].fit[0]), max(headers, key=lambda name: headers[name].fit[2]))
    if others := [other for other in headers if other != name]:
        _log.warning("%s: the sheet '%s' is read, and these aren't: %s", file, name, abridged(others))
    header, row_of = headers[name], f"{file}, sheet '{name}', row"
    header.warn_of_title(row_of)
    return lambda: read_rows(_rows(file, values[name], header.line, formulas[name]), header, hints, row_of)


def _rows(file: Readable, sheet: Any, first: int = 1, formulas: Any = None) -> NumberedRows:
    """Yield each row's cells. With the sheet's `formulas`, refuse a cell that has an error or was never calculated."""
    place = f"{file}, sheet '{sheet.title}'"
    written = _cells(place, formulas, first) if formulas else None
    for number, cells in enumerate(_cells(place, sheet, first), start=first):
        for cell, source in zip(cells, next(written) if written else (), strict=False):
            if cell.data_type == "e":
                raise InputError(f"{place}, cell {cell.coordinate} shows the error {cell.value}. Correct or clear it.")
            if source.data_type == "f" and cell.data_type == "n" and cell.value is None:
                raise InputError(
                    f"{place}, cell {source.coordinate} has a formula but no result. Open the workbook in Excel "
                    "or LibreOffice, and save it again."
                )
        yield number, list(map(_text, cells))


def _cells(place: str, sheet: Any, first: int) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs state too small a size, and the rest would be lost.
    try:
        yield from sheet.iter_rows(min_row=first)
    except Exception as error:
        raise InputError(f"{place} is cut short or damaged ({error}). Get an intact copy.") from None


def _text(cell: Any) -> str:
    """Write a date as in ISO 8601, and a number with the digits that the sheet shows."""
    match cell.value:
        case None:
            return ""
        case bool(value):
            return str(value).lower()
        case datetime.datetime() as moment:
            return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case int(value) | float(value):
            number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel shows at most 15 digits.
            if not (shown := _DIGITS.fullmatch(_DECORATION.sub("", cell.number_format))):
                return f"{number:f}"
            with localcontext(rounding=ROUND_HALF_UP):
                return format(number, f"0{len(shown[0])}.{len(shown[1] or '')}{shown[2] or 'f'}")
    return unescape(str(cell.value)).strip()

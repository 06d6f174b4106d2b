"""One rater's sheet, as an Excel workbook in which every cell of ours is text, and never a formula."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from openpyxl import Workbook
from openpyxl.styles import DEFAULT_FONT, Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from boxscribe.rating.criteria import Criterion
from boxscribe.schemas.rows import Field

ITEM, COMMENT = "item", "comment"

_WIDTHS = {ITEM: 13, "table": 52, "sentence": 52}
"""In characters."""
_ANSWER_WIDTH, _COMMENT_WIDTH, _INSTRUCTIONS_WIDTH = 15, 30, 130
_LINE_POINTS = 15
_MOST_LINES, _MOST_CHARACTERS = 27, 32_767
"""What Excel shows in one row, and holds in one cell."""
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_SHADE = PatternFill("solid", fgColor="F1F3F7")
_ABOVE = Border(top=Side("thin"))
_INSTRUCTIONS = (
    "Each table on the sheet 'Ratings' has one or more sentences beside it. They are in random order.",
    "Rate each sentence by the table alone, and not by what you know. Work on your own.",
    "Leave the column 'item' as it is. You may save the file as .xlsx, .ods, .xls or .csv.",
    "",
)


@dataclass(frozen=True)
class RatedTable:
    fields: Sequence[Field]
    sentences: Mapping[str, str]
    """By their items' codes."""


def workbook_bytes(tables: Sequence[RatedTable], criteria: Sequence[Criterion]) -> bytes:
    book = Workbook()
    # A spreadsheet saves only the open worksheet as CSV, so the ratings come first.
    sheet, instructions = book.worksheets[0], book.create_sheet("Instructions")
    sheet.title, sheet.freeze_panes = "Ratings", "A2"
    widths = _WIDTHS | dict.fromkeys((one.heading for one in criteria), _ANSWER_WIDTH) | {COMMENT: _COMMENT_WIDTH}
    for column, (heading, width) in enumerate(widths.items(), start=1):
        _write(sheet, 1, column, heading)
        sheet.cell(1, column).font = Font(DEFAULT_FONT.name, DEFAULT_FONT.size, bold=True)
        sheet.cell(1, column).alignment = _alignment(column, len(widths))
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.row_dimensions[1].height = 2 * _LINE_POINTS
    row = 2
    for number, table in enumerate(tables):
        _write_table(sheet, row, table, len(widths), is_shaded=number % 2 == 1)
        row += len(table.sentences)
    for column, criterion in enumerate(criteria, start=len(_WIDTHS) + 1):
        letter = get_column_letter(column)
        sheet.add_data_validation(_validation(criterion, f"{letter}2:{letter}{row - 1}"))

    instructions.column_dimensions["A"].width = _INSTRUCTIONS_WIDTH
    for row, line in enumerate([*_INSTRUCTIONS, *(f"{one.name}: {one.question}" for one in criteria)], start=1):
        _write(instructions, row, 1, line)
    book.save(content := io.BytesIO())
    return content.getvalue()


def _write_table(sheet: Worksheet, first: int, table: RatedTable, columns: int, is_shaded: bool) -> None:
    rows = range(first, first + len(table.sentences))
    facts = [f"{field.key.replace('_', ' ')}: {field.value}" for field in table.fields]
    if _lines(text := "\n".join(facts), "table") > _MOST_LINES * len(rows):
        text = " | ".join(facts)
    _write(sheet, first, 2, text)
    for row, (code, sentence) in zip(rows, table.sentences.items(), strict=True):
        _write(sheet, row, 1, code)
        _write(sheet, row, 3, sentence)
        lines = max(_lines(sentence, "sentence"), _lines(text, "table") / len(rows))
        sheet.row_dimensions[row].height = _LINE_POINTS * min(lines + 0.5, _MOST_LINES)
        for column in range(1, columns + 1):
            sheet.cell(row, column).alignment = _alignment(column, columns)
            if is_shaded:
                sheet.cell(row, column).fill = _SHADE
            if row == first:
                sheet.cell(row, column).border = _ABOVE
    if len(rows) > 1:
        sheet.merge_cells(f"B{first}:B{rows[-1]}")


def _write(sheet: Worksheet, row: int, column: int, text: str) -> None:
    text = _NOT_IN_XML.sub(" ", text)
    cell = sheet.cell(row, column, text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…")
    # The prefix keeps it text even if the rater enters the cell and leaves it again.
    cell.data_type, cell.quotePrefix, cell.alignment = "s", True, Alignment(vertical="top", wrap_text=True)


def _alignment(column: int, columns: int) -> Alignment:
    is_answer = len(_WIDTHS) < column < columns
    return Alignment("center" if is_answer else "left", "top", wrap_text=True)


def _lines(text: str, column: str) -> int:
    return sum(max(math.ceil(len(line) / (0.9 * _WIDTHS[column])), 1) for line in text.split("\n"))


def _validation(criterion: Criterion, cells: str) -> DataValidation:
    """Show the question at each cell, offer the answers, and refuse others."""
    answers = ["yes", "no"] if criterion.scale == "yes_no" else range(criterion.lowest, criterion.highest + 1)
    return DataValidation(
        type="list",
        formula1=f'"{",".join(map(str, answers))}"',
        sqref=cells,
        allow_blank=True,
        promptTitle=criterion.name,
        prompt=criterion.question,
        showInputMessage=True,
        error=f"Give {criterion.answers}.",
        showErrorMessage=True,
    )

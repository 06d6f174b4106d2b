"""Read filled sheets, in whichever form a spreadsheet saved them. An item's code says whose sheet it is."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from more_itertools import map_reduce
from python_calamine import CalamineError, CalamineWorkbook
from scipy.stats import rankdata

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.grid import find_header, read_rows
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints, Record
from boxscribe.pipelines.tabular.text import OLE, TextFile, first_bytes
from boxscribe.rating.criteria import Criterion, choose_criteria
from boxscribe.rating.key import KEY_FILE, SHEETS, Item, Key
from boxscribe.rating.ratings import Comment, Rating, Study
from boxscribe.rating.workbook import COMMENT, ITEM
from boxscribe.storage.location import Location

_HINTS = Hints([ITEM], many=True)
_NO_SHEET = re.compile(r"(?:^|/)(?:\.|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
"""Hidden files, and the lock files of spreadsheets."""
_SHEET_SUFFIXES = (".xlsx", ".ods", ".xls", ".csv", ".tsv")
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument.spreadsheet"
_SHOWN_MISTAKES = 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Answer:
    value: int
    place: str


Answers = dict[tuple[Item, Criterion], _Answer]


def read_filled_sheets(folder: Location, encoding: str | None) -> Study:
    """Read every file in the study's `sheets`. A rater's answers may be spread over files, or stand in several."""
    key = Key.read(folder / KEY_FILE)
    criteria = choose_criteria(key.criteria, len(key.systems))
    answers: Answers = {}
    comments: dict[Item, str] = {}
    mistakes = [
        mistake
        for file in _sheet_files(folder)
        for record in _records(file, encoding)
        for mistake in _take_row(record, key, criteria, answers, comments)
    ] or list(_half_ranked(answers, key))
    if mistakes:
        more = [f"and {len(mistakes) - _SHOWN_MISTAKES:,} more"] if len(mistakes) > _SHOWN_MISTAKES else []
        raise InputError("\n".join([*mistakes[:_SHOWN_MISTAKES], *more]))
    if not answers:
        raise InputError(f"No sheet in {folder / SHEETS} has a rating yet. Put the filled sheets there.")
    _warn_of_blanks(answers, key)
    remarks = [Comment(str(item.rater), item.table, item.system, text) for item, text in comments.items()]
    return Study(key.systems, criteria, list(_ratings(answers)), remarks)


def _sheet_files(folder: Location) -> Iterator[Location]:
    for name in sorted(name for name in folder.files() if not _NO_SHEET.search(name)):
        if name.startswith(f"{SHEETS}/"):
            yield folder / name
        elif name.lower().endswith(_SHEET_SUFFIXES):
            _log.warning(f"{folder / name} isn't read. If it is a filled sheet, move it into {folder / SHEETS}.")


def _records(file: Location, encoding: str | None) -> Iterator[Record]:
    start = first_bytes(file, 128)
    if start.startswith(OLE) or _OPEN_DOCUMENT in start:
        return _ods_or_xls_records(file)
    records = open_records(file, _HINTS, encoding)
    if isinstance(records, TextFile):
        raise _no_sheet(file)
    return records()


def _ods_or_xls_records(file: Location) -> Iterator[Record]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read_bytes()))
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        grids = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}
    except CalamineError as error:
        raise InputError(f"{file} can't be read ({error}). Save it as .xlsx, without a password.") from None
    for name, grid in grids.items():
        rows = [(number, [str(cell).strip() for cell in cells]) for number, cells in enumerate(grid, start=1)]
        if (header := find_header(rows, _HINTS)) and header.fit[0]:
            return read_rows(rows[header.line - 1 :], header, _HINTS, f"{file}, sheet '{name}', row")
    raise _no_sheet(file)


def _no_sheet(place: object) -> InputError:
    return InputError(
        f"{place} has no column '{ITEM}'. Save the worksheet 'Ratings' with its header, or if this is no rating "
        f"sheet, move it out of {SHEETS}."
    )


def _take_row(
    record: Record, key: Key, criteria: Sequence[Criterion], answers: Answers, comments: dict[Item, str]
) -> Iterator[str]:
    """Add the row's answers and its comment, and yield a message for each cell that is wrong."""
    cells = _cells(record, {ITEM: ITEM, COMMENT: COMMENT} | {one.name: one.heading for one in criteria})
    if ITEM not in cells:
        raise _no_sheet(record.place)
    if missing := [one.heading for one in criteria if one.name not in cells]:
        raise InputError(f"{record.place}: the sheet has no column '{missing[0]}'. Restore its heading.")
    code, filled = cells[ITEM].lower(), [one for one in criteria if cells[one.name]]
    if code not in key.items:
        if filled and not code:
            yield f"{record.place} has answers, but no item. Restore its code, or remove a row that you added."
        elif code:
            yield (
                f"{record.place}: {KEY_FILE} has no item '{code[:40]}'. Restore the code, or if the sheet is of "
                "another study, move it there."
            )
        return
    if cells.get(COMMENT):
        comments[key.items[code]] = cells[COMMENT]
    for criterion in filled:
        place, cell = f"{record.place}, column '{criterion.name}' of item {code}", cells[criterion.name]
        if (value := criterion.parse(cell)) is None:
            yield f"{place} holds '{cell[:40]}'. Give {criterion.answers}, or leave it empty."
        elif (earlier := answers.setdefault((key.items[code], criterion), _Answer(value, place))).value != value:
            yield f"{place} differs from {earlier.place}. Keep one copy of a sheet, and give each rater their own."


def _cells(record: Record, headings: Mapping[str, str]) -> dict[str, str]:
    """For each name, the cell below its heading, or if a rater has changed that, below one that starts with it."""
    given = [(heading.lower(), cell) for heading, cell in record.value] if record.is_from_cells else []
    cells = {}
    for name, ours in headings.items():
        similar = [(heading, cell) for heading, cell in given if re.match(rf"{name}\b", heading)]
        found = [(heading, cell) for heading, cell in similar if heading == ours] or similar
        if len(found) > 1:
            raise InputError(f"{record.place}: several columns could be '{ours}'. Give one that heading, and no other.")
        if found:
            cells[name] = found[0][1]
    return cells


def _rankings(answers: Answers) -> Mapping[tuple[int, str], list[tuple[Item, Criterion]]]:
    """The ranked items of each rater and table."""
    ranked = [(item, criterion) for item, criterion in answers if criterion.scale == "rank"]
    return map_reduce(ranked, lambda cell: (cell[0].rater, cell[0].table))


def _half_ranked(answers: Answers, key: Key) -> Iterator[str]:
    for cells in _rankings(answers).values():
        if len(cells) < len(key.systems):
            yield f"{answers[cells[0]].place} has a rank, but another sentence of its table has none. Rank all or none."


def _ratings(answers: Answers) -> Iterator[Rating]:
    """Tied sentences get the mean of their ranks, so that 1, 1, 2 and 1, 1, 3 say the same."""
    values = {cell: float(answer.value) for cell, answer in answers.items()}
    for cells in _rankings(answers).values():
        values.update(zip(cells, rankdata([values[cell] for cell in cells]).tolist(), strict=True))
    for (item, criterion), value in values.items():
        yield Rating(str(item.rater), item.table, item.system, criterion.name, value)


def _warn_of_blanks(answers: Answers, key: Key) -> None:
    given = Counter(item.rater for item, _ in answers)
    for rater, items in Counter(item.rater for item in key.items.values()).items():
        if not given[rater]:
            _log.warning(f"Rater {rater} has rated nothing yet.")
        elif blank := (cells := items * len(key.criteria)) - given[rater]:
            _log.warning(f"Rater {rater} left {blank:,} of {cells:,} cells empty.")

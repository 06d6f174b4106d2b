"""`score`: another system's output, in whichever form it was saved, as one entry for each row of a split."""

import csv
import io
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest

from boxscribe.errors import InputError
from boxscribe.messages import counted
from boxscribe.options import ScoreOptions
from boxscribe.pipelines.tabular.text import TextFile, given_file
from boxscribe.predict.plan_format import json_values, make_plan
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Row
from boxscribe.storage.location import Location
from boxscribe.training.evaluation import external as submissions
from boxscribe.training.evaluation.external import FORM, ExternalPrediction
from boxscribe.training.evaluation.report import Evaluation, scorable_split

_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[{\["])')
_JSON_STRING = re.compile(r'\s*"(?:[^"\\]|\\["\\/bfnrtu])*"\s*')
_PLAN_LINE = re.compile(r"\s*(\S+): .* \| \S+: ")
_DELIMITERS = "\t,;"
_COLUMNS = ("id", "prediction")
_TITLE_ROWS = 8

Cells = list[tuple[str, list[str]]]
"""Each row of a file with columns, after its place."""


def score(options: ScoreOptions) -> Evaluation:
    given, dataset, split = options.predictions, Dataset.open(options.dataset), options.split
    rows = list(dataset.rows(scorable_split(dataset, split)))
    ids = {row.id for row in rows}
    if isinstance(given, str | os.PathLike):
        file = given_file(given)
        source: object = file
        entries = _read(TextFile.of(file).read(), file, ids)
    else:
        source = "the list"
        entries = [_entry(item, f"item {number}") for number, item in enumerate(given, start=1)]
    arrange = _by_id if any("id" in entry.record for entry in entries) else _in_order
    arranged = arrange(entries, rows, source, f"the {split} split of {dataset.location}")
    return submissions.score(arranged, rows, source if isinstance(source, Location) else Location("-"))


def _read(text: str, source: object, ids: set[str]) -> list[ExternalPrediction]:
    if _JSON.match(text):
        return _from_json(json_values(text, source), source, ids)
    for delimiter in _DELIMITERS:
        if entries := _from_columns(_cells(text, delimiter, source), ids):
            return entries
    return _from_lines(text.removesuffix("\n").split("\n") if text else [], source)


def _from_json(values: Sequence[object], source: object, ids: set[str]) -> list[ExternalPrediction]:
    match values:
        case [dict(by_id)] if not ids.isdisjoint(by_id):
            return [_entry(said, f"{source}, '{row_id}'", id=row_id) for row_id, said in by_id.items()]
    return [_entry(value, f"{source}, item {number}") for number, value in enumerate(values, start=1)]


def _entry(said: object, place: str, **known: str) -> ExternalPrediction:
    """`describe --json` calls its prediction `sentence`. Without `words`, that is the reference."""
    if not isinstance(said, dict):
        return ExternalPrediction(place, {"prediction": said, **known})
    described = {"prediction": said["sentence"]} if "sentence" in said and "words" in said else {}
    return ExternalPrediction(place, described | said | known)


def _from_lines(lines: Sequence[str], source: object) -> list[ExternalPrediction]:
    placed = [(f"{source}, line {number}", line) for number, line in enumerate(lines, start=1)]
    filled = [line for line in lines if line.strip()]
    if filled and all(map(_JSON_STRING.fullmatch, filled)):
        return [_entry(json_values(line, place)[0] if line.strip() else "", place) for place, line in placed]
    if 2 * sum(bool(_PLAN_LINE.match(line)) for line in filled) > len(filled):
        return [
            ExternalPrediction(place, {"plan": [token for _, token in make_plan(line, place)]})
            for place, line in placed
        ]
    if place := next((place for place, line in placed if "\t" in line.strip()), None):
        raise InputError(
            f"{place} has columns, and line 1 has neither an id of this split nor a header. "
            "Name the columns `id` and `prediction`, or check --split."
        )
    return [_entry(line, place) for place, line in placed]


def _cells(text: str, delimiter: str, source: object) -> Cells:
    """Most writers of TSV leave a quotation mark as it is, so there it joins no lines."""
    rows = [line.split(delimiter) for line in text.removesuffix("\n").split("\n")]
    with suppress(csv.Error):
        quoted = list(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True))
        rows = rows if delimiter == "\t" and len(quoted) < len(rows) else quoted
    stripped = enumerate(([cell.strip() for cell in cells] for cells in rows), start=1)
    return [(f"{source}, line {number}", cells) for number, cells in stripped if any(cells)]


def _from_columns(rows: Cells, ids: set[str]) -> list[ExternalPrediction]:
    """Nothing, unless a row near the top is a header or starts with an id."""
    for at, (place, cells) in enumerate(rows[:_TITLE_ROWS]):
        if len(cells) > 1 and cells[0] in ids:
            return [_named(_COLUMNS, *row) for row in rows]
        if not set(_COLUMNS).isdisjoint(names := [cell.lower() for cell in cells]):
            names = _with_prediction(names, place)
            return [_named(names, *row) for row in rows[at + 1 :]]
    return []


def _named(names: Sequence[str], place: str, cells: Sequence[str]) -> ExternalPrediction:
    if any(cells[len(names) :]):
        raise InputError(
            f"{place} has {len(cells)} cells in place of {len(names)}. Put quotes around a sentence that holds "
            "the separator, or add a header that names the columns `id` and `prediction`."
        )
    return ExternalPrediction(
        place, {name: cell for name, cell in zip_longest(names, cells, fillvalue="") if name in _COLUMNS}
    )


def _with_prediction(names: list[str], place: str) -> list[str]:
    """The one column beside `id` may have any name."""
    if "prediction" in names:
        return names
    others = [name for name in names if name and name != "id"]
    if len(others) != 1:
        raise InputError(f"{place}: name the column that is to be scored `prediction`.")
    return ["prediction" if name in others else name for name in names]


def _in_order(
    entries: Sequence[ExternalPrediction], rows: Sequence[Row], source: object, split: str
) -> Sequence[ExternalPrediction]:
    if len(entries) < len(rows) or not all(map(_is_blank, entries[len(rows) :])):
        opening = entries and entries[0].record.get("prediction")
        first = f", of which the first is {opening[:30]!r}" if isinstance(opening, str) else ""
        raise InputError(
            f"{source} has {counted(len(entries), 'prediction')}{first}, but {split} has {len(rows):,} rows. "
            "Give one line for each row, in order, or JSON Lines with ids, and check --split."
        )
    return entries[: len(rows)]


def _is_blank(entry: ExternalPrediction) -> bool:
    return not any(str(value).strip() for value in entry.record.values() if value)


def _by_id(
    entries: Sequence[ExternalPrediction], rows: Sequence[Row], source: object, split: str
) -> Sequence[ExternalPrediction]:
    wanted, found = {row.id for row in rows}, dict[str, ExternalPrediction]()
    for entry in entries:
        if "id" not in entry.record:
            raise InputError(f"{entry.place} has no id. {FORM}")
        row_id = str(entry.record["id"])
        if row_id not in wanted:
            raise InputError(f"{entry.place}: the id '{row_id}' isn't in {split}. Check --split and the dataset.")
        if found.setdefault(row_id, entry) is not entry:
            raise InputError(f"{entry.place}: the id '{row_id}' comes twice. Keep one prediction for each row.")
    if missing := [row.id for row in rows if row.id not in found]:
        raise InputError(
            f"{source} lacks {len(missing):,} of the {len(rows):,} ids in {split}, such as '{missing[0]}'. "
            "Give a prediction for each row, even an empty one."
        )
    return [found[row.id] for row in rows]

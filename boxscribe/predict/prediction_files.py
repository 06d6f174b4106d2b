"""`score`: read another system's output, in whichever form it was saved, as one prediction for each table."""

import json
import logging
import os
import re
from collections.abc import Sequence

from boxscribe.errors import InputError
from boxscribe.messages import counted
from boxscribe.option_types import PathLike, takes
from boxscribe.options import ScoreOptions
from boxscribe.pipelines.tabular.json_reader import plain
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints, Record
from boxscribe.pipelines.tabular.text import Readable, TextFile, codec_name, given_file
from boxscribe.predict.e2e_outputs import read_e2e_outputs
from boxscribe.predict.plan_format import make_plan
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Example, Split
from boxscribe.storage.location import Location
from boxscribe.training.evaluation.external import FORM, ExternalPrediction, SystemOutput
from boxscribe.training.evaluation.report import Evaluation, scorable_split

_JSON_STRING = re.compile(r'\s*"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"\s*')
_PLAN_LINE = re.compile(r"\s*(\S+): .* \| \S+: ")
_COLUMNS = ("id", "prediction")
_log = logging.getLogger(__name__)

Predictions = Sequence[ExternalPrediction]


@takes(ScoreOptions)
def score(options: ScoreOptions) -> Evaluation:
    """Score any system's output, as `evaluate` scores a run's. It may also be a list, in order or with ids.

    Returns:
        The scores with their confidence intervals.

    Raises:
        InputError: The file can't be read, or doesn't hold one prediction for each table of the split.
    """
    dataset = Dataset.open(options.dataset)
    examples = list(dataset.examples(scorable_split(dataset, options.split)))
    output = read_output(options.predictions, dataset, options.split, examples, options.encoding, allow_subset=True)
    return output.evaluation()


def read_output(
    given: PathLike | Sequence[object],
    dataset: Dataset,
    split: Split,
    examples: Sequence[Example],
    encoding: str | None = None,
    allow_subset: bool = False,
    sample: Sequence[Example] = (),
) -> SystemOutput:
    """Read a file or a list as one prediction for each of the split's `examples`.

    With `allow_subset`, a file that is named for a subset, such as `unseen`, may have only that subset's predictions.
    One with ids may have only those of the `sample`.
    """
    source: Readable | str = "the list"
    encoding = codec_name(encoding)
    if isinstance(given, str | os.PathLike):
        source = given_file(given)
        entries: Predictions = []
        if dataset.manifest.settings.get("format") == "e2e":
            entries = read_e2e_outputs(source, encoding, examples)
        entries = entries or _read(source, encoding, {example.id for example in examples})
    else:
        entries = [_prediction(item, f"item {number}") for number, item in enumerate(given, start=1)]
    if allow_subset and isinstance(source, Location):
        examples = _named_subset(source, len(entries), examples)
    if sample and {str(entry.record.get("id")) for entry in entries} == {example.id for example in sample}:
        examples = sample
    if len(entries) == sum(len(example.rows) for example in examples) > len(examples):
        entries = _of_first_references(entries, dataset, split, source)
    arrange = _by_id if any("id" in entry.record for entry in entries) else _in_order
    arranged = arrange(entries, examples, source, f"the {split} split of {dataset.location}")
    return SystemOutput.of(arranged, examples, dataset, source if isinstance(source, Location) else Location("-"))


def _named_subset(file: Location, count: int, examples: Sequence[Example]) -> Sequence[Example]:
    words = re.findall(r"[a-z]+", file.name.lower())
    if 0 < len(named := [example for example in examples if example.row.subset in words]) == count < len(examples):
        _log.warning(f"{file} has only the {named[0].row.subset} subset's {count:,} predictions, so that is scored.")
        return named
    return examples


def _of_first_references(entries: Predictions, dataset: Dataset, split: Split, source: object) -> Predictions:
    """Of a prediction for each reference, keep the first of each table, under the table's id."""
    table_of = {row.id: row.table_id or row.id for row in dataset.rows(split)}
    by_table: dict[str, list[ExternalPrediction]] = {}
    for entry, in_order in zip(entries, table_of, strict=True):
        row_id = str(entry.record.get("id", in_order))
        by_table.setdefault(table_of.get(row_id, row_id), []).append(entry)
    if several := sum(len({str(one.record.get("prediction")) for one in own}) > 1 for own in by_table.values()):
        _log.warning(f"{source} has different predictions for {counted(several, 'table')}. Each one's first is scored.")
    return [ExternalPrediction(own[0].place, own[0].record | {"id": table_id}) for table_id, own in by_table.items()]


def _read(file: Readable, encoding: str | None, ids: set[str]) -> Predictions:
    records = open_records(file, Hints(_COLUMNS, ["plan", "sentence"], ids=ids, noun="item"), encoding)
    if isinstance(records, TextFile):
        return _from_lines(records)
    placed = [(row.place, _columns(row) if row.is_from_cells else plain(row.value)) for row in records()]
    match placed:
        case [(_, dict(by_id))] if not ids.isdisjoint(by_id):
            return [_prediction(value, f"{file}, '{row_id}'", id=row_id) for row_id, value in by_id.items()]
    return [_prediction(value, place) for place, value in placed]


def _columns(row: Record) -> dict[str, str]:
    """Take a row's id and prediction. The only column beside `id` may have any name."""
    cells = {name.lower(): cell for name, cell in row.value}
    if len(others := cells.keys() - {"id"}) == 1:
        cells["prediction"] = cells[others.pop()]
    elif "prediction" not in cells:
        raise InputError(f"{row.place}: in the header, name the column that is to be scored `prediction`.")
    return {name: cells[name] for name in _COLUMNS if name in cells}


def _prediction(value: object, place: str, **known: str) -> ExternalPrediction:
    """Take `sentence` for the prediction only beside `words`, as `describe --json` prints it. Else it is the target."""
    if not isinstance(value, dict):
        return ExternalPrediction(place, {"prediction": value, **known})
    described = {"prediction": value["sentence"]} if "sentence" in value and "words" in value else {}
    return ExternalPrediction(place, described | value | known)


def _from_lines(file: TextFile) -> Predictions:
    with file.open() as text:
        lines = {f"{file}, line {number}": line.removesuffix("\n") for number, line in enumerate(text, start=1)}
    filled = [line for line in lines.values() if line.strip()]
    if filled and all(map(_JSON_STRING.fullmatch, filled)):
        return [_prediction(json.loads(line.strip() or '""', strict=False), place) for place, line in lines.items()]
    if 2 * sum(bool(_PLAN_LINE.match(line)) for line in filled) > len(filled):
        plans = {place: [token for _, token in make_plan(line, place)] for place, line in lines.items()}
        return [ExternalPrediction(place, {"plan": plan}) for place, plan in plans.items()]
    # A tab in a few lines is a stray space.
    if 2 * len(tabbed := [place for place, line in lines.items() if "\t" in line.strip()]) > len(filled):
        raise InputError(
            f"{tabbed[0]} has columns, and line 1 has neither an id of this split nor a header. "
            "Name the columns `id` and `prediction`, or check --split."
        )
    return [_prediction(line, place) for place, line in lines.items()]


def _in_order(entries: Predictions, rows: Sequence[Example], source: object, split: str) -> Predictions:
    if len(entries) < len(rows) or not all(map(_is_blank, entries[len(rows) :])):
        opening = entries and entries[0].record.get("prediction")
        first = f", of which the first is {opening[:30]!r}" if isinstance(opening, str) else ""
        unit = "table" if rows[0].row.table_id else "row"
        raise InputError(
            f"{source} has {counted(len(entries), 'prediction')}{first}, but {split} has {len(rows):,} {unit}s. "
            f"Give one line for each {unit}, in order, or JSON Lines with ids, and check --split."
        )
    return entries[: len(rows)]


def _is_blank(entry: ExternalPrediction) -> bool:
    return not any(str(value).strip() for value in entry.record.values() if value)


def _by_id(entries: Predictions, rows: Sequence[Example], source: object, split: str) -> Predictions:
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

"""Outputs in the form that the E2E challenge published: the columns `MR` and `output`, or `prediction`."""

import re
from collections.abc import Sequence

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.e2e import parse_meaning
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints, Pairs
from boxscribe.pipelines.tabular.text import Readable, TextFile
from boxscribe.schemas.rows import Example, Field
from boxscribe.training.evaluation.external import ExternalPrediction

_HINTS = Hints(["mr"], ["output", "prediction"], many=True)
_IN_SINGLE_QUOTES = re.compile(r"'(.*)'", re.DOTALL)
_NAMES_MR = re.compile(r"\bMR\b", re.IGNORECASE)
_HEADER_CHARACTERS = 1000


def read_e2e_outputs(file: Readable, encoding: str | None, examples: Sequence[Example]) -> list[ExternalPrediction]:
    """Give each output the id of its meaning representation's table. A file in another form has no such outputs."""
    records = open_records(file, _HINTS, encoding, lambda text: not _NAMES_MR.search(text.read(_HEADER_CHARACTERS)))
    ids = {_slots(example.row.fields): example.id for example in examples}
    outputs = []
    for row in () if isinstance(records, TextFile) else records():
        cells = {name.lower(): str(cell) for name, cell in row.value} if isinstance(row.value, Pairs) else {}
        meaning, output = cells.get("mr"), cells.get("prediction", cells.get("output"))
        if meaning is None or output is None:
            return []
        if _IN_SINGLE_QUOTES.fullmatch(meaning):
            meaning, output = (_IN_SINGLE_QUOTES.sub(r"\1", cell) for cell in (meaning, output))
        if not (table_id := ids.get(_slots(parse_meaning(meaning, row.place)))):
            raise InputError(f"{row.place}: no table of this split has the MR '{meaning[:200]}'. Check --split.")
        outputs.append(ExternalPrediction(row.place, {"id": table_id, "prediction": output}))
    given = {one.record["id"] for one in outputs}
    if outputs and (missing := [example for example in examples if example.id not in given]):
        slots = ", ".join(f"{field.key}[{field.value}]" for field in missing[0].row.fields)
        raise InputError(
            f"{file} lacks {len(missing):,} of the {len(examples):,} MRs of this split, such as {slots}. "
            "Give an output for each, even an empty one."
        )
    return outputs


def _slots(fields: Sequence[Field]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted((field.key, " ".join(field.value.split())) for field in fields))

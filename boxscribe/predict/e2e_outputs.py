"""Outputs in the form that the E2E challenge published: the columns `MR` and `output`."""

import re
from collections.abc import Sequence

from boxscribe.errors import InputError
from boxscribe.pipelines.imports.e2e import parse_meaning
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints, Pairs
from boxscribe.pipelines.tabular.text import Readable, TextFile
from boxscribe.schemas.rows import Example, Field
from boxscribe.training.evaluation.external import ExternalPrediction

_COLUMNS = ("mr", "output")
_IN_SINGLE_QUOTES = re.compile(r"'(.*)'", re.DOTALL)
_NAMES_MR = re.compile(r"\bMR\b", re.IGNORECASE)
_HEADER_CHARACTERS = 1000


def read_e2e_outputs(file: Readable, encoding: str | None, examples: Sequence[Example]) -> list[ExternalPrediction]:
    """Give each output the id of its meaning representation's table. A file in another form has no such outputs."""
    records = open_records(
        file, Hints(_COLUMNS, many=True), encoding, lambda text: not _NAMES_MR.search(text.read(_HEADER_CHARACTERS))
    )
    ids = {_slots(example.row.fields): example.id for example in examples}
    outputs = []
    for row in () if isinstance(records, TextFile) else records():
        cells = {name.lower(): str(cell) for name, cell in row.value} if isinstance(row.value, Pairs) else {}
        if not cells.keys() >= set(_COLUMNS):
            return []
        meaning, output = cells["mr"], cells["output"]
        if _IN_SINGLE_QUOTES.fullmatch(meaning):
            meaning, output = (_IN_SINGLE_QUOTES.sub(r"\1", cell) for cell in (meaning, output))
        if (slots := _slots(parse_meaning(meaning, row.place))) not in ids:
            raise InputError(f"{row.place}: no table of this split has the MR '{meaning[:200]}'. Check --split.")
        outputs.append(ExternalPrediction(row.place, {"id": ids[slots], "prediction": output}))
    return outputs


def _slots(fields: Sequence[Field]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted((field.key, " ".join(field.value.split())) for field in fields))

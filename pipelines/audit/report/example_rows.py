"""The rows that a report holds: each finding's examples, their twins, and an even sample of the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import LCSseq

from boxscribe.pipelines.audit import drift
from boxscribe.pipelines.audit.minhash import SIMILAR, closest
from boxscribe.pipelines.audit.near_duplicates import COMPARED
from boxscribe.pipelines.audit.scan import Examination
from boxscribe.pipelines.checks.base import EXAMPLES
from boxscribe.pipelines.checks.batch import Integers, RowBatch
from boxscribe.pipelines.checks.rules import structure as shapes
from boxscribe.pipelines.checks.rules import text as texts
from boxscribe.pipelines.checks.tolerant_reader import Reading
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import ROW_SCHEMA

EVEN_ROWS = 200
MOST_FIELDS, MOST_FIELD_TOKENS, MOST_SENTENCE_TOKENS, MOST_CHARACTERS = 80, 60, 1000, 200

_OF_FIELDS = (shapes.malformed_field, texts.markup_in_table, texts.broken_encoding, texts.junk_field_name)


@dataclass(frozen=True)
class ShownField:
    key: str
    entity: str
    tokens: Sequence[str]
    findings: Sequence[str]


@dataclass(frozen=True)
class ShownRow:
    """A row, cut to a bounded size. A link holds a field's index in `fields`, a token's index, and a position."""

    number: int
    id: str
    split: str
    title: str
    infobox: str
    sentence: str
    tokens: Sequence[str]
    fields: Sequence[ShownField]
    omitted_fields: int
    links: Sequence[tuple[int, int, int | None]]
    coverage: str
    findings: Sequence[str]
    twin: int | None


@dataclass(frozen=True)
class Sample:
    rows: Mapping[int, ShownRow]
    examples: Mapping[str, Sequence[int]]
    """For each finding about rows, the numbers of its examples."""


def sample(examination: Examination) -> Sample:
    found = examination.found
    hits = {name: rows for name, rows in found.rows.items() if len(rows)}
    for finding in examination.audit.findings:
        if finding.name in (drift.rows_added.name, drift.rows_changed.name, drift.rows_moved.name):
            hits[finding.name] = np.flatnonzero(pc.is_in(found.ids, pa.array(finding.examples)))
    examples = {name: rows[:EXAMPLES].tolist() for name, rows in hits.items()}

    twins = {}
    for name, contents in COMPARED.items():
        for row in examples.get(name, ()):
            similarity, twin = max(closest(found.keys, row, content) for content in contents)
            if similarity >= SIMILAR:
                twins[row] = twin

    even = np.linspace(0, len(found.ids), min(EVEN_ROWS, len(found.ids)), endpoint=False).astype(np.int64).tolist()
    numbers = np.array(sorted({*even, *twins.values(), *(row for rows in examples.values() for row in rows)}), np.int64)
    findings = defaultdict(list)
    for name, rows in hits.items():
        for number in np.intersect1d(numbers, rows).tolist():
            findings[number].append(name)
    shown = {
        number: _shown(number, split, record, findings[number], twins.get(number))
        for number, split, record in _read(examination.dataset, numbers)
    }
    return Sample(shown, examples)


def _read(dataset: Dataset, numbers: Integers) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Rows are numbered as the scan numbered them, so what it couldn't read is passed over here too."""
    reading, first_row = Reading(dataset), 0
    for shard in dataset.shards():
        for batch in reading.batches(shard, ROW_SCHEMA):
            here = numbers[(numbers >= first_row) & (numbers < first_row + len(batch))]
            for number, record in zip(here.tolist(), batch.take(here - first_row).to_pylist(), strict=True):
                yield number, shard.split or "", record
            first_row += len(batch)


def _shown(number: int, split: str, record: dict[str, Any], findings: list[str], twin: int | None) -> ShownRow:
    """Examples are often the broken rows, so any part may be null or point nowhere."""
    fields = [field or {} for field in record["fields"] or ()]
    steps = [step for step in record["plan"] or () if step and step["token"] is not None][:MOST_SENTENCE_TOKENS]
    positions = _positions(steps, fields, record["sentence_tokens"] or ())
    mentioned = {step["field"] for step in steps}
    faults = _faults(fields, findings)
    kept = sorted(sorted(range(len(fields)), key=lambda at: (not faults[at], at not in mentioned))[:MOST_FIELDS])
    return ShownRow(
        number=number,
        id=_cut(record["id"]),
        split=split,
        title=_cut(record["title"]),
        infobox=_cut(record["infobox"]),
        sentence=_cut(record["sentence"], 3 * MOST_CHARACTERS),
        tokens=_cut_tokens(record["sentence_tokens"], MOST_SENTENCE_TOKENS),
        fields=[
            ShownField(
                _cut(fields[index].get("key")),
                _cut(fields[index].get("entity")),
                _cut_tokens(fields[index].get("tokens"), MOST_FIELD_TOKENS),
                faults[index],
            )
            for index in kept
        ],
        omitted_fields=len(fields) - len(kept),
        links=[
            (kept.index(step["field"]), step["token"], position)
            for step, position in zip(steps, positions, strict=True)
            if step["field"] in kept
        ],
        coverage="unknown" if record["coverage"] is None else f"{record['coverage']:.0%}",
        findings=findings,
        twin=twin,
    )


def _positions(steps: list[dict[str, Any]], fields: list[dict[str, Any]], sentence: Sequence[str]) -> list[int | None]:
    """A plan that came without positions is laid along the sentence by their longest common subsequence."""
    positions = [step["position"] for step in steps]
    if all(position is None for position in positions):
        table = {(f, t): token for f, field in enumerate(fields) for t, token in enumerate(field.get("tokens") or ())}
        planned = [table.get((step["field"], step["token"])) for step in steps]
        for run in LCSseq.editops(planned, sentence).as_matching_blocks():
            positions[run.a : run.a + run.size] = range(run.b, run.b + run.size)
    return positions


def _faults(fields: Sequence[dict[str, Any]], findings: Sequence[str]) -> list[list[str]]:
    """For each field, the row's findings that it would cause if it stood alone."""
    faults: list[list[str]] = [[] for _ in fields]
    for check in _OF_FIELDS:
        if fields and check.name in findings:
            alone = pa.RecordBatch.from_pylist([{"fields": [field]} for field in fields], ROW_SCHEMA)
            for index in np.flatnonzero(check.measure(RowBatch(alone, pack=None))):
                faults[index].append(check.name)
    return faults


def _cut(text: str | None, most: int = MOST_CHARACTERS) -> str:
    return text[:most] + "…" * (len(text) > most) if text else ""


def _cut_tokens(tokens: Sequence[str | None] | None, most: int) -> list[str]:
    return [_cut(token) for token in tokens[:most]] + ["…"] * (len(tokens) > most) if tokens else []

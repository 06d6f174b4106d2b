"""The rows that a report holds: each finding's examples, their duplicates, and an evenly spaced sample."""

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
from boxscribe.pipelines.audit.scan import AuditScan
from boxscribe.pipelines.checks.base import MAX_EXAMPLES
from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.rules import structure, text
from boxscribe.pipelines.checks.tolerant_reader import TolerantReader
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.ragged import Integers
from boxscribe.schemas.rows import ROW_SCHEMA

EVEN_ROWS = 200
MAX_FIELDS, MAX_FIELD_TOKENS, MAX_SENTENCE_TOKENS, MAX_CHARACTERS = 80, 60, 1000, 200

_FIELD_CHECKS = (structure.malformed_field, text.markup_in_table, text.broken_encoding, text.junk_field_name)


@dataclass(frozen=True)
class ShownField:
    key: str
    entity: str
    tokens: Sequence[str]
    findings: Sequence[str]


@dataclass(frozen=True)
class ShownRow:
    """A row, truncated for display. A link holds a field's index in `fields`, a token's index, and a position."""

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


def sample(scanned: AuditScan) -> Sample:
    found = scanned.found
    hits = {name: rows for name, rows in found.rows.items() if len(rows)}
    for finding in scanned.audit.findings:
        if finding.name in (drift.rows_added.name, drift.rows_changed.name, drift.rows_moved.name):
            hits[finding.name] = np.flatnonzero(pc.is_in(found.ids, pa.array(finding.examples)))
    examples = {name: rows[:MAX_EXAMPLES].tolist() for name, rows in hits.items()}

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
        for number, split, record in _read(found.dataset, numbers)
    }
    return Sample(shown, examples)


def _read(dataset: Dataset, numbers: Integers) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Read the rows with these numbers. As in the scan that numbered them, unreadable rows are skipped."""
    for batch in TolerantReader(dataset).row_batches():
        here = numbers[(numbers >= batch.first_row) & (numbers < batch.first_row + len(batch.rows))]
        for number, record in zip(here.tolist(), batch.rows.take(here - batch.first_row).to_pylist(), strict=True):
            yield number, batch.split, record


def _shown(number: int, split: str, record: dict[str, Any], findings: list[str], twin: int | None) -> ShownRow:
    """Prepare a row for display. Examples are often broken rows, so any part may be null or point nowhere."""
    fields = [field or {} for field in record["fields"] or ()]
    steps = [step for step in record["plan"] or () if step and step["token"] is not None][:MAX_SENTENCE_TOKENS]
    positions = _positions(steps, fields, record["sentence_tokens"] or ())
    mentioned = {step["field"] for step in steps}
    defects = _field_findings(fields, findings)
    kept = sorted(sorted(range(len(fields)), key=lambda at: (not defects[at], at not in mentioned))[:MAX_FIELDS])
    return ShownRow(
        number=number,
        id=_truncate(record["id"]),
        split=split,
        title=_truncate(record["title"]),
        infobox=_truncate(record["infobox"]),
        sentence=_truncate(record["sentence"], 3 * MAX_CHARACTERS),
        tokens=_truncate_tokens(record["sentence_tokens"], MAX_SENTENCE_TOKENS),
        fields=[
            ShownField(
                _truncate(fields[index].get("key")),
                _truncate(fields[index].get("entity")),
                _truncate_tokens(fields[index].get("tokens"), MAX_FIELD_TOKENS),
                defects[index],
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
    """Return each step's position. A plan without any is aligned to the sentence by longest common subsequence."""
    positions = [step["position"] for step in steps]
    if all(position is None for position in positions):
        table = {(f, t): token for f, field in enumerate(fields) for t, token in enumerate(field.get("tokens") or ())}
        planned = [table.get((step["field"], step["token"])) for step in steps]
        for run in LCSseq.editops(planned, sentence).as_matching_blocks():
            positions[run.a : run.a + run.size] = range(run.b, run.b + run.size)
    return positions


def _field_findings(fields: Sequence[dict[str, Any]], findings: Sequence[str]) -> list[list[str]]:
    """List for each field those of the row's findings that it causes by itself."""
    defects: list[list[str]] = [[] for _ in fields]
    for check in _FIELD_CHECKS:
        if fields and check.name in findings:
            alone = pa.RecordBatch.from_pylist([{"fields": [field]} for field in fields], ROW_SCHEMA)
            for index in np.flatnonzero(check.find(RowBatch(alone, pack=None))):
                defects[index].append(check.name)
    return defects


def _truncate(value: str | None, limit: int = MAX_CHARACTERS) -> str:
    return value[:limit] + "…" * (len(value) > limit) if value else ""


def _truncate_tokens(tokens: Sequence[str | None] | None, limit: int) -> list[str]:
    return [_truncate(token) for token in tokens[:limit]] + ["…"] * (len(tokens) > limit) if tokens else []

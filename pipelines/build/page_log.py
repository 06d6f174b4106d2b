"""A unit's ledger: one line for each page read, in dump order, with what became of it.

Counts, rejects and the search for repeated pages all come from ledgers, so none of them has to touch a row.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.pipelines.dumps.page import Page
from boxscribe.pipelines.extract.results import Outcome
from boxscribe.schemas.manifest import TemplateCounts
from boxscribe.schemas.rows import REJECT_SCHEMA, ROW_SCHEMA

ROW, REJECT, SKIP = "row", "reject", "skip"
SUPERSEDED = "superseded"
"""The reason for skipping a page that stands in the input again, at a revision that counts instead."""

_TEMPLATE_FATES = tuple(TemplateCounts.model_fields)
LEDGER_SCHEMA = pa.schema(
    [
        *REJECT_SCHEMA,
        ROW_SCHEMA.field("revision_id"),
        ROW_SCHEMA.field("revised"),
        ("fate", pa.string()),
        *((fate, pa.list_(pa.string())) for fate in _TEMPLATE_FATES),
    ]
)


def ledger_of(outcomes: Sequence[tuple[Page, Outcome]]) -> pa.Table:
    return pa.Table.from_pylist([_line(page, outcome) for page, outcome in outcomes], LEDGER_SCHEMA)


def _line(page: Page, outcome: Outcome) -> dict[str, Any]:
    line: dict[str, Any] = {"page_id": page.page_id, "revision_id": page.revision_id, "revised": page.revised}
    line |= {fate: sorted(names) for fate, names in vars(outcome.templates).items() if names}
    if outcome.reject:
        return line | vars(outcome.reject) | {"fate": REJECT}
    return line | {"fate": ROW if outcome.example else SKIP, "reason": outcome.skipped}


def with_fate(ledger: pa.Table, fate: str) -> pa.Table:
    return ledger.filter(pc.equal(ledger["fate"], fate))


@dataclass
class Tally:
    """What became of the pages that gave no row, and of all pages' templates."""

    pages: int = 0
    rejects: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    templates: dict[str, Counter[str]] = field(default_factory=lambda: {fate: Counter() for fate in _TEMPLATE_FATES})

    def count(self, standing: pa.Table, superseded: int) -> None:
        self.pages += len(standing) + superseded
        self.rejects.update(with_fate(standing, REJECT)["reason"].to_pylist())
        self.skipped.update(with_fate(standing, SKIP)["reason"].to_pylist())
        self.skipped += Counter({SUPERSEDED: superseded})
        for fate, names in self.templates.items():
            names.update(pc.list_flatten(standing[fate]).to_pylist())

    def add(self, other: "Tally") -> None:
        self.pages += other.pages
        self.rejects += other.rejects
        self.skipped += other.skipped
        for fate, names in self.templates.items():
            names.update(other.templates[fate])

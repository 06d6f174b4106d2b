"""Which of the pages that were read count: all of them, or those up to `--limit`, unless damage forbids a dataset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from boxscribe.pipelines.build.page_log import ROW
from boxscribe.pipelines.build.workspace import Receipt, UnitDamage, Workspace
from boxscribe.pipelines.writer.shards import read_tables


@dataclass(frozen=True)
class Extent:
    """The first `pages` pages of a unit, which gave `rows` rows."""

    unit: int
    pages: int
    rows: int

    def ledger(self, workspace: Workspace, columns: Sequence[str] | None = None) -> Iterator[tuple[int, pa.Table]]:
        """These pages' lines in pieces, each with the position of its first."""
        position = 0
        for lines in read_tables(workspace.ledger(self.unit), columns):
            if position < self.pages:
                yield position, lines[: self.pages - position]
            position += len(lines)


@dataclass(frozen=True)
class Scope:
    """The pages that make the dataset, in dump order, and the damage among them."""

    extents: Sequence[Extent]
    damage: Sequence[UnitDamage]

    @classmethod
    def of(cls, workspace: Workspace, receipts: Iterable[Receipt], limit: int | None) -> "Scope":
        """The same whichever units beyond the limit happen to be finished."""
        ordered = sorted(receipts, key=lambda receipt: receipt.unit)
        last = find_limit(workspace, ordered, limit) if limit else None
        extents: list[Extent] = []
        damage: list[UnitDamage] = []
        for receipt in ordered:
            if last and last.unit == receipt.unit:
                return cls([*extents, last], damage + [found for found in receipt.damage if found.pages < last.pages])
            extents.append(Extent(receipt.unit, receipt.pages, receipt.rows))
            damage += receipt.damage
        return cls(extents, damage)

    @property
    def pages(self) -> int:
        return sum(extent.pages for extent in self.extents)

    def obstacle(self, allow_damaged: bool) -> UnitDamage | None:
        """The first damage that rules out a dataset."""
        return next((found for found in self.damage if found.fatal or not allow_damaged), None)


def find_limit(workspace: Workspace, receipts: Sequence[Receipt], limit: int) -> Extent | None:
    """The unit, up to the page, at which `limit` different pages have given a row.

    While earlier units are unfinished, the true end can only be earlier than this.
    """
    if sum(receipt.rows for receipt in receipts) < limit:
        return None
    with_row: set[int] = set()
    for receipt in receipts:
        pages = rows = 0
        for lines in read_tables(workspace.ledger(receipt.unit), ["page_id", "fate"]):
            for page_id, fate in zip(lines["page_id"].to_pylist(), lines["fate"].to_pylist(), strict=True):
                pages += 1
                if fate == ROW:
                    rows += 1
                    with_row.add(page_id)
                    if len(with_row) == limit:
                        return Extent(receipt.unit, pages, rows)
    return None

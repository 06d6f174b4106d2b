"""The folder in which workers leave their results, for each other and for a build that resumes.

    rows/00007.parquet       unit 7's rows
    ledgers/00007.parquet    a line for each of its pages
    receipts/00007.json      written after those two: the unit is finished
    stops/00007              no unit after 7 is needed
    superseded/00002.parquet the pages of bucket 2 that stand elsewhere at a newer revision
    shelf/                   the same for the first phase, with excerpts and template pages in place of rows

Each file is written once and whole, and writing it again gives the same content. That is all an object store
promises, and it lets a runner repeat any step.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from boxscribe.pipelines.dumps.reader import Unit
from boxscribe.schemas.base import StrictModel, VersionedJson, fingerprint
from boxscribe.schemas.manifest import Damage
from boxscribe.storage.location import Location, is_partial

WORK = ".work"


class UnitDamage(StrictModel):
    """Damage that a unit met after `pages` pages. With `fatal` damage there is no dataset, whatever is allowed."""

    pages: int
    damage: Damage
    fatal: bool


class Receipt(VersionedJson):
    unit: int
    pages: int
    rows: int
    damage: list[UnitDamage]
    seconds: float = 0
    """CPU time, of which `template_seconds` was for the sake of template pages."""
    template_seconds: float = 0


@dataclass(frozen=True)
class Workspace:
    folder: Location

    @classmethod
    def of(cls, out: Location, units: Sequence[Unit]) -> "Workspace":
        """Results are known by their unit's number, so each way of cutting the input gets its own folder."""
        return cls(out / WORK / fingerprint([(unit.start, unit.stop) for unit in units])[:12])

    def rows(self, unit: int) -> Location:
        return self.folder / f"rows/{unit:05d}.parquet"

    def ledger(self, unit: int) -> Location:
        return self.folder / f"ledgers/{unit:05d}.parquet"

    def receipt(self, unit: int) -> Location:
        return self.folder / f"receipts/{unit:05d}.json"

    def superseded(self, bucket: int) -> Location:
        return self.folder / f"superseded/{bucket:05d}.parquet"

    def is_finished(self, unit: int) -> bool:
        return all(file.is_file() for file in (self.receipt(unit), self.rows(unit), self.ledger(unit)))

    def finished_units(self) -> list[int]:
        return self._numbers("receipts")

    def receipts(self) -> list[Receipt]:
        return [Receipt.read(self.receipt(unit)) for unit in self.finished_units()]

    def stop_after(self, unit: int) -> None:
        (self.folder / f"stops/{unit:05d}").write_bytes(b"")

    def is_needed(self, unit: int) -> bool:
        return all(unit <= last for last in self._numbers("stops"))

    def forget_stops(self) -> None:
        (self.folder / "stops").remove()

    def _numbers(self, kind: str) -> list[int]:
        return sorted(int(name.partition(".")[0]) for name in (self.folder / kind).files() if not is_partial(name))

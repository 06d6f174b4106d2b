"""A pass over the training rows, on all cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from boxscribe.progress import Progress
from boxscribe.schemas.rows import Row, rows_from_arrow
from boxscribe.training.data.parallel import available_processes, map_in_processes
from boxscribe.training.data.row_ranges import RowRange

Result = TypeVar("Result")

_FEWEST_PARALLEL = 4
"""Fewer ranges than this aren't worth starting processes for."""


@dataclass(frozen=True)
class StoredRows:
    """Rows that are read as they are needed, a range at a time. `label` names the pass in the log."""

    ranges: Sequence[RowRange]
    label: str

    def __iter__(self) -> Iterator[Row]:
        return (row for rows in self.ranges for piece in rows.read(rows.rows) for row in rows_from_arrow(piece))

    def map(self, function: Callable[[Sequence[Row]], Result]) -> Iterator[Result]:
        """Yield the function's result for the rows of each range, in order."""
        tables = (pa.Table.from_batches(rows.read(rows.rows)) for rows in self.ranges)
        processes = min(available_processes(), len(self.ranges)) if len(self.ranges) > _FEWEST_PARALLEL else 0
        results = map_in_processes(lambda table: function(rows_from_arrow(table)), tables, processes)
        with Progress(self.label, sum(map(len, self.ranges))) as progress:
            for rows, result in zip(self.ranges, results, strict=True):
                progress.advance(len(rows))
                yield result


def map_chunks(function: Callable[[Iterable[Row]], Result], rows: Iterable[Row]) -> Iterator[Result]:
    """Apply a function to stored rows a chunk at a time, and to any others all at once."""
    return rows.map(function) if isinstance(rows, StoredRows) else iter([function(rows)])

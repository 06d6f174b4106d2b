"""Batches streamed from Parquet shards, in bounded memory. The global batches depend only on the seed and the epoch.

An epoch lays the row groups end to end in a random order, and splits that sequence into a few *lanes*, however many
workers there are. Each lane fills its own *slots* of every batch, and is shuffled and bucketed a window at a time. All
lanes take their buckets in one order, so a batch's rows are of similar length. A worker has a range of the slots, and
reads only the lanes that fill them:

    slots    0 1 2 3 4 5 6 7 8 9 10 11
    lanes    0 0 0 1 1 1 2 2 2 3  3  3
    workers  0 0 0 0 1 1 1 1 2 2  2  2

Rows that fit one window need no lanes: every worker holds them all.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from boxscribe.schemas.rows import Row, rows_from_arrow
from boxscribe.training.data.bucketing import Indices, bucketed
from boxscribe.training.data.codec import Codec
from boxscribe.training.data.parallel import map_in_processes, read_ahead
from boxscribe.training.data.row_ranges import SERIAL, RowRange, interleaved, read_range, shuffled, windows

Picks = tuple[pa.Table, Indices]
"""Some rows of a window."""

_WINDOW_ROWS = 8192
"""The size of the shuffle buffer, over all lanes."""
_MAX_LANES = 8
"""A worker holds a row group of each of its lanes, so more lanes would cost a lone worker more memory."""
_FEWEST_WINDOW_STEPS = 32
"""A window of fewer batches couldn't be bucketed well, so very large batches get a larger one."""
CACHED_ROWS = 10_000
"""A worker keeps so many encoded rows from one epoch to the next."""


@dataclass(frozen=True)
class Worker:
    rank: int = 0
    world_size: int = 1

    def part(self, count: int) -> range:
        return _part(count, self.rank, self.world_size)


@dataclass(frozen=True)
class LocalBatch:
    """A worker's part of a global batch.

    A worker for which no row is left must still join the all-reduce. It gets another's row, with weight 0.
    """

    batch: Any
    """What the codec has collated."""
    weight: int = 1
    earlier: Sequence[Any] = ()
    """The micro-batches before `batch`, where gradients are accumulated."""

    def map(self, move: Callable[[Tensor], Tensor]) -> "LocalBatch":
        return LocalBatch(self.batch.map(move), self.weight, [part.map(move) for part in self.earlier])

    def pin_memory(self) -> "LocalBatch":
        """PyTorch's loader calls this, on a thread of its own."""
        return self.map(Tensor.pin_memory)


class TrainingStream:
    """The training batches of any epoch, for any number of workers."""

    def __init__(
        self,
        shards: Sequence[RowRange],
        codec: Codec[Any, Any],
        batch_size: int,
        seed: int,
        rewrite: Callable[[Row], Row] | None = None,
    ) -> None:
        self._rewrite = rewrite
        self._shards = shards
        self._codec = codec
        self._batch_size = batch_size
        self._seed = seed
        self._rows = sum(map(len, shards))
        self._steps = math.ceil(self._rows / batch_size)
        self._window_steps = _window_steps(batch_size)
        self._windows = math.ceil(self._steps / self._window_steps)
        self._cache: dict[int, Any] = {}

    def epoch(
        self, epoch: int, worker: Worker, skip: int = 0, passes: int = 1, processes: int = 0
    ) -> Iterator[LocalBatch]:
        """Yield the worker's local batch for each step of the epoch, but for the first `skip`.

        With `processes`, a thread reads the rows, and so many processes encode them. Rows that fit the cache need none.
        """
        steps = self._from_one_window if self._windows == 1 else self._from_lanes
        tables = map(self._take, steps(epoch, worker, skip))
        if not processes or self._rows <= CACHED_ROWS:
            return map(partial(self._local_batch, self._encode_cached, passes), tables)
        load, ahead = partial(self._local_batch, self._encode, passes), read_ahead(tables, self._window_steps)
        return map_in_processes(load, ahead, processes, pin_memory=torch.cuda.is_available())

    def _take(self, picks: Sequence[Picks]) -> tuple[pa.Table, int]:
        """A local batch's rows, and its weight."""
        if tables := [window.take(indices) for window, indices in picks if len(indices)]:
            return pa.concat_tables(tables), 1
        return pa.Table.from_batches(read_range(self._shards, 0, 1)), 0

    def _local_batch(
        self, encode: Callable[[pa.Table], list[Any]], passes: int, taken: tuple[pa.Table, int]
    ) -> LocalBatch:
        table, weight = taken
        rows = encode(table)
        *earlier, last = (self._codec.collate(rows[first::passes]) for first in range(min(passes, len(rows))))
        return LocalBatch(last, weight, earlier)

    def _from_one_window(self, epoch: int, worker: Worker, skip: int) -> Iterator[list[Picks]]:
        random = np.random.default_rng([self._seed, epoch])
        batches = _batches(interleaved(self._shards, random), self._batch_size, random)
        for window, indices in itertools.islice(batches, skip, None):
            yield [(window, indices[worker.rank :: worker.world_size])]

    def _from_lanes(self, epoch: int, worker: Worker, skip: int) -> Iterator[list[Picks]]:
        groups = shuffled(self._shards, np.random.default_rng([self._seed, epoch]))
        count, mine = min(self._windows, _MAX_LANES, self._batch_size), worker.part(self._batch_size)
        lanes = []
        for number in range(count):
            slots = _part(self._batch_size, number, count)
            if taken := [position for position, slot in enumerate(slots) if slot in mine]:
                lanes.append((self._lane(groups, epoch, slots, skip), slice(taken[0], taken[-1] + 1)))
        for _ in range(skip, self._steps):
            yield [(picks[0], picks[1][positions]) for lane, positions in lanes if (picks := next(lane))]

    def _lane(self, groups: Sequence[RowRange], epoch: int, slots: range, skip: int) -> Iterator[Picks | None]:
        """Yield a lane's rows of each step from `skip` on, or None where the one short batch ends before its slots."""
        whole_batches, left = divmod(self._rows, self._batch_size)
        start, stop = (whole_batches * slot + min(left, slot) for slot in (slots.start, slots.stop))
        steps, size = self._window_steps, self._window_steps * len(slots)
        passed, skip = divmod(skip, steps)
        tables = windows(read_range(groups, start + passed * size, stop), size)
        for number in range(passed, self._windows):
            # NumPy takes a seed's trailing zeros for absent.
            shared, own = (np.random.default_rng([self._seed, epoch, 1 + number, key]) for key in (0, slots.stop))
            window = next(tables, None)
            buckets = bucketed(window, len(slots), own) if window else []
            for index in shared.permutation(min(steps, self._steps - number * steps))[skip:]:
                yield (window, buckets[index]) if index < len(buckets) else None
            skip = 0

    def _encode_cached(self, rows: pa.Table) -> list[Any]:
        serials = rows[SERIAL].to_pylist()
        new = {serial: index for index, serial in enumerate(serials) if serial not in self._cache}
        fresh = dict(zip(new, self._encode(rows.take(list(new.values()))) if new else [], strict=True))
        if len(self._cache) < CACHED_ROWS:
            self._cache.update(fresh)
        return [fresh[serial] if serial in fresh else self._cache[serial] for serial in serials]

    def _encode(self, rows: pa.Table) -> list[Any]:
        if self._rewrite:
            return self._codec.encode(list(map(self._rewrite, _rows(rows))))
        return self._codec.encode_arrow(rows.drop_columns(SERIAL))


def validation_batches(shards: Sequence[RowRange], batch_size: int, worker: Worker) -> Iterator[list[Row]]:
    """This worker's batches. Over all workers, every row comes exactly once."""
    count = sum(map(len, shards))
    # Dealing out one window's batches gives the same scores, to the last digit, with any number of workers.
    reader, taker = (Worker(), worker) if count <= _WINDOW_ROWS else (worker, Worker())
    mine = reader.part(count)
    batches = _batches(read_range(shards, mine.start, mine.stop), batch_size, np.random.default_rng(0))
    for window, indices in itertools.islice(batches, taker.rank, None, taker.world_size):
        yield _rows(window.take(indices))


def first_rows(shards: Sequence[RowRange], count: int) -> list[Row]:
    return [row for piece in read_range(shards, 0, min(count, sum(map(len, shards)))) for row in _rows(piece)]


def _batches(pieces: Iterable[pa.RecordBatch], batch_size: int, random: np.random.Generator) -> Iterator[Picks]:
    for window in windows(pieces, _window_steps(batch_size) * batch_size):
        buckets = bucketed(window, batch_size, random)
        for index in random.permutation(len(buckets)):
            yield window, buckets[index]


def _window_steps(batch_size: int) -> int:
    return max(math.ceil(_WINDOW_ROWS / batch_size), _FEWEST_WINDOW_STEPS)


def _part(count: int, number: int, parts: int) -> range:
    """Part `number` of `range(count)`, split as evenly as can be. The first part is never empty."""
    return range(math.ceil(count * number / parts), math.ceil(count * (number + 1) / parts))


def _rows(table: pa.Table | pa.RecordBatch) -> list[Row]:
    return rows_from_arrow(table.drop_columns(SERIAL))

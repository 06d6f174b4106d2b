"""Batches streamed from Parquet shards, in bounded memory. The global batches depend only on the seed and the epoch.

An epoch lays the row groups end to end in a random order, and cuts that sequence into a few *lanes*, however many
workers there are. Each lane fills its own *slots* of every batch, and is shuffled and bucketed a window at a time. All
lanes take their buckets in one order, so a batch's rows are of like length. A worker has a run of the slots, and reads
only the lanes that fill them:

    slots    0 1 2 3 4 5 6 7 8 9 10 11
    lanes    0 0 0 1 1 1 2 2 2 3  3  3
    workers  0 0 0 0 1 1 1 1 2 2  2  2

Rows that fit one window need no lanes: every worker holds them all.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from boxscribe.schemas.rows import Row, rows_from_arrow
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.bucketing import Indices, bucketed
from boxscribe.training.data.encoding import EncodedRow, Numbering
from boxscribe.training.data.row_ranges import SERIAL, RowRange, interleaved, shuffled, stretch, windows

Picks = tuple[pa.Table, Indices]
"""Some rows of a window."""

_WINDOW_ROWS = 8192
"""Of all lanes together."""
_MAX_LANES = 8
"""A worker holds a row group of each of its lanes, so more lanes would cost a lone worker more memory."""
_CACHED_EXAMPLES = 10_000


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

    batch: Batch
    weight: int = 1
    earlier: Sequence[Batch] = ()
    """Where gradients are accumulated, the passes before `batch`."""


class TrainingStream:
    def __init__(self, shards: Sequence[RowRange], numbering: Numbering, batch_size: int, seed: int) -> None:
        self._shards = shards
        self._numbering = numbering
        self._batch_size = batch_size
        self._seed = seed
        self._rows = sum(map(len, shards))
        self._steps = math.ceil(self._rows / batch_size)
        self._window_steps = math.ceil(_WINDOW_ROWS / batch_size)
        self._windows = math.ceil(self._steps / self._window_steps)
        self._cache: dict[int, EncodedRow] = {}

    def epoch(self, epoch: int, worker: Worker, skip: int = 0, passes: int = 1) -> Iterator[LocalBatch]:
        """One share for each step of the epoch, but for the first `skip`."""
        steps = self._held if self._windows == 1 else self._streamed
        for picks in steps(epoch, worker, skip):
            examples = [example for window, indices in picks for example in self._examples(window, indices)]
            if not examples:
                yield LocalBatch(self._filler, weight=0)
                continue
            *earlier, last = (Batch.of(examples[first::passes]) for first in range(min(passes, len(examples))))
            yield LocalBatch(last, earlier=earlier)

    def _held(self, epoch: int, worker: Worker, skip: int) -> Iterator[list[Picks]]:
        random = np.random.default_rng([self._seed, epoch])
        batches = _batches(interleaved(self._shards, random), self._batch_size, random)
        for window, indices in itertools.islice(batches, skip, None):
            yield [(window, indices[worker.rank :: worker.world_size])]

    def _streamed(self, epoch: int, worker: Worker, skip: int) -> Iterator[list[Picks]]:
        groups = shuffled(self._shards, np.random.default_rng([self._seed, epoch]))
        count, mine = min(self._windows, _MAX_LANES, self._batch_size), worker.part(self._batch_size)
        lanes = []
        for number in range(count):
            slots = _part(self._batch_size, number, count)
            if taken := [place for place, slot in enumerate(slots) if slot in mine]:
                lanes.append((self._lane(groups, epoch, slots, skip), slice(taken[0], taken[-1] + 1)))
        for _ in range(skip, self._steps):
            yield [(picks[0], picks[1][places]) for lane, places in lanes if (picks := next(lane))]

    def _lane(self, groups: Sequence[RowRange], epoch: int, slots: range, skip: int) -> Iterator[Picks | None]:
        """Its rows of each step from `skip` on, or None where the one short batch ends before its slots."""
        whole_batches, left = divmod(self._rows, self._batch_size)
        start, stop = (whole_batches * slot + min(left, slot) for slot in (slots.start, slots.stop))
        steps, size = self._window_steps, self._window_steps * len(slots)
        passed, skip = divmod(skip, steps)
        tables = windows(stretch(groups, start + passed * size, stop), size)
        for number in range(passed, self._windows):
            # NumPy takes a seed's trailing zeros for absent.
            shared, own = (np.random.default_rng([self._seed, epoch, 1 + number, key]) for key in (0, slots.stop))
            window = next(tables, None)
            buckets = bucketed(window, len(slots), own) if window else []
            for index in shared.permutation(min(steps, self._steps - number * steps))[skip:]:
                yield (window, buckets[index]) if index < len(buckets) else None
            skip = 0

    def _examples(self, window: pa.Table, indices: Indices) -> list[EncodedRow]:
        serials = window[SERIAL].take(indices).to_pylist()
        new = {serial: index for serial, index in zip(serials, indices, strict=True) if serial not in self._cache}
        examples = self._numbering.arrow(window.take(list(new.values())).drop_columns(SERIAL)) if new else []
        numbered = dict(zip(new, examples, strict=True))
        if len(self._cache) < _CACHED_EXAMPLES:
            self._cache.update(numbered)
        return [numbered.get(serial) or self._cache[serial] for serial in serials]

    @cached_property
    def _filler(self) -> Batch:
        [piece] = stretch(self._shards, 0, 1)
        return Batch.of(self._numbering.rows(_rows(piece)))


def validation_batches(shards: Sequence[RowRange], batch_size: int, worker: Worker) -> Iterator[list[Row]]:
    """This worker's batches. Over all workers, every row comes exactly once."""
    count = sum(map(len, shards))
    # Dealing out one window's batches gives the same scores, to the last digit, with any number of workers.
    reader, taker = (Worker(), worker) if count <= _WINDOW_ROWS else (worker, Worker())
    mine = reader.part(count)
    batches = _batches(stretch(shards, mine.start, mine.stop), batch_size, np.random.default_rng(0))
    for window, indices in itertools.islice(batches, taker.rank, None, taker.world_size):
        yield _rows(window.take(indices))


def _batches(pieces: Iterable[pa.RecordBatch], batch_size: int, random: np.random.Generator) -> Iterator[Picks]:
    for window in windows(pieces, math.ceil(_WINDOW_ROWS / batch_size) * batch_size):
        buckets = bucketed(window, batch_size, random)
        for index in random.permutation(len(buckets)):
            yield window, buckets[index]


def _part(count: int, number: int, parts: int) -> range:
    """One of several runs, as even as can be. The first is never empty."""
    return range(math.ceil(count * number / parts), math.ceil(count * (number + 1) / parts))


def _rows(table: pa.Table | pa.RecordBatch) -> list[Row]:
    return rows_from_arrow(table.drop_columns(SERIAL))

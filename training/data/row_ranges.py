"""Read any range of a split's rows without those before it, and group what is read into windows."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

SERIAL = "serial"
"""A column that tells rows apart by where they stand, as two datasets may use the same id."""

_GROUP_ROWS = 2048
"""The size of a dataset's row groups, which are the least that can be read."""
_OPEN_RANGES = 8

ShardReader = Callable[[range], Iterable[pa.RecordBatch]]


@dataclass(frozen=True)
class RowRange:
    """Consecutive rows of one shard."""

    shard: int
    read: ShardReader
    rows: range

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "RowRange":
        return RowRange(self.shard, self.read, self.rows[part])

    def pieces(self) -> Iterator[pa.RecordBatch]:
        first = (self.shard << 32) + self.rows.start
        for piece in self.read(self.rows):
            yield piece.append_column(SERIAL, pa.array(np.arange(first, first + len(piece))))
            first += len(piece)


def row_groups(shards: Sequence[RowRange]) -> list[RowRange]:
    return [shard[start : start + _GROUP_ROWS] for shard in shards for start in range(0, len(shard), _GROUP_ROWS)]


def shuffled(shards: Sequence[RowRange], random: np.random.Generator) -> list[RowRange]:
    """The shards' row groups, in a random order."""
    groups = row_groups(shards)
    return [groups[index] for index in random.permutation(len(groups))]


def read_range(ranges: Sequence[RowRange], start: int, stop: int) -> Iterator[pa.RecordBatch]:
    """Rows `start` to `stop` of the ranges laid end to end."""
    for one in ranges:
        if part := one[max(start, 0) : max(stop, 0)]:
            yield from part.pieces()
        start, stop = start - len(one), stop - len(one)


def interleaved(ranges: Sequence[RowRange], random: np.random.Generator) -> Iterator[pa.RecordBatch]:
    """All rows, drawn from a few ranges at a time."""
    waiting = (ranges[number].pieces() for number in random.permutation(len(ranges)))
    reading = list(itertools.islice(waiting, _OPEN_RANGES))
    while reading:
        turn = int(random.integers(len(reading)))
        piece = next(reading[turn], None)
        if piece is None:
            reading[turn : turn + 1] = itertools.islice(waiting, 1)
        else:
            yield piece


def windows(pieces: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """Tables of `size` rows, and then one of those that are left."""
    held: list[pa.RecordBatch] = []
    missing = size
    for piece in pieces:
        while len(piece) >= missing:
            window = pa.Table.from_batches([*held, piece[:missing]]).combine_chunks()
            piece, held, missing = piece[missing:], [], size
            yield window
        held.append(piece)
        missing -= len(piece)
    if missing < size:
        yield pa.Table.from_batches(held).combine_chunks()

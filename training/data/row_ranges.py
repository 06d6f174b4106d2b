"""Reading any stretch of a split's rows without those before it, and cutting what is read into windows."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

SERIAL = "serial"
"""A column that tells rows apart by where they stand, as two datasets may use the same id."""

_SPAN_ROWS = 2048
"""Those of a dataset's row groups, which are the least that can be read."""
_OPEN_SPANS = 8

ShardReader = Callable[[range], Iterable[pa.RecordBatch]]


@dataclass(frozen=True)
class RowRange:
    """Neighbouring rows of one shard."""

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


def shuffled(shards: Sequence[RowRange], random: np.random.Generator) -> list[RowRange]:
    """The shards' row groups, in any order."""
    groups = [shard[start : start + _SPAN_ROWS] for shard in shards for start in range(0, len(shard), _SPAN_ROWS)]
    return [groups[index] for index in random.permutation(len(groups))]


def stretch(spans: Sequence[RowRange], start: int, stop: int) -> Iterator[pa.RecordBatch]:
    """Rows `start` to `stop` of the spans laid end to end."""
    for span in spans:
        if part := span[max(start, 0) : max(stop, 0)]:
            yield from part.pieces()
        start, stop = start - len(span), stop - len(span)


def interleaved(spans: Sequence[RowRange], random: np.random.Generator) -> Iterator[pa.RecordBatch]:
    """All rows, drawn from a few spans at a time."""
    waiting = (spans[number].pieces() for number in random.permutation(len(spans)))
    reading = list(itertools.islice(waiting, _OPEN_SPANS))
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
    room = size
    for piece in pieces:
        while len(piece) >= room:
            window = pa.Table.from_batches([*held, piece[:room]]).combine_chunks()
            piece, held, room = piece[room:], [], size
            yield window
        held.append(piece)
        room -= len(piece)
    if room < size:
        yield pa.Table.from_batches(held).combine_chunks()

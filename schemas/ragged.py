"""Lists of unequal length as one array, so that NumPy works on all of them at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Ragged:
    """L lists, whose N values lie end to end."""

    value_N: NDArray[Any]
    length_L: Integers

    @classmethod
    def of(cls, lists: Sequence[Sequence[object]], dtype: DTypeLike = np.int64) -> Self:
        return cls(np.array(list(chain.from_iterable(lists)), dtype), np.array(list(map(len, lists)), np.int64))

    @classmethod
    def from_arrow(cls, lists: pa.ListArray, values: pa.Array | None = None) -> Self:
        """The lists' own values, or as many others in their places. A null list is empty."""
        flat = lists.flatten() if values is None else values
        return cls(flat.to_numpy(zero_copy_only=False), lists.value_lengths().fill_null(0).to_numpy().astype(np.int64))

    @cached_property
    def start_L(self) -> Integers:
        return np.append(0, self.length_L).cumsum()[:-1]

    @cached_property
    def list_N(self) -> Integers:
        """The list that each value is in."""
        return np.arange(len(self.length_L)).repeat(self.length_L)

    @cached_property
    def position_N(self) -> Integers:
        """Within its list, from 0."""
        return np.arange(len(self.value_N)) - self.start_L[self.list_N]

    def take(self, lists: Integers, lengths: Integers) -> Self:
        """The first `lengths` values of each of some lists."""
        shifts = self.start_L[lists] - (lengths.cumsum() - lengths)
        return type(self)(self.value_N[np.arange(lengths.sum()) + shifts.repeat(lengths)], lengths)

    def find(self, lists: Integers, positions: Integers) -> Integers:
        """Indices into N, or -1 where a list has no such position or is itself -1."""
        exists = (lists >= 0) & (positions >= 0) & (positions < self.length_L[lists])
        return np.where(exists, self.start_L[lists] + positions, -1)


def split(value_N: NDArray[Any], length_L: Integers) -> list[NDArray[Any]]:
    return [value_N[start:stop] for start, stop in pairwise([0, *length_L.cumsum().tolist()])]

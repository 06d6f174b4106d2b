"""Lists of unequal length as one array, so that NumPy works on all of them at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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
        """Convert an Arrow list array, in which a null list counts as empty. `values` replaces its flat values."""
        flat = lists.flatten() if values is None else values
        return cls(flat.to_numpy(zero_copy_only=False), _lengths(lists))

    @cached_property
    def start_L(self) -> Integers:
        return np.append(0, self.length_L).cumsum()[:-1]

    @cached_property
    def list_N(self) -> Integers:
        """The index of the list that each value is in."""
        return np.arange(len(self.length_L)).repeat(self.length_L)

    @cached_property
    def position_N(self) -> Integers:
        """The position of each value within its list, from 0."""
        return np.arange(len(self.value_N)) - self.start_L[self.list_N]

    def take(self, lists: Integers, lengths: Integers) -> Self:
        """Select the given lists, each truncated to its entry of `lengths`."""
        shifts = self.start_L[lists] - (lengths.cumsum() - lengths)
        return type(self)(self.value_N[np.arange(lengths.sum()) + shifts.repeat(lengths)], lengths)

    def find(self, lists: Integers, positions: Integers) -> Integers:
        """The index in `value_N` of each position in each list: -1 if the list is too short, or is itself -1."""
        if not len(self.length_L):
            return np.full(len(lists), -1)
        exists = (lists >= 0) & (positions >= 0) & (positions < self.length_L[lists])
        return np.where(exists, self.start_L[lists] + positions, -1)

    def sum(self, amount_N: NDArray[Any]) -> Integers:
        """Add up one whole number for each value into a total for each list."""
        return np.bincount(self.list_N, amount_N, len(self.length_L)).astype(np.int64)


@dataclass(frozen=True)
class ArrowRagged(Ragged):
    """A ragged array whose values stay in Arrow, so that they may be strings, structs, lists or null."""

    value_N: pa.Array

    @classmethod
    def from_column(cls, lists: pa.ListArray) -> Self:
        return cls(lists.flatten(), _lengths(lists))

    def field(self, name: str) -> pa.Array:
        """One field of every value, in lists of structs. It is null where the struct is."""
        return pc.struct_field(self.value_N, name)


def split(value_N: NDArray[Any], length_L: Integers) -> list[NDArray[Any]]:
    """Split a flat array into consecutive pieces of the given lengths."""
    return [value_N[start:stop] for start, stop in pairwise([0, *length_L.cumsum().tolist()])]


def _lengths(lists: pa.ListArray) -> Integers:
    return np.array(lists.value_lengths().fill_null(0), np.int64)

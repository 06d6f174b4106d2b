"""Truncate tables to the part that a model reads, in the order in which it reads it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from boxscribe.schemas.ragged import Integers, Ragged, split
from boxscribe.schemas.writing_systems import lower
from boxscribe.training.bounds import Count
from boxscribe.training.data.columnar import ColumnarRows


@dataclass(frozen=True)
class Limits:
    """How much of a row a model reads."""

    max_fields: Count = 100
    max_field_tokens: Count = 50
    max_table_tokens: Count = 500
    max_target_tokens: Count = 100
    sort_fields: bool = False
    """Whether fields are read in the alphabetical order of their keys."""
    trim_targets: bool = False
    """Whether a sentence is learned without the parts that its table doesn't support."""


class TruncatedTables:
    """Several tables after truncation. M and W run over the kept fields and tokens of all. None may be empty."""

    def __init__(self, columns: ColumnarRows, limits: Limits) -> None:
        self.columns = columns
        keys, lengths = columns.keys.value_N.tolist(), columns.tokens.length_L.tolist()
        picked, shortened = [], list[int]()
        for table in split(np.arange(len(keys)), columns.keys.length_L):
            kept = kept_lengths(table.tolist(), keys, lengths, limits)
            picked.append(list(kept))
            shortened += kept.values()

        self.fields = Ragged.of(picked)
        """For each row, indices into the columns' fields."""
        self.tokens = columns.tokens.take(self.fields.value_N, np.array(shortened))
        self.tables = Ragged(self.tokens.value_N, np.bincount(self.fields.list_N[self.tokens.list_N]))
        """The same tokens, with a list for each row in place of each field."""

        self.word_D = list(map(lower, columns.spelling_D))
        self._equal_D = np.fromiter(map(dict[str, int]().setdefault, self.word_D, count()), np.int64)
        identity_W = self._identities(self.tables)
        self._distinct, self._firsts, which_W = np.unique(identity_W, return_index=True, return_inverse=True)
        self.first_W = self._firsts[which_W]
        """For each token, the index in W of its word's first occurrence in the same table."""

    def find_words(self, tokens: Ragged) -> Integers:
        """For each of a row's `tokens`, the index in W of that word's first occurrence in the row's table, or -1."""
        wanted = self._identities(tokens)
        nearest = self._distinct.searchsorted(wanted).clip(max=len(self._distinct) - 1)
        return np.where(self._distinct[nearest] == wanted, self._firsts[nearest], -1)

    def find_tokens(self, fields: Integers, positions: Integers) -> Integers:
        """The index in W of each token that is given by its field and position, or -1 if it was truncated."""
        return self.tokens.find(self._read_as[fields], positions)

    @cached_property
    def _read_as(self) -> Integers:
        """The index in M of each field before truncation, or -1 if it was dropped. A last entry maps -1 to -1."""
        indices = np.full(len(self.columns.keys.value_N) + 1, -1)
        indices[self.fields.value_N] = np.arange(len(self.fields.value_N))
        return indices

    def _identities(self, tokens: Ragged) -> Integers:
        """Number the tokens, so that two are equal if they are the same word in the same row."""
        word_N: Integers = self._equal_D[tokens.value_N]
        return tokens.list_N * len(self.word_D) + word_N


def kept_lengths(table: Iterable[int], keys: Sequence[str], lengths: Sequence[int], limits: Limits) -> dict[int, int]:
    """The fields of a table that are read, in that order, each with the number of its tokens that are.

    `table` has the indices of its fields in `keys` and `lengths`.
    """
    fields = [field for field in table if lengths[field]][: limits.max_fields]
    if limits.sort_fields:
        fields.sort(key=keys.__getitem__)
    return dict(zip(fields, _shorten([lengths[field] for field in fields], limits), strict=True))


def _shorten(lengths: Sequence[int], limits: Limits) -> list[int]:
    """Truncate the longest fields until the table fits, so that late fields lose no more than early ones."""
    if max(lengths, default=0) <= limits.max_field_tokens and sum(lengths) <= limits.max_table_tokens:
        return list(lengths)
    cap = min(max(lengths), limits.max_field_tokens)
    while cap > 1 and sum(min(length, cap) for length in lengths) > limits.max_table_tokens:
        cap -= 1
    return [min(length, cap) for length in lengths]

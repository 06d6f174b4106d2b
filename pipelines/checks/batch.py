"""A batch of rows as flat Arrow and NumPy arrays, in which a null list is empty and a null text is blank."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boxscribe.pipelines.languages.pack import Pack

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]

_TREEBANK_BRACKETS = {"-lrb- ?": "(", " ?-rrb-": ")", "-lsb- ?": "[", " ?-rsb-": "]", "-lcb- ?": "{", " ?-rcb-": "}"}


class Lists:
    """A column of lists, laid end to end: `values[i]` is item `indexes[i]` of list `owners[i]`."""

    def __init__(self, column: pa.Array) -> None:
        self.values = pc.list_flatten(column)
        self.lengths = to_integers(pc.list_value_length(column), null=0)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.owners = np.repeat(np.arange(len(column)), self.lengths)
        self.indexes = np.arange(len(self.values)) - self.starts[self.owners]

    def part(self, name: str) -> pa.Array:
        """One member of every value, in lists of structs."""
        return pc.struct_field(self.values, name)

    def sum(self, amounts: NDArray[Any]) -> Integers:
        """Add up an amount for each value into a total for each list."""
        return np.bincount(self.owners, amounts, len(self.lengths)).astype(np.int64)

    def find(self, lists: Integers, indexes: Integers) -> Integers:
        """Where `lists[i][indexes[i]]` stands in `values`, or -1 where there is no such list or item."""
        lengths, starts = np.append(self.lengths, 0), np.append(self.starts, 0)
        return np.where((indexes >= 0) & (indexes < lengths[lists]), starts[lists] + indexes, -1)


@dataclass(frozen=True)
class RowBatch:
    """What a check of rows is given. Each view is made once, however many checks use it."""

    rows: pa.RecordBatch
    pack: Pack | None
    """None where the dataset's pack can't be read."""

    @cached_property
    def sentences(self) -> pa.Array:
        return _with_brackets(self.rows["sentence"])

    @cached_property
    def values(self) -> pa.Array:
        return _with_brackets(self.fields.part("value"))

    @cached_property
    def field_keys(self) -> pa.Array:
        return _with_brackets(self.fields.part("key"))

    @cached_property
    def sentence_tokens(self) -> Lists:
        return Lists(self.rows["sentence_tokens"])

    @cached_property
    def fields(self) -> Lists:
        return Lists(self.rows["fields"])

    @cached_property
    def field_tokens(self) -> Lists:
        return Lists(self.fields.part("tokens"))

    @cached_property
    def plan(self) -> Lists:
        return Lists(self.rows["plan"])

    @cached_property
    def planned_tokens(self) -> Integers:
        """For each step of `plan`, its place in `field_tokens.values`, or -1."""
        fields = self.fields.find(self.plan.owners, to_integers(self.plan.part("field"), null=-1))
        return self.field_tokens.find(fields, to_integers(self.plan.part("token"), null=-1))

    @cached_property
    def planned_positions(self) -> Integers:
        """For each step of `plan`, its place in `sentence_tokens.values`, or -1."""
        return self.sentence_tokens.find(self.plan.owners, to_integers(self.plan.part("position"), null=-1))

    @cached_property
    def is_planned(self) -> Mask:
        """For each of `sentence_tokens.values`, whether a step of the plan stands there."""
        planned = np.zeros(len(self.sentence_tokens.values), np.bool_)
        planned[self.planned_positions[self.planned_positions >= 0]] = True
        return planned


def to_integers(column: pa.Array, null: int) -> Integers:
    return np.asarray(column.fill_null(null), np.int64)


def to_mask(column: pa.Array) -> Mask:
    return np.asarray(column.fill_null(False), np.bool_)


def matches(texts: pa.Array, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(texts, pattern))


def _with_brackets(texts: pa.Array) -> pa.Array:
    """Undo the Penn Treebank's escapes, so that `-lsb- -lsb-` is seen as `[[`."""
    texts = texts.fill_null("")
    if matches(texts, "(?i)-[lr][rsc]b-").any():
        for escape, bracket in _TREEBANK_BRACKETS.items():
            texts = pc.replace_substring_regex(texts, f"(?i){escape}", bracket)
    return texts

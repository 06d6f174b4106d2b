"""A batch of rows as flat Arrow and NumPy arrays, in which a null list is empty and a null text is blank."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boxscribe.languages.pack import Pack
from boxscribe.schemas.ragged import ArrowRagged, Integers
from boxscribe.schemas.rows import Split

Mask = NDArray[np.bool_]

_TREEBANK_BRACKETS = {"-lrb- ?": "(", " ?-rrb-": ")", "-lsb- ?": "[", " ?-rsb-": "]", "-lcb- ?": "{", " ?-rcb-": "}"}


@dataclass(frozen=True)
class RowBatch:
    """The input of a row check. Each view is computed once, however many checks use it."""

    rows: pa.RecordBatch
    pack: Pack | None
    """The dataset's language pack, or None if it can't be read."""
    split: Split = "train"
    first_row: int = 0

    @cached_property
    def sentences(self) -> pa.Array:
        return _with_brackets(self.rows["sentence"])

    @cached_property
    def values(self) -> pa.Array:
        return _with_brackets(self.fields.field("value"))

    @cached_property
    def field_keys(self) -> pa.Array:
        return _with_brackets(self.fields.field("key"))

    @cached_property
    def sentence_tokens(self) -> ArrowRagged:
        return ArrowRagged.from_column(self.rows["sentence_tokens"])

    @cached_property
    def fields(self) -> ArrowRagged:
        return ArrowRagged.from_column(self.rows["fields"])

    @cached_property
    def field_tokens(self) -> ArrowRagged:
        return ArrowRagged.from_column(self.fields.field("tokens"))

    @cached_property
    def table_lengths(self) -> Integers:
        """The number of tokens in each row's table."""
        return self.fields.sum(self.field_tokens.length_L)

    @cached_property
    def plan(self) -> ArrowRagged:
        return ArrowRagged.from_column(self.rows["plan"])

    @cached_property
    def flags(self) -> ArrowRagged:
        return ArrowRagged.from_column(self.rows["flags"])

    @cached_property
    def planned_tokens(self) -> Integers:
        """For each step of `plan`, its index in `field_tokens.value_N`, or -1."""
        fields = self.fields.find(self.plan.list_N, to_integers(self.plan.field("field"), null=-1))
        return self.field_tokens.find(fields, to_integers(self.plan.field("token"), null=-1))

    @cached_property
    def planned_positions(self) -> Integers:
        """For each step of `plan`, its index in `sentence_tokens.value_N`, or -1."""
        return self.sentence_tokens.find(self.plan.list_N, to_integers(self.plan.field("position"), null=-1))

    @cached_property
    def is_planned(self) -> Mask:
        """For each of `sentence_tokens.value_N`, whether a step of the plan points at it."""
        planned = np.zeros(len(self.sentence_tokens.value_N), np.bool_)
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

"""Checks that a row has all its parts, in sizes that a model can take."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.pipelines.checks.base import BROKEN, WIDESPREAD, row_check
from boxscribe.pipelines.checks.batch import Integers, Lists, Mask, RowBatch, matches, to_integers, to_mask

_NULLABLE = frozenset(["page_id", "revision_id", "revised", "entity", "group", "position"])
_REWRITE = "Correct the program that wrote these rows, and make the dataset again."


@row_check(BROKEN, meaning="A column, or a part of one, is null where the format requires a value.", remedy=_REWRITE)
def missing_value(batch: RowBatch) -> Integers:
    return _nulls(batch.rows.to_struct_array())


@row_check(BROKEN, meaning="The sentence has no text or no tokens.", remedy="Drop these rows.")
def empty_sentence(batch: RowBatch) -> Mask:
    return (batch.sentence_tokens.lengths < 1) | ~matches(batch.sentences, r"\S")


@row_check(BROKEN, meaning="The table has no tokens.", remedy="Drop these rows.")
def empty_table(batch: RowBatch) -> Mask:
    return batch.fields.sum(batch.field_tokens.lengths) < 1


@row_check(
    BROKEN,
    meaning="A field has no key or no tokens, or its `item_starts` don't rise from 0 within its tokens.",
    remedy=_REWRITE,
)
def malformed_field(batch: RowBatch) -> Integers:
    items = Lists(batch.fields.part("item_starts"))
    starts = to_integers(items.values, null=-1)
    in_order = np.where(items.indexes == 0, starts == 0, np.diff(starts, prepend=0) > 0)
    astray = ~in_order | (starts >= batch.field_tokens.lengths[items.owners])
    keyless = ~matches(batch.fields.part("key"), r"\S")
    return batch.fields.sum(keyless | (items.lengths == 0) | (items.sum(astray) > 0))


@row_check(
    WIDESPREAD,
    meaning="The sentence has fewer than 3 tokens or more than 1,000.",
    remedy="Drop these rows: they hold a fragment, or text whose end wasn't found.",
    bounds=(3, 1000),
)
def odd_sentence_length(batch: RowBatch) -> Integers:
    return batch.sentence_tokens.lengths


@row_check(
    WIDESPREAD,
    meaning="The table has more than 5,000 tokens.",
    remedy="Drop these rows, or drop their longest fields in the language pack.",
    bounds=(0, 5000),
)
def oversized_table(batch: RowBatch) -> Integers:
    return batch.fields.sum(batch.field_tokens.lengths)


def _nulls(column: pa.Array) -> Integers:
    """How many nulls each value holds, at any depth."""
    nulls = to_mask(column.is_null()).astype(np.int64)
    if pa.types.is_struct(column.type):
        for member in column.type:
            if member.name not in _NULLABLE:
                nulls += _nulls(pc.struct_field(column, member.name))
    elif pa.types.is_list(column.type):
        lists = Lists(column)
        nulls += lists.sum(_nulls(lists.values))
    return nulls

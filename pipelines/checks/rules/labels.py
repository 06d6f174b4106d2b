"""Checks of the labels: the plan, the selection and the coverage."""

import typing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.labels.matches import MatchVerifier
from boxscribe.pipelines.checks.base import ERROR, WARNING, row_check
from boxscribe.pipelines.checks.batch import Mask, RowBatch, to_mask
from boxscribe.schemas.ragged import ArrowRagged, Integers
from boxscribe.schemas.rows import Match

_RELABEL = "Make the dataset again with --overwrite, which derives the labels afresh."


@row_check(ERROR, meaning="A step of the plan points at a field, token or position that isn't there.", remedy=_RELABEL)
def dangling_plan(batch: RowBatch) -> Integers:
    has_position = to_mask(batch.plan.field("position").is_valid())
    return batch.plan.sum((batch.planned_tokens < 0) | (has_position & (batch.planned_positions < 0)))


@row_check(
    ERROR, meaning="A step's table token and sentence token don't match in the way that it states.", remedy=_RELABEL
)
def false_match(batch: RowBatch) -> Integers:
    match = batch.plan.field("match")
    false = ~to_mask(pc.is_in(match, pa.array(typing.get_args(Match))))
    is_claim = ~false & to_mask(pc.not_equal(match, "given"))
    steps = np.flatnonzero(is_claim & (batch.planned_tokens >= 0) & (batch.planned_positions >= 0))
    in_table = batch.field_tokens.value_N.take(batch.planned_tokens[steps])
    in_sentence = batch.sentence_tokens.value_N.take(batch.planned_positions[steps])
    is_same = pc.and_(pc.equal(in_table, in_sentence), pc.is_in(match.take(steps), pa.array(["exact", "date"])))
    if batch.pack and len(steps := steps[~to_mask(is_same)]):
        claims = zip(
            *_in_lists(batch.fields.field("tokens"), batch.field_tokens, batch.planned_tokens[steps]),
            *_in_lists(batch.rows["sentence_tokens"], batch.sentence_tokens, batch.planned_positions[steps]),
            match.take(steps).to_pylist(),
            strict=True,
        )
        agrees = MatchVerifier(batch.pack).agrees
        false[steps] = [not agrees(*claim) for claim in claims]
    return batch.plan.sum(false)


def _in_lists(lists: pa.ListArray, tokens: ArrowRagged, indices: Integers) -> tuple[list[list[str]], list[int]]:
    """The list that holds each of these tokens, and the token's position in it."""
    holders = lists.take(tokens.list_N[indices]).to_pylist()
    return [[token or "" for token in holder] for holder in holders], tokens.position_N[indices].tolist()


@row_check(ERROR, meaning="The plan's positions don't rise, so it isn't in the order of mention.", remedy=_RELABEL)
def unordered_plan(batch: RowBatch) -> Integers:
    # Indices in the flattened batch also rise from one row to the next.
    steps = np.flatnonzero(batch.planned_positions >= 0)
    backwards = np.zeros(len(batch.planned_positions), np.bool_)
    # "singer-songwriter" may say two list items, and "American" says both words of "United States".
    may_share = to_mask(pc.is_in(batch.plan.field("match"), pa.array(["part", "demonym", "acronym"])))[steps]
    rise = np.diff(batch.planned_positions[steps])
    backwards[steps[1:]] = (rise < 0) | ((rise == 0) & ~(may_share[1:] & may_share[:-1]))
    return batch.plan.sum(backwards)


@row_check(
    ERROR,
    meaning="The selection isn't shaped like the table, or isn't true for just the plan's tokens.",
    remedy=_RELABEL,
)
def wrong_selection(batch: RowBatch) -> Integers:
    fields, tokens = batch.fields, batch.field_tokens
    by_field = ArrowRagged.from_column(batch.rows["selection"])
    by_token = ArrowRagged.from_column(by_field.value_N)
    # Look each field and token up in the selection, which may have any shape. The appended entry means "absent".
    field_indices = by_field.find(fields.list_N, fields.position_N)
    token_indices = by_token.find(field_indices[tokens.list_N], tokens.position_N)
    selected = np.append(to_mask(by_token.value_N), False)[token_indices]
    planned = np.zeros(len(selected), np.bool_)
    planned[batch.planned_tokens[batch.planned_tokens >= 0]] = True
    misshapen = np.append(by_token.length_L, -1)[field_indices] != tokens.length_L
    wrong_fields = fields.sum(misshapen | (tokens.sum(selected != planned) > 0))
    return wrong_fields + (by_field.length_L > fields.length_L)


@row_check(ERROR, meaning="The coverage isn't a number from 0 to 1.", remedy=_RELABEL)
def impossible_coverage(batch: RowBatch) -> Mask:
    coverage = batch.rows["coverage"]
    return to_mask(pc.invert(pc.and_(pc.greater_equal(coverage, 0), pc.less_equal(coverage, 1))))


@row_check(
    WARNING,
    meaning="The sentence mentions nothing in the table.",
    remedy="Drop these rows: they teach a model to make things up.",
)
def empty_plan(batch: RowBatch) -> Mask:
    return batch.plan.length_L < 1

"""Checks of what the sentence says: whether the table supports it, and whether it is one sentence."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.languages.date_finder import Date, DateFinder
from boxscribe.pipelines.checks.base import WARNING, row_check
from boxscribe.pipelines.checks.batch import Mask, RowBatch, matches, to_integers, to_mask
from boxscribe.pipelines.checks.hashing import Hashes, hash_texts, mix
from boxscribe.pipelines.extract.sentences import SentenceSplitter
from boxscribe.schemas.ragged import ArrowRagged, Integers
from boxscribe.schemas.rows import Field
from boxscribe.schemas.writing_systems import FULL_STOPS
from boxscribe.support.checker import Checker
from boxscribe.support.numbers import values_in

LOW_COVERAGE = 0.25

_DATE_TOKENS = 6
"""The most tokens that a date spans, as in `4th of May , in 1961`."""
_INNER_STOP = rf"[.!?]\S* +\S|[{FULL_STOPS}]."
# In tokenized text, which may have no capitals, only a sentence's own full stop has a space before it.
_SPACED_STOP = re.compile(r"(?:\b([^\W\d]{2,})|\d{4}|[)'`]) \. ?[^\W\d]")
_INVENTS = "A model learns from these rows to state what it wasn't given. Drop them where faithfulness matters most."


@row_check(WARNING, meaning="The table supports under a quarter of the sentence's content words.", remedy=_INVENTS)
def low_coverage(batch: RowBatch) -> Mask:
    return to_mask(pc.less(batch.rows["coverage"], LOW_COVERAGE))


@row_check(
    WARNING,
    meaning="The sentence says something that the table lacks, or has in another role.",
    remedy="Most of Wikipedia's sentences do. The default preset learns them without those parts, so they can stay.",
)
def unsupported_sentence(batch: RowBatch) -> Mask:
    unsupported = np.zeros(len(batch.rows), np.bool_)
    if batch.pack is None:
        return unsupported
    checker = Checker.of(batch.pack.text)
    tables, sentences = (batch.rows[name].to_pylist() for name in ("fields", "sentence_tokens"))
    for row, (table, tokens) in enumerate(zip(tables, sentences, strict=True)):
        # The routine checks report the nulls and empty tokens that are left out here.
        fields = list(map(_field, filter(None, table or ())))
        unsupported[row] = checker.check(fields, list(filter(None, tokens or ()))).unsupported > 0
    return unsupported


@row_check(WARNING, meaning="The sentence states a number that is nowhere in the table.", remedy=_INVENTS)
def unsupported_number(batch: RowBatch) -> Integers:
    """Compare numbers by value: `1,000` is supported by `1000`, and `04.08.1961` by `4`, `8` and `1961`."""
    _, known = _numbers(batch.field_tokens.value_N, batch.fields.list_N[batch.field_tokens.list_N])
    indices, stated = _numbers(batch.sentence_tokens.value_N, batch.sentence_tokens.list_N)
    unsupported = np.zeros(len(batch.is_planned), np.bool_)
    unsupported[indices[~np.isin(stated, known)]] = True
    return batch.sentence_tokens.sum(unsupported & ~batch.is_planned)


@row_check(
    WARNING,
    meaning="A date in the sentence differs from one in the table in just its day, month or year.",
    remedy="One of the two is wrong, or they use two calendars. Correct the source, or drop these rows.",
)
def contradicted_date(batch: RowBatch) -> Mask:
    contradicted = np.zeros(len(batch.rows), np.bool_)
    if batch.pack is None:
        return contradicted
    date_finder = DateFinder(batch.pack)
    rows = _rows_with_unaligned_dates(batch, date_finder)
    field_tokens = batch.fields.field("tokens")
    sentences = batch.rows["sentence_tokens"].take(rows).to_pylist()
    may_be_dated = matches(batch.values, r"\p{Nd}{3}") & matches(batch.values, r"(?:^|\PN)\pN\pN?(?:\PN|$)")
    for row, tokens in zip(rows, sentences, strict=True):
        if stated := _full_dates(date_finder, tokens):
            first = batch.fields.start_L[row]
            dated = first + np.flatnonzero(may_be_dated[first : first + batch.fields.length_L[row]])
            values = field_tokens.take(dated).to_pylist()
            known = [date for value in values for date in _full_dates(date_finder, value)]
            contradicted[row] = any(
                sum(ours.values[part] == theirs.values[part] for part in "dmy") == 2
                for ours in _unmatched(stated, known)
                for theirs in _unmatched(known, stated)
            )
    return contradicted


@row_check(
    WARNING,
    meaning="The text goes on after its first sentence.",
    remedy="Keep these rows where texts are meant to be longer. Else drop them, or correct the pack's abbreviations.",
)
def several_sentences(batch: RowBatch) -> Mask:
    several = np.zeros(len(batch.rows), np.bool_)
    if batch.pack is None:
        return several
    splitter = SentenceSplitter(batch.pack)
    listed = (*batch.pack.sentences.abbreviations, *batch.pack.sentences.final_abbreviations)
    abbreviations = {word.rstrip(".").lower() for word in listed}
    rows = np.flatnonzero(matches(batch.sentences, rf"{_INNER_STOP}| \.\pL"))
    for row, text in zip(rows, batch.sentences.take(rows).to_pylist(), strict=True):
        is_tokenized_stop = any((stop[1] or "").lower() not in abbreviations for stop in _SPACED_STOP.finditer(text))
        several[row] = is_tokenized_stop or any(map(str.isalnum, text[len(splitter.first(text, ())) :]))
    return several


def _field(record: Mapping[str, Any]) -> Field:
    starts = [start for start in record["item_starts"] or () if start is not None]
    return Field(record["key"] or "", record["value"] or "", list(filter(None, record["tokens"] or ())), starts)


def _numbers(tokens: pa.Array, rows: Integers) -> tuple[Integers, Hashes]:
    """For each number that the tokens state in digits, return its token's index, and a hash of it and its row."""
    indices = np.flatnonzero(matches(tokens, r"\p{Nd}"))
    coded = tokens.take(indices).dictionary_encode()
    distinct = pa.array([values_in(token) for token in coded.dictionary.to_pylist()], pa.list_(pa.string()))
    values = ArrowRagged.from_column(distinct.take(coded.indices))
    indices = indices[values.list_N]
    return indices, hash_texts(values.value_N) + mix(rows[indices].astype(np.uint64) + 1)


def _rows_with_unaligned_dates(batch: RowBatch, date_finder: DateFinder) -> Integers:
    """Skip the rows whose plan aligns each month and number to its neighbour's field, as parsing dates is slow."""
    coded = batch.sentence_tokens.value_N.fill_null("").dictionary_encode()
    is_part = [word[:1].isdigit() or date_finder.month(word) is not None for word in coded.dictionary.to_pylist()]
    indices = np.flatnonzero(np.array(is_part, np.bool_)[np.asarray(coded.indices, np.int64)])
    owners = batch.sentence_tokens.list_N

    # A step that points nowhere writes to the extra last entry.
    sources = np.full(len(owners) + 1, -1)
    sources[batch.planned_positions] = batch.fields.find(batch.plan.list_N, to_integers(batch.plan.field("field"), -1))
    sources = sources[indices]
    is_alone = (np.diff(sources, prepend=-1) != 0) & (np.diff(sources, append=-1) != 0)
    is_in_date = matches(batch.sentence_tokens.value_N.take(indices), r"^\pN+\.\pN+\.\pN+$")
    triples = np.flatnonzero(indices[2:] - indices[:-2] < _DATE_TOKENS)
    is_in_date[triples[:, None] + np.arange(3)] = True
    return np.unique(owners[indices[is_in_date & ((sources < 0) | is_alone)]])


def _full_dates(date_finder: DateFinder, tokens: Sequence[str | None] | None) -> list[Date]:
    return [date for date in date_finder.find([token for token in tokens or () if token]) if len(date.values) == 3]


def _unmatched(dates: Sequence[Date], others: Sequence[Date]) -> list[Date]:
    """Return the dates that aren't in `others`. A numeric date has several readings, and matches if any does."""
    matched = [sorted(date.values.values()) for date in dates if any(date.values == other.values for other in others)]
    return [date for date in dates if sorted(date.values.values()) not in matched]

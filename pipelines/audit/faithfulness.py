"""Checks of what the sentence says: whether the table bears it out, and whether it is one sentence."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.pipelines.audit.hashing import Hashes, hash_texts, mix
from boxscribe.pipelines.audit.numbers import values_in
from boxscribe.pipelines.checks.base import NOTABLE, row_check
from boxscribe.pipelines.checks.batch import Integers, Lists, Mask, RowBatch, matches, to_integers, to_mask
from boxscribe.pipelines.extract.sentences import SentenceSplitter
from boxscribe.pipelines.languages.date_finder import Date, DateFinder
from boxscribe.schemas.writing_systems import FULL_STOPS

LOW_COVERAGE = 0.25

_DATE_TOKENS = 6
"""The most that a date spans, as in `4th of May , in 1961`."""
_INNER_STOP = rf"[.!?]\S* +\S|[{FULL_STOPS}]."
# In tokenized text, which may have no capitals, only a sentence's own full stop stands apart from its word.
_SPACED_STOP = re.compile(r"(?:\b([^\W\d]{2,})|\d{4}|[)'`]) \. ?[^\W\d]")
_MAKES_UP = "A model learns from these rows to state what it wasn't given. Drop them where faithfulness matters most."


@row_check(NOTABLE, meaning="The table supports under a quarter of the sentence's content words.", remedy=_MAKES_UP)
def low_coverage(batch: RowBatch) -> Mask:
    return to_mask(pc.less(batch.rows["coverage"], LOW_COVERAGE))


@row_check(NOTABLE, meaning="The sentence states a number that is nowhere in the table.", remedy=_MAKES_UP)
def unsupported_number(batch: RowBatch) -> Integers:
    """`1,000` is supported by `1000`, and `04.08.1961` by `4`, `8` and `1961`."""
    _, known = _numbers(batch.field_tokens.values, batch.fields.owners[batch.field_tokens.owners])
    places, said = _numbers(batch.sentence_tokens.values, batch.sentence_tokens.owners)
    unsupported = np.zeros(len(batch.is_planned), np.bool_)
    unsupported[places[~_is_among(said, np.sort(known))]] = True
    return batch.sentence_tokens.sum(unsupported & ~batch.is_planned)


@row_check(
    NOTABLE,
    meaning="A date in the sentence differs from one in the table in just its day, month or year.",
    remedy="One of the two is wrong, or they use two calendars. Correct the source, or drop these rows.",
)
def contradicted_date(batch: RowBatch) -> Mask:
    contradicted = np.zeros(len(batch.rows), np.bool_)
    if batch.pack is None:
        return contradicted
    calendar = DateFinder(batch.pack)
    rows = _rows_with_loose_dates(batch, calendar)
    field_tokens = batch.fields.part("tokens")
    sentences = batch.rows["sentence_tokens"].take(rows).to_pylist()
    may_be_dated = matches(batch.values, r"\p{Nd}{3}") & matches(batch.values, r"(?:^|\PN)\pN\pN?(?:\PN|$)")
    for row, tokens in zip(rows, sentences, strict=True):
        if said := _full_dates(calendar, tokens):
            first = batch.fields.starts[row]
            dated = first + np.flatnonzero(may_be_dated[first : first + batch.fields.lengths[row]])
            values = field_tokens.take(dated).to_pylist()
            known = [date for value in values for date in _full_dates(calendar, value)]
            contradicted[row] = any(
                sum(ours.values[part] == theirs.values[part] for part in "dmy") == 2
                for ours in _unmatched(said, known)
                for theirs in _unmatched(known, said)
            )
    return contradicted


@row_check(
    NOTABLE,
    meaning="The text goes on after its first sentence.",
    remedy="Keep these rows where texts are meant to be longer. Else drop them, or correct the pack's abbreviations.",
)
def several_sentences(batch: RowBatch) -> Mask:
    several = np.zeros(len(batch.rows), np.bool_)
    if batch.pack is None:
        return several
    cutter = SentenceSplitter(batch.pack)
    listed = (*batch.pack.abbreviations, *batch.pack.sentences.final_abbreviations)
    abbreviations = {word.rstrip(".").lower() for word in listed}
    rows = np.flatnonzero(matches(batch.sentences, rf"{_INNER_STOP}| \.\pL"))
    for row, text in zip(rows, batch.sentences.take(rows).to_pylist(), strict=True):
        is_tokenized_stop = any((stop[1] or "").lower() not in abbreviations for stop in _SPACED_STOP.finditer(text))
        several[row] = is_tokenized_stop or any(map(str.isalnum, text[len(cutter.first(text, ())) :]))
    return several


def _numbers(tokens: pa.Array, rows: Integers) -> tuple[Integers, Hashes]:
    """For each value that the tokens state in figures: its token's place, and its hash with the row's."""
    places = np.flatnonzero(matches(tokens, r"\p{Nd}"))
    coded = tokens.take(places).dictionary_encode()
    distinct = pa.array([values_in(token) for token in coded.dictionary.to_pylist()], pa.list_(pa.string()))
    values = Lists(distinct.take(coded.indices))
    places = places[values.owners]
    return places, hash_texts(values.values) + mix(rows[places].astype(np.uint64) + 1)


def _is_among(hashes: Hashes, ordered: Hashes) -> Mask:
    return np.asarray(np.searchsorted(ordered, hashes, "right") > np.searchsorted(ordered, hashes, "left"))


def _rows_with_loose_dates(batch: RowBatch, calendar: DateFinder) -> Integers:
    """Reading dates is slow, and needless where the plan ties each month and number to the field of its neighbour."""
    coded = batch.sentence_tokens.values.fill_null("").dictionary_encode()
    is_part = [word[:1].isdigit() or calendar.month(word) is not None for word in coded.dictionary.to_pylist()]
    places = np.flatnonzero(np.array(is_part, np.bool_)[np.asarray(coded.indices, np.int64)])
    owners = batch.sentence_tokens.owners

    # A step that points nowhere writes to the spare last place.
    sources = np.full(len(owners) + 1, -1)
    sources[batch.planned_positions] = batch.fields.find(batch.plan.owners, to_integers(batch.plan.part("field"), -1))
    sources = sources[places]
    is_alone = (np.diff(sources, prepend=-1) != 0) & (np.diff(sources, append=-1) != 0)
    is_in_date = matches(batch.sentence_tokens.values.take(places), r"^\pN+\.\pN+\.\pN+$")
    triples = np.flatnonzero(places[2:] - places[:-2] < _DATE_TOKENS)
    is_in_date[triples[:, None] + np.arange(3)] = True
    return np.unique(owners[places[is_in_date & ((sources < 0) | is_alone)]])


def _full_dates(calendar: DateFinder, tokens: Sequence[str | None] | None) -> list[Date]:
    return [date for date in calendar.find([token for token in tokens or () if token]) if len(date.values) == 3]


def _unmatched(dates: Sequence[Date], others: Sequence[Date]) -> list[Date]:
    """A date in figures has several readings, which hold the same numbers. It is matched if any reading is."""
    matched = [sorted(date.values.values()) for date in dates if any(date.values == other.values for other in others)]
    return [date for date in dates if sorted(date.values.values()) not in matched]

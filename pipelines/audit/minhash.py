"""Sketches of each row's sentence and table, by which similar rows are found without comparing all pairs.

A sketch summarises a set: a sentence's words, or a few words of each field of a table, with that field. Its `bands` are
MinHash bands (Broder 1997), and two sets that share one are candidates. Its `bins` are a one-permutation hash (Li et
al. 2012), which then estimates their Jaccard similarity, and is close to exact for sets as small as a sentence.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.hashing import Hashes, hash_texts, hash_words, mix
from boxscribe.pipelines.checks.row_hashes import BLANK, KEY, Keys, are_references, keys_of
from boxscribe.schemas.ragged import Integers

Content = Literal["sentence", "table"]
CONTENTS: tuple[Content, ...] = ("sentence", "table")

SIMILAR = 0.75
"""The least Jaccard similarity of near duplicates. One changed word in a sentence of seven reaches it."""

_FIELD_WORDS = 3
_BANDS, _BAND_HASHES, _BINS = 12, 4, 128
_MULTIPLIERS = mix(np.arange(1, _BANDS * _BAND_HASHES + 1, dtype=np.uint64)).astype(np.uint32) | 1
_PAIRS_AT_ONCE = 1 << 16
_SKETCH = np.dtype([("bands", np.uint32, _BANDS), ("bins", np.uint8, _BINS)])
_SKETCHED_KEY = np.dtype([*KEY.descr, *((f"{content}_sketch", _SKETCH) for content in CONTENTS)])


def sketched_keys_of(batch: RowBatch) -> Keys:
    """Return the routine checks' keys, with a sketch of the sentence and one of the table."""
    keys = np.empty(len(batch.rows), _SKETCHED_KEY)
    keys[list(KEY.names or ())] = keys_of(batch)

    words = hash_words(batch.sentence_tokens.value_N)
    keys["sentence_sketch"] = _sketch(words[words != 0], batch.sentence_tokens.list_N[words != 0], len(keys))

    words = hash_words(batch.field_tokens.value_N)
    fields = batch.field_tokens.list_N[words != 0]
    names = mix(hash_texts(batch.fields.field("key")) + mix(hash_texts(batch.fields.field("entity"))))
    items, fields = _few_of_each(words[words != 0] + names[fields], fields)
    keys["table_sketch"] = _sketch(items, batch.fields.list_N[fields], len(keys))
    return keys


def near_pairs(keys: Keys, content: Content) -> Iterator[tuple[Integers, Integers]]:
    """Yield rows, and for each an earlier row (by split, then by number) whose content is similar but not the same.

    Of the rows that share a band, each is compared only with the first and the one before it, so the work is linear.
    """
    sketches = keys[f"{content}_sketch"]
    rows = np.flatnonzero(keys[content] != BLANK)
    rows = rows[np.argsort(keys["split"][rows], kind="stable")]
    for band in sketches["bands"].T:
        ordered = rows[np.argsort(band[rows], kind="stable")]
        values = band[ordered]
        indices = np.flatnonzero(values[1:] == values[:-1]) + 1
        for start in range(0, len(indices), _PAIRS_AT_ONCE):
            some = indices[start : start + _PAIRS_AT_ONCE]
            later = ordered[some]
            for earlier in ordered[some - 1], ordered[np.searchsorted(values, values[some])]:
                similar = _similarity(sketches["bins"][later], sketches["bins"][earlier]) >= SIMILAR
                near = similar & (keys[content][later] != keys[content][earlier])
                yield later[near], earlier[near]


def closest(keys: Keys, row: int, content: Content) -> tuple[float, int]:
    """Find the other row whose content is most like this one's, and return its similarity and number."""
    sketches = keys[f"{content}_sketch"]
    others = np.flatnonzero((sketches["bands"] == sketches["bands"][row]).any(axis=1))
    others = others[(others != row) & ~are_references(keys, others, np.array([row]))]
    if not len(others):
        return 0.0, row
    similarities = _similarity(sketches["bins"][others], sketches["bins"][[row]])
    return float(similarities.max()), int(others[similarities.argmax()])


def _few_of_each(items: Hashes, fields: Integers) -> tuple[Hashes, Integers]:
    """Keep each field's items with the least hashes, so that a long text shared by all rows can't dominate."""
    both = np.sort((fields.astype(np.uint64) << 32) | (mix(items) >> 32))
    both = both[np.diff(both, prepend=np.uint64(0)) != 0]
    fields = (both >> 32).astype(np.int64)
    kept = np.ones(len(both), np.bool_)
    kept[_FIELD_WORDS:] = fields[_FIELD_WORDS:] != fields[:-_FIELD_WORDS]
    return both[kept] & np.uint64(0xFFFFFFFF), fields[kept]


def _sketch(items: Hashes, owners: Integers, rows: int) -> NDArray[np.void]:
    """Compute each row's bands and bins. `owners` gives each item's row, in ascending order."""
    sketches = np.zeros(rows, _SKETCH)
    if not len(items):
        return sketches
    items = mix(items)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    halves = (items >> 32).astype(np.uint32)
    minima = np.stack([np.minimum.reduceat(halves * multiplier, starts) for multiplier in _MULTIPLIERS], axis=1)
    sketches["bands"][owners[starts]] = minima.reshape(-1, _BANDS, _BAND_HASHES).sum(axis=2, dtype=np.uint32)

    largest = np.zeros(rows * _BINS, np.uint64)
    np.maximum.at(largest, owners * _BINS + (items % _BINS).astype(np.int64), items)
    sketches["bins"] = np.where(largest > 0, largest % 255 + 1, 0).reshape(rows, _BINS)
    return sketches


def _similarity(these: NDArray[np.uint8], those: NDArray[np.uint8]) -> NDArray[np.float64]:
    shared = np.count_nonzero((these == those) & (these != 0), axis=1)
    similarity: NDArray[np.float64] = shared / np.maximum(np.count_nonzero(these | those, axis=1), 1)
    return similarity

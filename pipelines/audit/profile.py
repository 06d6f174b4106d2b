"""A dataset's distributions, tallied batch by batch. The report plots them, and drift compares them."""

from collections import Counter, defaultdict
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.pipelines.checks.batch import Integers, Lists, RowBatch
from boxscribe.pipelines.checks.row_hashes import KEY, Keys, keys_of
from boxscribe.schemas.dataset import Dataset

PLACES = 10
"""A mention's place is the tenth of the sentence in which it stands."""


class Profile:
    def __init__(self, dataset: Dataset) -> None:
        self.manifest = dataset.manifest
        self.rows = 0
        self.sentence_lengths: Counter[int] = Counter()
        self.table_lengths: Counter[int] = Counter()
        self.field_counts: Counter[int] = Counter()
        self.plan_lengths: Counter[int] = Counter()
        self.coverage_percents: Counter[int] = Counter()
        self.infoboxes: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.words: Counter[str] = Counter()
        self.copied_words: Counter[str] = Counter()
        """The sentences' words, where the plan takes them from the table."""
        self.fields: Counter[str] = Counter()
        """For each key, the rows that have it."""
        self.mentions: Counter[str] = Counter()
        """For each key, the rows whose sentence mentions it."""
        self.places: defaultdict[str, Integers] = defaultdict(lambda: np.zeros(PLACES, np.int64))
        self._ids: list[pa.Array] = []
        self._keys: list[Keys] = [np.empty(0, KEY)]

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        profile = cls(dataset)
        for shard in dataset.shards():
            for rows in dataset.batches(shard):
                batch = RowBatch(rows, pack=None)
                profile.add(batch, keys_of(batch, shard.split or "train"))
        return profile

    @property
    def ids(self) -> pa.ChunkedArray:
        return pa.chunked_array(self._ids, pa.string())

    @property
    def keys(self) -> Keys:
        return np.concatenate(self._keys)

    def add(self, batch: RowBatch, keys: Keys) -> None:
        self.rows += len(batch.rows)
        self._ids.append(batch.rows["id"])
        self._keys.append(keys[list(KEY.names or ())].astype(KEY))
        self.sentence_lengths.update(batch.sentence_tokens.lengths.tolist())
        self.table_lengths.update(batch.fields.sum(batch.field_tokens.lengths).tolist())
        self.field_counts.update(batch.fields.lengths.tolist())
        self.plan_lengths.update(batch.plan.lengths.tolist())
        coverage = np.nan_to_num(batch.rows["coverage"].to_numpy(zero_copy_only=False)).clip(0, 1)
        self.coverage_percents.update(np.rint(100 * coverage).astype(np.int64).tolist())
        self.infoboxes.update(_tally(batch.rows["infobox"]))
        self.flags.update(_tally(Lists(batch.rows["flags"]).values))
        words = pc.utf8_lower(batch.sentence_tokens.values)
        self.words.update(_tally(words))
        self.copied_words.update(_tally(words.filter(batch.is_planned)))
        self._add_fields(batch)

    def _add_fields(self, batch: RowBatch) -> None:
        coded = batch.fields.part("key").fill_null("").dictionary_encode()
        names, codes = coded.dictionary, np.asarray(coded.indices, np.int64)
        steps = np.flatnonzero(batch.planned_tokens >= 0)
        mentioned = batch.field_tokens.owners[batch.planned_tokens[steps]]
        # Keys repeat within a table, and a row counts once.
        pairs = batch.fields.owners * len(names) + codes
        self.fields.update(_tally(names.take(np.unique(pairs) % max(len(names), 1))))
        self.mentions.update(_tally(names.take(np.unique(pairs[mentioned]) % max(len(names), 1))))

        places = np.zeros((len(names), PLACES), np.int64)
        np.add.at(places, (codes[mentioned], _places(batch)[steps]), 1)
        for code in np.flatnonzero(places.any(axis=1)):
            self.places[names[code].as_py()] += places[code]


def _places(batch: RowBatch) -> Integers:
    """For each step, its place in the sentence, or in the plan where the source gives no position."""
    plan, sentences = batch.plan, batch.sentence_tokens
    is_placed = batch.planned_positions >= 0
    index = np.where(is_placed, batch.planned_positions - sentences.starts[plan.owners], plan.indexes)
    length = np.where(is_placed, sentences.lengths[plan.owners], plan.lengths[plan.owners])
    return np.asarray(PLACES * index // length, np.int64)


def _tally(texts: pa.Array) -> dict[str, int]:
    values, counts = pc.value_counts(texts.fill_null("")).flatten()
    return dict(zip(values.to_pylist(), counts.to_pylist(), strict=True))

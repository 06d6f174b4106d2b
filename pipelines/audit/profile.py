"""A dataset's distributions, counted batch by batch. The report plots them, and drift compares them."""

from collections import Counter, defaultdict
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.row_hashes import KEY, Keys, keys_of
from boxscribe.pipelines.progress import ProgressBar
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.ragged import Integers

POSITION_BINS = 10
"""The number of bins for a mention's relative position in its sentence."""


class Profile:
    """Histograms of a dataset's rows, with each row's id and hashes."""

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
        """The words of the sentences that the plan copies from the table."""
        self.fields: Counter[str] = Counter()
        """For each key, the number of rows that have it."""
        self.mentions: Counter[str] = Counter()
        """For each key, the number of rows whose sentence mentions it."""
        self.positions: defaultdict[str, Integers] = defaultdict(lambda: np.zeros(POSITION_BINS, np.int64))
        self._ids: list[pa.Array] = []
        self._keys: list[Keys] = [np.empty(0, KEY)]

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        profile = cls(dataset)
        with ProgressBar("Profiling", dataset.manifest.counts.total_rows) as progress:
            for shard in dataset.shards():
                for rows in dataset.batches(shard):
                    batch = RowBatch(rows, pack=None, split=shard.split or "train")
                    profile.add(batch, keys_of(batch))
                    progress.advance(len(rows))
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
        self.sentence_lengths.update(batch.sentence_tokens.length_L.tolist())
        self.table_lengths.update(batch.table_lengths.tolist())
        self.field_counts.update(batch.fields.length_L.tolist())
        self.plan_lengths.update(batch.plan.length_L.tolist())
        coverage = np.nan_to_num(batch.rows["coverage"].to_numpy(zero_copy_only=False)).clip(0, 1)
        self.coverage_percents.update(np.rint(100 * coverage).astype(np.int64).tolist())
        self.infoboxes.update(_value_counts(batch.rows["infobox"]))
        self.flags.update(_value_counts(batch.flags.value_N))
        words = pc.utf8_lower(batch.sentence_tokens.value_N)
        self.words.update(_value_counts(words))
        self.copied_words.update(_value_counts(words.filter(batch.is_planned)))
        self._add_fields(batch)

    def _add_fields(self, batch: RowBatch) -> None:
        coded = batch.fields.field("key").fill_null("").dictionary_encode()
        names, codes = coded.dictionary, np.asarray(coded.indices, np.int64)
        steps = np.flatnonzero(batch.planned_tokens >= 0)
        mentioned = batch.field_tokens.list_N[batch.planned_tokens[steps]]
        # Keys repeat within a table, and a row counts once.
        pairs = batch.fields.list_N * len(names) + codes
        self.fields.update(_value_counts(names.take(np.unique(pairs) % max(len(names), 1))))
        self.mentions.update(_value_counts(names.take(np.unique(pairs[mentioned]) % max(len(names), 1))))

        positions = np.zeros((len(names), POSITION_BINS), np.int64)
        np.add.at(positions, (codes[mentioned], _position_bins(batch)[steps]), 1)
        for code in np.flatnonzero(positions.any(axis=1)):
            self.positions[names[code].as_py()] += positions[code]


def _position_bins(batch: RowBatch) -> Integers:
    """Bin each step by its position in the sentence, or in the plan if the source gives no position."""
    plan, sentences = batch.plan, batch.sentence_tokens
    has_position = batch.planned_positions >= 0
    index = np.where(has_position, batch.planned_positions - sentences.start_L[plan.list_N], plan.position_N)
    length = np.where(has_position, sentences.length_L[plan.list_N], plan.length_L[plan.list_N])
    return np.asarray(POSITION_BINS * index // length, np.int64)


def _value_counts(texts: pa.Array) -> dict[str, int]:
    values, counts = pc.value_counts(texts.fill_null("")).flatten()
    return dict(zip(values.to_pylist(), counts.to_pylist(), strict=True))

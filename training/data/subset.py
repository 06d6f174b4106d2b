"""Some of a dataset's rows, which read like a dataset without being copied."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.infobox_patterns import matches, require_matches
from boxscribe.schemas.manifest import Shard
from boxscribe.schemas.rows import SPLITS, Split, sample_rank


@dataclass(frozen=True)
class RowFilter:
    """Chooses rows by infobox type, which is a name or a pattern such as `football*` in any case, and samples them."""

    infobox: Sequence[str] = ()
    exclude_infobox: Sequence[str] = ()
    max_rows: Mapping[Split, int] = dataclasses.field(default_factory=dict)
    """The most rows to keep of each dataset. They are drawn by a hash of their id, so samples are nested.

    In the valid and test splits it counts tables, which keep all their references.
    """

    def __bool__(self) -> bool:
        return bool(self.infobox or self.exclude_infobox or self.max_rows)

    def admits(self, infobox: str) -> bool:
        is_wanted = not self.infobox or matches(infobox, self.infobox)
        return is_wanted and not matches(infobox, self.exclude_infobox)

    def check(self, datasets: Sequence[Dataset]) -> None:
        if self.infobox or self.exclude_infobox:
            types = infobox_types(datasets)
            require_matches("--infobox", self.infobox, types)
            require_matches("--exclude-infobox", self.exclude_infobox, types)

    def apply(self, dataset: Dataset) -> Dataset:
        """The subset of the chosen rows. Its fingerprint follows from those, however they were asked for."""
        if not self:
            return dataset
        kept = {path: mask for split in SPLITS for path, mask in self._masks(dataset, split).items()}
        manifest = dataset.manifest
        shards = [shard.model_copy(update={"rows": int(kept[shard.path].sum())}) for shard in dataset.shards()]
        rows = {split: sum(shard.rows for shard in shards if shard.split == split) for split in SPLITS}
        choice = {path: hashlib.sha256(mask.tobytes()).hexdigest() for path, mask in kept.items()}
        changes = {
            "fingerprint": fingerprint([manifest.fingerprint, choice]),
            "shards": shards,
            "counts": manifest.counts.model_copy(update={"rows": rows}),
        }
        return Subset(dataset.location, manifest.model_copy(update=changes), dataset, kept)

    def _masks(self, dataset: Dataset, split: Split) -> dict[str, NDArray[np.bool_]]:
        shards = dataset.shards(split)
        if not (self.infobox or self.exclude_infobox or split in self.max_rows):
            return {shard.path: np.ones(shard.rows, bool) for shard in shards}
        types = [column(dataset, shard, "infobox") for shard in shards]
        admitted = {name: self.admits(name) for name in set().union(*types)}
        kept_N = np.array([admitted[name] for names in types for name in names], bool)
        if split in self.max_rows:
            ids = (column(dataset, one, "id") if split == "train" else dataset.table_ids(one) for one in shards)
            rank_N = np.array(list(map(sample_rank, chain.from_iterable(ids))), np.uint64)
            kept_N &= np.isin(rank_N, np.unique(rank_N[kept_N])[: self.max_rows[split]])
        masks = np.split(kept_N, np.cumsum([len(names) for names in types], dtype=int))[:-1]
        return {shard.path: mask for shard, mask in zip(shards, masks, strict=True)}


@dataclass(frozen=True)
class Subset(Dataset):
    """A view of some rows of a dataset. Its manifest counts only those."""

    whole: Dataset = dataclasses.field(repr=False)
    kept: Mapping[str, NDArray[np.bool_]] = dataclasses.field(repr=False, compare=False)
    """A mask of the rows of each shard, by its path."""

    def is_intact(self, shard: Shard, again: bool = False) -> bool:
        return self.whole.is_intact(shard, again)

    def batches(self, shard: Shard, columns: Sequence[str] | None = None, size: int = 2048) -> Iterator[pa.RecordBatch]:
        kept = self.kept[shard.path]
        return _filtered(self.whole.batches(shard, columns, size) if kept.any() else (), kept)

    def span(self, shard: Shard, rows: range, size: int = 2048) -> Iterator[pa.RecordBatch]:
        if not rows:
            return iter(())
        kept = self.kept[shard.path]
        first, last = map(int, np.flatnonzero(kept)[[rows[0], rows[-1]]])
        whole = shard.model_copy(update={"rows": len(kept)})
        return _filtered(self.whole.span(whole, range(first, last + 1), size), kept[first:])


def infobox_types(datasets: Sequence[Dataset]) -> Counter[str]:
    return Counter(name for data in datasets for shard in data.shards() for name in column(data, shard, "infobox"))


def column(dataset: Dataset, shard: Shard, name: str) -> list[str]:
    return [text or "" for batch in dataset.batches(shard, [name]) for text in batch[name].to_pylist()]


def _filtered(batches: Iterable[pa.RecordBatch], kept: NDArray[np.bool_]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        mask, kept = kept[: len(batch)], kept[len(batch) :]
        if mask.any():
            yield batch.filter(mask)

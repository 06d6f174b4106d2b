"""One pass over a dataset that runs every check, and records the rows and files that each one hits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from boxscribe.pipelines.checks.base import MAX_EXAMPLES, FileCheck, Measurement, RowCheck, SpanningCheck
from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.registry import Registry, checks_of
from boxscribe.pipelines.checks.row_hashes import KEY, Keys, keys_of
from boxscribe.pipelines.checks.tolerant_reader import TolerantReader
from boxscribe.pipelines.progress import ProgressBar
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.ragged import Integers
from boxscribe.schemas.rows import REJECT_SCHEMA


@dataclass(frozen=True)
class Scan:
    """What each check found. Rows are numbered from 0, through the shards in the manifest's order."""

    dataset: Dataset
    ids: pa.ChunkedArray
    keys: Keys
    rows: Mapping[str, Integers]
    files: Mapping[str, list[str]]

    def measurements(self) -> dict[str, Measurement]:
        """Each check's hits, as a share of the shards for a check of files, and otherwise of the rows."""
        shards = len(self.dataset.manifest.shards) + len(self.dataset.manifest.reject_shards)
        measured = {}
        for name, paths in self.files.items():
            measured[name] = Measurement(len(paths), len(paths) / max(shards, len(paths), 1), paths)
        for name, rows in self.rows.items():
            ids = [self.ids[row].as_py() or f"row {row}" for row in rows[:MAX_EXAMPLES]]
            measured[name] = Measurement(len(rows), len(rows) / max(len(self.ids), 1), ids)
        return measured


def scan(
    dataset: Dataset,
    checks: Registry,
    hash_rows: Callable[[RowBatch], Keys] = keys_of,
    on_batch: Callable[[RowBatch, Keys], None] | None = None,
) -> Scan:
    """Run `checks`. `hash_rows` gives what the spanning checks need of a batch, and `on_batch` sees each batch once."""
    reader, row_checks = TolerantReader(dataset), checks_of(RowCheck, checks)
    ids, keys = [], []
    hits = {check.name: [np.empty(0, np.int64)] for check in row_checks}
    with ProgressBar("Checking", sum(shard.rows for shard in dataset.shards())) as progress:
        for batch in reader.row_batches():
            for check in row_checks:
                hits[check.name].append(batch.first_row + np.flatnonzero(check.find(batch)))
            ids.append(batch.rows["id"])
            keys.append(hash_rows(batch))
            if on_batch:
                on_batch(batch, keys[-1])
            progress.advance(len(batch.rows))
        for shard in dataset.manifest.reject_shards:
            for _ in reader.batches(shard, REJECT_SCHEMA):
                pass

        all_keys = np.concatenate(keys) if keys else np.empty(0, KEY)
        rows = {name: np.concatenate(parts) for name, parts in hits.items()}
        for spanning in checks_of(SpanningCheck, checks):
            rows[spanning.name] = np.flatnonzero(spanning.find(all_keys) if keys else [])
        files = {check.name: check.find(reader) for check in checks_of(FileCheck, checks)}
    return Scan(dataset, pa.chunked_array(ids, pa.string()), all_keys, rows, files)

"""One pass over a dataset that runs every check, and tells which rows and files each one hits."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from boxscribe.pipelines.checks.base import FileCheck, RowCheck, SpanningCheck
from boxscribe.pipelines.checks.batch import Integers, RowBatch
from boxscribe.pipelines.checks.registry import CATALOGUE, Catalogue, checks_of
from boxscribe.pipelines.checks.row_hashes import KEY, Keys, keys_of
from boxscribe.pipelines.checks.tolerant_reader import Reading
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import REJECT_SCHEMA, ROW_SCHEMA, Split

VALIDATION_ROWS = 32_768
"""A validation costs about the same for ten rows as for this many, so measures are gathered first."""


@dataclass(frozen=True)
class Scan:
    """What each check found. Rows are numbered from 0, through the shards in the manifest's order."""

    ids: pa.ChunkedArray
    keys: Keys
    rows: Mapping[str, Integers]
    files: Mapping[str, list[str]]


@dataclass(frozen=True)
class _Digest:
    """All that is kept of a batch."""

    ids: pa.Array
    keys: Keys
    measures: pa.Table


def scan(
    dataset: Dataset,
    validate: Callable[[pa.Table], Mapping[str, Integers]],
    catalogue: Catalogue = CATALOGUE,
    remember: Callable[[RowBatch, Split], Keys] = keys_of,
) -> Scan:
    """Run the catalogue's checks.

    `validate` takes a column of measures for each check of rows, and gives the indexes that are out of bounds.
    `remember` sees each batch once, and gives what the checks across shards need of it.
    """
    reading = Reading(dataset)
    row_checks = checks_of(RowCheck, catalogue)
    ids: list[pa.Array] = []
    keys: list[Keys] = []
    hits: dict[str, list[Integers]] = {check.name: [np.empty(0, np.int64)] for check in row_checks}
    first_row = 0
    for digests in _gather(_digest(reading, row_checks, remember)):
        measures = pa.concat_tables(digest.measures for digest in digests)
        for name, indexes in validate(measures).items():
            hits[name].append(first_row + indexes)
        ids += [digest.ids for digest in digests]
        keys += [digest.keys for digest in digests]
        first_row += sum(len(digest.ids) for digest in digests)
    for shard in dataset.manifest.reject_shards:
        for _ in reading.batches(shard, REJECT_SCHEMA):
            pass

    all_keys = np.concatenate(keys) if keys else np.empty(0, KEY)
    rows = {name: np.concatenate(parts) for name, parts in hits.items()}
    for check in checks_of(SpanningCheck, catalogue):
        rows[check.name] = np.flatnonzero(check.find(all_keys) if keys else [])
    files = {check.name: check.find(reading) for check in checks_of(FileCheck, catalogue)}
    return Scan(pa.chunked_array(ids, pa.string()), all_keys, rows, files)


def _digest(reading: Reading, checks: list[RowCheck], remember: Callable[[RowBatch, Split], Keys]) -> Iterator[_Digest]:
    for shard in reading.dataset.shards():
        for rows in reading.batches(shard, ROW_SCHEMA):
            batch = RowBatch(rows, reading.pack)
            measures = {check.name: check.measure(batch).astype(np.int32) for check in checks}
            yield _Digest(rows["id"], remember(batch, shard.split or "train"), pa.table(measures))


def _gather(digests: Iterable[_Digest]) -> Iterator[list[_Digest]]:
    group: list[_Digest] = []
    size = 0
    for digest in digests:
        group.append(digest)
        size += len(digest.ids)
        if size >= VALIDATION_ROWS:
            yield group
            group, size = [], 0
    if size:
        yield group

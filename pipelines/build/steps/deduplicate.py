"""Find the pages that stand in the input more than once. The newest revision counts, and of equals the first."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boxscribe.pipelines.build.limit import Scope
from boxscribe.pipelines.build.page_log import ROW
from boxscribe.pipelines.build.workspace import Workspace
from boxscribe.pipelines.writer.shards import parquet_file, read_tables

BUCKET_PAGES = 1_500_000
"""About 200 MB while they are sorted."""

_PLACES = pa.schema([("unit", pa.int32()), ("position", pa.int64())])
_WINNER_FIRST = [
    ("page_id", "ascending"),
    ("revised", "descending"),
    ("revision_id", "descending"),
    ("unit", "ascending"),
    ("position", "ascending"),
]


@dataclass(frozen=True)
class Bucket:
    """The pages whose id is `number` modulo the count of buckets."""

    scope: Scope
    number: int


@dataclass(frozen=True)
class Losses:
    """For each unit with superseded pages in a bucket, how many of them were rows."""

    bucket: Bucket
    rows: dict[int, int]


def plan_buckets(scope: Scope) -> list[Bucket]:
    return [Bucket(scope, number) for number in range(_bucket_count(scope))]


def find_superseded(bucket: Bucket, workspace: Workspace) -> Losses:
    """Store where the bucket's superseded pages are. The revision that supersedes one needn't be a row itself."""
    superseded = _superseded(bucket, workspace) if bucket.scope.pages else None
    if not superseded:
        return Losses(bucket, {})
    with parquet_file(workspace.superseded(bucket.number), _PLACES, BUCKET_PAGES) as places:
        places.write(superseded.select(_PLACES.names))
    rows = Counter(superseded.filter(superseded["is_row"])["unit"].to_pylist())
    return Losses(bucket, {unit: rows[unit] for unit in pc.unique(superseded["unit"]).to_pylist()})


def superseded_positions(workspace: Workspace, buckets: tuple[int, ...], unit: int) -> NDArray[np.int64]:
    """The lines of the unit's ledger that `find_superseded` found in these buckets."""
    positions = [
        places.filter(pc.equal(places["unit"], unit))["position"].to_numpy()
        for bucket in buckets
        for places in read_tables(workspace.superseded(bucket))
    ]
    return np.concatenate([np.empty(0, np.int64), *positions])


def _bucket_count(scope: Scope) -> int:
    return max(math.ceil(scope.pages / BUCKET_PAGES), 1)


def _superseded(bucket: Bucket, workspace: Workspace) -> pa.Table:
    buckets = _bucket_count(bucket.scope)
    pieces = []
    for extent in bucket.scope.extents:
        for first, lines in extent.ledger(workspace, ["page_id", "revised", "revision_id", "fate"]):
            mine = np.flatnonzero(lines["page_id"].to_numpy() % buckets == bucket.number)
            piece = lines.drop_columns("fate").append_column("is_row", pc.equal(lines["fate"], ROW)).take(mine)
            piece = piece.append_column("unit", [np.full(len(mine), extent.unit, np.int32)])
            pieces.append(piece.append_column("position", [first + mine]))
    pages = pa.concat_tables(pieces).sort_by(_WINNER_FIRST)
    page_ids = pages["page_id"].to_numpy()
    return pages.take(1 + np.flatnonzero(page_ids[1:] == page_ids[:-1]))

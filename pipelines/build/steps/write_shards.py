"""The last phase: gather units' rows into the dataset's parts, less the superseded, and write the manifest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from boxscribe.pipelines.build.limit import Extent
from boxscribe.pipelines.build.page_log import REJECT, ROW, Tally, with_fate
from boxscribe.pipelines.build.spec import VERSIONS, Plan
from boxscribe.pipelines.build.steps.deduplicate import Losses, superseded_positions
from boxscribe.pipelines.build.workspace import Workspace
from boxscribe.pipelines.writer.dataset_card import WIKIPEDIA_LICENCE
from boxscribe.pipelines.writer.shards import PART_ROWS, PartWriter, publish, read_tables
from boxscribe.schemas.manifest import Counts, Damage, Manifest, Shard, TemplateCounts
from boxscribe.schemas.rows import REJECT_SCHEMA, SPLITS
from boxscribe.storage.location import Location


@dataclass(frozen=True)
class Part:
    """Consecutive units, each with the buckets that hold superseded pages of it. Part 0 also carries the damage."""

    number: int
    sources: Sequence[tuple[Extent, tuple[int, ...]]]
    damage: Sequence[Damage]


@dataclass(frozen=True)
class WrittenPart:
    part: Part
    shards: Sequence[Shard]
    tally: Tally


def plan_parts(losses: Sequence[Losses]) -> list[Part]:
    scope = losses[0].bucket.scope
    groups: list[list[tuple[Extent, tuple[int, ...]]]] = []
    rows = PART_ROWS
    for extent in scope.extents:
        if rows >= PART_ROWS:
            groups.append([])
            rows = 0
        lost = {loss.bucket.number: loss.rows[extent.unit] for loss in losses if extent.unit in loss.rows}
        groups[-1].append((extent, tuple(lost)))
        rows += extent.rows - sum(lost.values())
    damage = [found.damage for found in scope.damage]
    return [Part(number, sources, [] if number else damage) for number, sources in enumerate(groups)]


def write_part(part: Part, workspace: Workspace, out: Location) -> WrittenPart:
    tally = Tally()
    with PartWriter(out, part.number) as writer:
        for extent, buckets in part.sources:
            superseded = superseded_positions(workspace, buckets, extent.unit)
            row_stands: list[bool] = []
            for first, lines in extent.ledger(workspace):
                stands = ~np.isin(np.arange(first, first + len(lines)), superseded)
                standing = lines.filter(stands)
                tally.count(standing, superseded=len(lines) - len(standing))
                writer.add_rejects(with_fate(standing, REJECT).select(REJECT_SCHEMA.names))
                row_stands += stands[pc.equal(lines["fate"], ROW).to_numpy()].tolist()
            _copy_rows(workspace.rows(extent.unit), row_stands, writer)
    return WrittenPart(part, writer.shards(), tally)


def _copy_rows(file: Location, stands: Sequence[bool], writer: PartWriter) -> None:
    """`stands` says for each row whether to copy it, and ends where the limit is reached."""
    first = 0
    for rows in read_tables(file):
        writer.add_rows(rows.take(np.flatnonzero(stands[first : first + len(rows)])))
        first += len(rows)


def write_manifest(parts: Iterable[WrittenPart], plan: Plan) -> None:
    tally = Tally()
    shards: list[Shard] = []
    damage: list[Damage] = []
    for written in sorted(parts, key=lambda written: written.part.number):
        tally.add(written.tally)
        shards += written.shards
        damage += written.part.damage
    counts = Counts(
        pages=tally.pages,
        rows={split: sum(shard.rows for shard in shards if shard.split == split) for split in SPLITS},
        rejects=_most_first(tally.rejects),
        skipped=_most_first(tally.skipped),
    )
    assert counts.pages == counts.total_rows + tally.rejects.total() + tally.skipped.total()
    manifest = Manifest(
        fingerprint=plan.fingerprint,
        origin="dump",
        custom_pack=plan.custom_pack,
        lang=plan.site.lang,
        licence=WIKIPEDIA_LICENCE,
        inputs=list(plan.inputs),
        settings=plan.settings,
        versions=VERSIONS,
        shards=[shard for split in SPLITS for shard in shards if shard.split == split],
        reject_shards=[shard for shard in shards if shard.split is None],
        counts=counts,
        templates=TemplateCounts(**{fate: _most_first(names) for fate, names in tally.templates.items()}),
        damage=damage,
    )
    publish(plan.out, manifest, plan.pack_text)


def _most_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

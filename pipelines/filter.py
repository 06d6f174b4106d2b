"""A cleaned copy of a dataset. Rows keep their split and order, and each dropped row is listed among the rejects."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.option_types import takes
from boxscribe.options import FilterOptions
from boxscribe.pipelines.audit.minhash import sketched_keys_of
from boxscribe.pipelines.audit.registry import AUDIT_CHECKS, AUDIT_VERSION
from boxscribe.pipelines.checks.base import WARNING, FileCheck, RowCheck, SpanningCheck
from boxscribe.pipelines.checks.batch import Mask, RowBatch, to_mask
from boxscribe.pipelines.checks.registry import CHECKS_VERSION, ROUTINE_CHECKS, checks_of
from boxscribe.pipelines.checks.row_hashes import keys_of
from boxscribe.pipelines.checks.rules import files
from boxscribe.pipelines.checks.scan import scan
from boxscribe.pipelines.progress import ProgressBar
from boxscribe.pipelines.writer.dataset_card import owners_terms
from boxscribe.pipelines.writer.shards import PartWriter, contents, dataset_output, finished, publish
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.infobox_patterns import matches, require_matches
from boxscribe.schemas.manifest import Shard
from boxscribe.schemas.ragged import Integers
from boxscribe.schemas.rows import FLAGS, REJECT_SCHEMA, ROW_SCHEMA
from boxscribe.storage.location import Location

_DAMAGE = (files.missing_shard, files.wrong_checksum, files.unreadable_shard, files.wrong_schema, files.wrong_count)


@takes(FilterOptions)
def filter_dataset(options: FilterOptions) -> Dataset:
    """Copy a dataset without some of its rows. The others keep their split and order.

    Returns:
        The copy, not yet checked. It lists the dropped rows among its rejects.

    Raises:
        InputError: A finding, flag or type is unknown, no row would be left, or `out` holds something else.
    """
    source, out = Dataset.open(options.dataset), Location.of(options.out)
    drop, min_coverage, infoboxes = sorted(set(options.drop)), options.min_coverage, sorted(set(options.infoboxes))
    _validate_request(options, source, out)
    output = dataset_output(out, [source.location], options.overwrite)
    terms = owners_terms(source)
    settings = source.manifest.settings | {
        "source": source.source.model_dump() | ({"terms": terms} if terms else {}),
        "drop": drop,
        "min_coverage": min_coverage,
        "infoboxes": infoboxes,
    }
    versions = source.manifest.versions | {"checks": CHECKS_VERSION, "audit": AUDIT_VERSION}

    def hashed(versions: Mapping[str, int]) -> str:
        return fingerprint([source.manifest.fingerprint, drop, min_coverage, infoboxes, versions, terms])

    wanted = hashed(versions)
    if output.may_keep(wanted) and (done := finished(out, wanted, lambda stored: hashed(stored.versions))):
        return done

    pack = source.pack_text()
    reasons = _findings(source, drop) | dict(_criteria(source, min_coverage, infoboxes))
    # A row that has several defects counts under the first.
    reason_of_row = np.select(list(reasons.values()), range(len(reasons)), default=-1)
    if not (reason_of_row < 0).any():
        raise InputError(f"No row of {source.location} would be left. Drop fewer findings, or ask for less.")

    before = source.manifest.counts
    dropped = {reason: int((reason_of_row == number).sum()) for number, reason in enumerate(reasons)}
    changes = {"fingerprint": wanted, "origin": "filter", "settings": settings, "versions": versions, "benchmark": None}
    with output.writing(wanted) as target, ProgressBar("Copying", len(reason_of_row)) as progress:
        shards = list(_write(source, target, reason_of_row, list(reasons), progress))
        changes |= contents(shards, before.pages, dict(Counter(before.rejects) + Counter(dropped)), before.skipped)
        manifest = source.manifest.model_copy(update=changes)
        publish(target, manifest, pack)
    return Dataset(out, manifest)


def _validate_request(options: FilterOptions, source: Dataset, out: Location) -> None:
    if not options.drop and not options.infoboxes and options.min_coverage is None:
        raise InputError("Nothing says which rows to leave out. Give --drop, --min-coverage or --infobox.")
    droppable = {*FLAGS, *(name for name, check in AUDIT_CHECKS.items() if not isinstance(check, FileCheck))}
    for name in options.drop:
        if name not in droppable:
            raise InputError(f"--drop {name}: this is not a finding about rows, nor a flag. {suggest(name, droppable)}")
    if options.min_coverage is not None and not 0 <= options.min_coverage <= 1:
        raise InputError(f"--min-coverage {options.min_coverage}: give a share from 0 to 1, such as 0.5.")
    if out.is_within(source.location) or source.location.is_within(out):
        raise InputError(f"--out {out} overlaps the dataset that is read. Choose a folder apart from it.")


def _findings(source: Dataset, drop: Sequence[str]) -> dict[str, Mask]:
    """Mark the rows of each finding or flag in `drop`. A damaged source is refused."""
    wanted = (AUDIT_CHECKS.get(name) or _flag_check(name) for name in drop)
    checks = {check.name: check for check in (*_DAMAGE, *wanted)}
    needs_sketches = any(check.name not in ROUTINE_CHECKS for check in checks_of(SpanningCheck, checks))
    found = scan(source, checks, sketched_keys_of if needs_sketches else keys_of)
    for name, paths in found.files.items():
        if paths:
            raise InputError(f"{source.location} is damaged at {paths[0]} ({name}). {checks[name].remedy}")
    return {name: np.bincount(found.rows[name], minlength=len(found.ids)) > 0 for name in drop}


def _flag_check(flag: str) -> RowCheck:
    def find(batch: RowBatch) -> Integers:
        return batch.flags.sum(to_mask(pc.equal(batch.flags.value_N, flag)))

    return RowCheck(flag, WARNING, meaning="The row has this flag.", remedy="", find=find)


def _criteria(source: Dataset, min_coverage: float | None, infoboxes: Sequence[str]) -> Iterator[tuple[str, Mask]]:
    with ProgressBar("Choosing rows"):
        batches = [batch for shard in source.shards() for batch in source.batches(shard, ["coverage", "infobox"])]
    rows = pa.Table.from_batches(batches) if batches else ROW_SCHEMA.empty_table()
    if min_coverage is not None:
        yield "below_min_coverage", ~to_mask(pc.greater_equal(rows["coverage"], pa.scalar(min_coverage, pa.float32())))
    if infoboxes:
        types = Counter(rows["infobox"].drop_null().to_pylist())
        if not any(types):
            raise InputError(f"--infobox: {source.location} has no infobox types, as imports have none. Leave it out.")
        require_matches("--infobox", infoboxes, types)
        wanted = pa.array([name for name in types if matches(name, infoboxes)])
        yield "other_infobox", ~to_mask(pc.is_in(rows["infobox"], wanted))


def _write(
    source: Dataset, out: Location, reason_of_row: Integers, reasons: Sequence[str], progress: ProgressBar
) -> Iterator[Shard]:
    """Write one part for each shard of the source. `reason_of_row` indexes `reasons`, with -1 for a kept row."""
    first_row = 0
    for number, shard in enumerate((*source.shards(), *source.manifest.reject_shards)):
        with PartWriter(out, number, source.schema) as part:
            for rows in map(pa.table, source.batches(shard)):
                if shard.split is None:
                    part.add_rejects(rows)
                    continue
                reason = reason_of_row[first_row : first_row + len(rows)]
                first_row += len(rows)
                progress.advance(len(rows))
                part.add_rows(rows.filter(reason < 0), shard.split)
                if len(gone := rows.filter(reason >= 0)):
                    why = pa.array(reasons).take(reason[reason >= 0])
                    part.add_rejects(pa.table([gone["page_id"], gone["title"], why, gone["id"]], schema=REJECT_SCHEMA))
        yield from part.shards()

"""Checks of the files, and of what the manifest says about them."""

import posixpath

from boxscribe.pipelines.checks.base import ERROR, WARNING, file_check
from boxscribe.pipelines.checks.tolerant_reader import TolerantReader
from boxscribe.schemas.dataset import DATA, PACK, REPAIR
from boxscribe.schemas.rows import SPLITS

_RESTORE = "Restore it from a copy, or make the dataset again with --overwrite."


@file_check(ERROR, meaning="A shard that the manifest lists isn't there.", remedy=REPAIR)
def missing_shard(reader: TolerantReader) -> list[str]:
    return reader.missing


@file_check(ERROR, meaning="A shard's size or checksum isn't the one in the manifest.", remedy=REPAIR)
def wrong_checksum(reader: TolerantReader) -> list[str]:
    return reader.changed


@file_check(ERROR, meaning="A shard is cut short, corrupt, or not a Parquet file.", remedy=_RESTORE)
def unreadable_shard(reader: TolerantReader) -> list[str]:
    return reader.unreadable


@file_check(ERROR, meaning="A shard's columns or types aren't those of the dataset format.", remedy=_RESTORE)
def wrong_schema(reader: TolerantReader) -> list[str]:
    return reader.wrong_schema


@file_check(ERROR, meaning="The language pack is missing, changed or invalid.", remedy=REPAIR)
def unreadable_pack(reader: TolerantReader) -> list[str]:
    return [] if reader.pack else [PACK]


@file_check(
    ERROR,
    meaning="A file under data/ isn't in the manifest. Other tools would read it as part of the dataset.",
    remedy="Move the file out of data/.",
)
def stray_file(reader: TolerantReader) -> list[str]:
    listed = {shard.path for shard in reader.dataset.shards()}
    found = (f"{DATA}/{name}" for name in (reader.dataset.location / DATA).files())
    # Readers of Parquet folders skip hidden files, such as macOS's .DS_Store.
    return [path for path in found if path not in listed and not posixpath.basename(path).startswith(".")]


@file_check(ERROR, meaning="A shard's folder isn't that of its split in the manifest.", remedy=_RESTORE)
def misplaced_shard(reader: TolerantReader) -> list[str]:
    return [
        shard.path
        for shard in reader.dataset.shards()
        if shard.split is None or posixpath.dirname(shard.path) != f"{DATA}/split={shard.split}"
    ]


@file_check(ERROR, meaning="A count in the manifest disagrees with the shards or the other counts.", remedy=_RESTORE)
def wrong_count(reader: TolerantReader) -> list[str]:
    dataset, counts = reader.dataset, reader.dataset.manifest.counts
    rejects = sum(counts.rejects.values())
    stated_and_summed = {
        "pages": (counts.pages, counts.total_rows + rejects + sum(counts.skipped.values())),
        "rejects": (rejects, sum(shard.rows for shard in dataset.manifest.reject_shards)),
        **{
            f"rows.{split}": (counts.rows.get(split, 0), sum(shard.rows for shard in dataset.shards(split)))
            for split in SPLITS
        },
    }
    wrong = [f"counts.{name}" for name, (stated, summed) in stated_and_summed.items() if stated != summed]
    return wrong + reader.miscounted


@file_check(
    ERROR,
    meaning="The training split has no rows.",
    remedy="Make the dataset from more input, or import it with --resplit. The manifest says where the pages went.",
)
def empty_training_split(reader: TolerantReader) -> list[str]:
    return [] if any(shard.rows for shard in reader.dataset.shards("train")) else ["train"]


@file_check(
    WARNING,
    meaning="The valid or test split has no rows, so there is nothing to stop early or to evaluate on.",
    remedy="Make the dataset from more input.",
)
def empty_evaluation_split(reader: TolerantReader) -> list[str]:
    return [split for split in SPLITS[1:] if not any(shard.rows for shard in reader.dataset.shards(split))]


@file_check(
    WARNING,
    meaning="An input was damaged, and the pages at that place were lost.",
    remedy="Download the input again, and build from the undamaged copy.",
)
def damaged_input(reader: TolerantReader) -> list[str]:
    return [str(damage) for damage in reader.dataset.manifest.damage]

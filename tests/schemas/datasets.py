"""Small datasets of invented people, written without the pipeline."""

from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from boxscribe.schemas.dataset import MANIFEST, PACK, Dataset
from boxscribe.schemas.manifest import Counts, Manifest, Shard
from boxscribe.schemas.rows import SPLITS, TITLE_KEY, Field, Mention, Reject, Row, rejects_to_arrow, rows_to_arrow
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.storage.location import Location


def invented_row(number):
    """A valid row whose id, table and sentence are unlike those of any other number."""
    family = f"Quill{number}"
    sentence = f"Mara {family} (born 1920) is a poet."
    return Row(
        id=f"enwiki:{number}",
        lang="en",
        page_id=number,
        revision_id=number,
        revised=datetime(2024, 1, 1, tzinfo=UTC),
        title=f"Mara {family}",
        infobox="person",
        fields=[
            Field(TITLE_KEY, f"Mara {family}", ["Mara", family], [0]),
            Field("birth_date", "1920", ["1920"], [0]),
            Field("occupation", "Critic, Poet", ["Critic", ",", "Poet"], [0, 2]),
        ],
        sentence=sentence,
        sentence_tokens=tokenize(sentence),
        selection=[[True, True], [True], [False, False, True]],
        plan=[Mention(*step, "exact") for step in [(0, 0, 0), (0, 1, 1), (1, 0, 4), (2, 2, 8)]],
        coverage=0.75,
        flags=[],
    )


def write_dataset(folder, shards, pack=""):
    """`shards` holds pairs of a split and its content: rows, or an Arrow table."""
    location = Location.of(folder)
    written = [
        _write_shard(location, f"data/split={split}/part-{index}.parquet", split, content)
        for index, (split, content) in enumerate(shards)
    ]
    rejects = rejects_to_arrow([Reject(0, "Noor Tal", "empty_table")])
    rows = {split: sum(shard.rows for shard in written if shard.split == split) for split in SPLITS}
    (location / PACK).write_text(pack)
    Manifest(
        fingerprint="invented",
        origin="dump",
        lang="en",
        licence="CC0-1.0",
        inputs=[],
        settings={},
        versions={},
        shards=written,
        reject_shards=[_write_shard(location, "rejects/part-0.parquet", None, rejects)],
        counts=Counts(pages=sum(rows.values()) + 3, rows=rows, rejects={"empty_table": 1}, skipped={"redirect": 2}),
    ).write(location / MANIFEST)
    return Dataset.open(location)


def edit_manifest(dataset, **changes):
    dataset.manifest.model_copy(update=changes).write(dataset.location / MANIFEST)
    return Dataset.open(dataset.location)


def flip_bit(file):
    """Damage a file as a bad disk does: one bit in its middle, and its size unchanged."""
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(bytes(content))


def _write_shard(location, path, split, content):
    table, file = content if isinstance(content, pa.Table) else rows_to_arrow(content), location / path
    with file.create() as stream:
        pq.write_table(table, stream, compression="zstd")
    return Shard(path=path, split=split, rows=len(table), size=file.size(), sha256=file.sha256())

"""Make a large multistream dump, or a large dataset, by repeating a small one."""

import bz2
import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from boxscribe.pipelines.writer.shards import PART_ROWS, PartWriter, contents, publish
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.dataset import MANIFEST, Dataset
from boxscribe.schemas.manifest import Shard
from boxscribe.storage.location import Location

_PAGES_PER_STREAM = 100
_PAGE = re.compile(rb"[ \t]*<page>.*?</page>\n?", re.DOTALL)
_ID = re.compile(rb"(?<=<id>)\d+")
"""Matches ids. A page's first is its own; those of its revision and contributor come later."""


def repeated(dump: Path, copies: int, folder: Path) -> Path:
    """A dump in `folder` with every page of `dump` that many times, under new ids. It is made once, and kept."""
    target = folder / f"{dump.name.partition('.')[0]}-{Location.of(dump).sha256()[:8]}-x{copies}.xml.bz2"
    if target.exists():
        return target
    xml = bz2.decompress(dump.read_bytes())
    pages = _PAGE.findall(xml)
    stride = max(map(_page_id, pages))
    with Location.of(target).create() as file:
        file.write(bz2.compress(xml[: xml.index(pages[0])]))
        for copy in range(copies):
            for start in range(0, len(pages), _PAGES_PER_STREAM):
                stream = pages[start : start + _PAGES_PER_STREAM]
                file.write(bz2.compress(b"".join(_renumbered(page, copy * stride) for page in stream)))
        file.write(bz2.compress(b"</mediawiki>\n"))
    return target


def repeated_rows(dataset: Dataset, rows: int, out: Location) -> Dataset:
    """A dataset of so many rows, which repeats those of `dataset` under new ids. It is made once, and kept."""
    if (out / MANIFEST).is_file():
        return Dataset.open(out)
    whole = pa.Table.from_batches(batch for shard in dataset.shards() for batch in dataset.batches(shard))
    shards: list[Shard] = []
    for number, start in enumerate(range(0, rows, PART_ROWS)):
        serial_N = np.arange(start, min(start + PART_ROWS, rows))
        copies = whole.take(serial_N % len(whole))
        ids = pa.array(f"copy:{serial}" for serial in serial_N)
        with PartWriter(out, number) as part:
            part.add_rows(copies.set_column(0, whole.field("id"), ids))
        shards += part.shards()
    changes = {"fingerprint": fingerprint([dataset.manifest.fingerprint, rows]), **contents(shards, rows, {}, {})}
    return publish(out, dataset.manifest.model_copy(update=changes), dataset.pack_text())


def _page_id(page: bytes) -> int:
    return int(next(_ID.finditer(page))[0])


def _renumbered(page: bytes, shift: int) -> bytes:
    return _ID.sub(b"%d" % (_page_id(page) + shift), page, count=1)

"""Decode a split in parts, which several workers can share and an interrupted evaluation keeps."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa

from boxscribe.options import Device
from boxscribe.progress import Progress
from boxscribe.schemas.base import StrictModel
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split, rows_from_arrow
from boxscribe.storage.location import Location
from boxscribe.support.checker import Checker
from boxscribe.training.data.row_ranges import windows
from boxscribe.training.evaluation.prediction_lines import to_line
from boxscribe.training.inference.run import Run
from boxscribe.training.inference.tasks import TaskMap
from boxscribe.training.metrics.scorers import SCORERS

PART_ROWS = 512


class Part(StrictModel):
    number: int
    lines: list[str]
    """Its lines of the predictions file."""
    unsupported: int
    """The number of its sentences that say something which their table doesn't support."""


@dataclass(frozen=True)
class Decoder:
    """The task that decodes one part."""

    run: Run
    planner: Run | None
    faithful: bool
    pack_text: str

    def __call__(self, numbered: tuple[int, pa.Table], device: Device | None) -> Part:
        number, table = numbered
        run, planner = self.run.on(device), self.planner and self.planner.on(device)
        rows, scorer = rows_from_arrow(table), SCORERS[run.task]
        tables = (row.table if planner else run.source(row) for row in rows)
        pairs = list(zip(rows, run.predict(tables, planner, self.faithful), strict=True))
        lines = [to_line(scorer, row, one) for row, one in pairs]
        if run.task != "sentence":
            return Part(number=number, lines=lines, unsupported=0)
        checker = Checker.of(self.pack_text)
        unsupported = sum(checker.check(row.fields, one.tokens).unsupported > 0 for row, one in pairs)
        return Part(number=number, lines=lines, unsupported=unsupported)


def decode_parts(decoder: Decoder, dataset: Dataset, split: Split, folder: Location, task_map: TaskMap) -> list[Part]:
    """All parts of the split, in order. Those that `folder` lacks are decoded, and stored there."""
    parts = {part.number: part for part in _stored(folder)}
    batches = (batch for shard in dataset.shards(split) for batch in dataset.batches(shard))
    missing = ((number, table) for number, table in enumerate(windows(batches, PART_ROWS)) if number not in parts)
    total, done = sum(shard.rows for shard in dataset.shards(split)), sum(len(part.lines) for part in parts.values())
    with Progress(f"decoding the {split} split", total, done=done) as progress:
        for part in task_map(decoder, missing):
            (folder / f"{part.number:06}.json.gz").write_bytes(gzip.compress(part.model_dump_json().encode()))
            parts[part.number] = part
            progress.advance(len(part.lines))
    return [parts[number] for number in sorted(parts)]


def _stored(folder: Location) -> Iterator[Part]:
    """The parts that are whole, by gzip's checksum."""
    for name in folder.files():
        with suppress(gzip.BadGzipFile, EOFError, zlib.error, ValueError, FileNotFoundError):
            yield Part.model_validate_json(gzip.decompress((folder / name).read_bytes()))

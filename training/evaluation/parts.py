"""Decode a split in parts, which several workers can share and an interrupted evaluation keeps."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from more_itertools import chunked

from boxscribe.options import Device
from boxscribe.progress import Progress
from boxscribe.schemas.base import StrictModel
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Example, Split
from boxscribe.storage.location import Location
from boxscribe.support.checker import Checker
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

    def __call__(self, numbered: tuple[int, Sequence[Example]], device: Device | None) -> Part:
        number, examples = numbered
        run, planner = self.run.on(device), self.planner and self.planner.on(device)
        rows, scorer = [example.row for example in examples], SCORERS[run.task]
        tables = (row.table if planner else run.source(row) for row in rows)
        pairs = list(zip(examples, run.predict(tables, planner, self.faithful), strict=True))
        lines = [to_line(scorer, example, one) for example, one in pairs]
        if run.task != "sentence":
            return Part(number=number, lines=lines, unsupported=0)
        checker = Checker.of(self.pack_text)
        unsupported = sum(checker.check(example.row.fields, one.tokens).unsupported > 0 for example, one in pairs)
        return Part(number=number, lines=lines, unsupported=unsupported)


def decode_parts(decoder: Decoder, dataset: Dataset, split: Split, folder: Location, task_map: TaskMap) -> list[Part]:
    """All parts of the split, in order. Those that `folder` lacks are decoded, and stored there."""
    parts = {part.number: part for part in _stored(folder)}
    missing = (part for part in enumerate(chunked(dataset.examples(split), PART_ROWS)) if part[0] not in parts)
    total, done = dataset.count_tables(split), sum(len(part.lines) for part in parts.values())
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

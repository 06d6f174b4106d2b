"""Training as the rows and the workers grow. Prints Markdown. Linux only."""

import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import psutil
import pyarrow as pa
import typer

import boxscribe
from boxscribe.pipelines.writer.shards import PART_ROWS, ROW_GROUP_ROWS, PartWriter
from boxscribe.schemas.dataset import MANIFEST, PACK, Dataset
from boxscribe.schemas.manifest import Counts, Manifest, Shard
from boxscribe.schemas.rows import ROW_SCHEMA, TITLE_KEY, Split
from boxscribe.schemas.run_files import HISTORY
from boxscribe.storage.location import Location
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.history import History
from boxscribe.training.ray_train.cluster import ray_cluster

_VALID_ROWS = 128
_JOBS = ("poet", "judge", "painter", "chemist", "singer")
_ONE_CHEAP_EPOCH = (
    "--model=lebret",
    "--preset=tiny",
    "--set=epochs=1",
    "--set=batch_size=256",
    "--set=trim_targets=false",
    "--unchecked",
)

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def memory(rows: Annotated[list[int], typer.Argument(help="Numbers of training rows.")]) -> None:
    """Peak memory of `boxscribe train` with one worker, over a whole epoch of invented people."""
    print("| Training rows | Driver | Worker |\n|--:|--:|--:|")
    for count in rows:
        with tempfile.TemporaryDirectory() as folder:
            dataset = generate(Location.of(folder) / "dataset", count)
            command = ["train", dataset.location.url, "--out", f"{folder}/run", *_ONE_CHEAP_EPOCH]
            driver, worker = peaks([sys.executable, "-m", "boxscribe", *command])
        print(f"| {count:,} | {driver / 1e6:,.0f} MB | {worker / 1e6:,.0f} MB |", flush=True)


@app.command()
def workers(
    dataset: str,
    model: str = "bifocal",
    preset: str = "cpu",
    rows: Annotated[int, typer.Option(min=1)] = 960,
    batch_size: Annotated[int, typer.Option(min=1)] = 32,
    epochs: Annotated[int, typer.Option(min=2)] = 4,
) -> None:
    """Wall time of an epoch with its validation, on one thread a worker: the median of those after the first."""
    os.environ["OMP_NUM_THREADS"] = "1"
    sample = RowFilter(max_rows={"train": rows, "valid": max(rows // 8, 1)})
    settings = {"epochs": epochs, "patience": epochs, "batch_size": batch_size, "trim_targets": False}
    seconds = {}
    with tempfile.TemporaryDirectory() as folder, ray_cluster():
        for count in (1, 2):
            out = Location.of(folder) / str(count)
            boxscribe.train(
                sample.apply(Dataset.open(dataset)),
                out,
                model=model,
                preset=preset,
                settings=settings,
                workers=count,
                gpus_per_worker=0,
            )
            seconds[count] = statistics.median(epoch.seconds for epoch in History.read(out / HISTORY).epochs[1:])
    print("| Workers | Seconds an epoch | Speed-up |\n|--:|--:|--:|")
    for count, taken in seconds.items():
        print(f"| {count} | {taken:.1f} | {seconds[1] / taken:.2f} |")


def peaks(command: list[str]) -> tuple[int, int]:
    """The kernel's high-water marks of resident memory: the command's own, and that of its training worker."""
    driver = worker = 0
    with subprocess.Popen(command, stdout=sys.stderr, env=os.environ | {"OMP_NUM_THREADS": "1"}) as process:
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                driver = max(driver, _high_water(process.pid))
                for child in psutil.Process(process.pid).children(recursive=True):
                    if child.name().startswith("ray::RayTrain"):
                        worker = max(worker, _high_water(child.pid))
            time.sleep(0.5)
    if process.returncode or not worker:
        sys.exit("The training failed, or its worker wasn't found.")
    return driver, worker


def _high_water(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def generate(out: Location, rows: int) -> Dataset:
    people = map(_person, itertools.count())
    parts: list[tuple[Split, int]] = [("train", min(PART_ROWS, rows - start)) for start in range(0, rows, PART_ROWS)]
    shards: list[Shard] = []
    for number, (split, size) in enumerate([*parts, ("valid", _VALID_ROWS)]):
        with PartWriter(out, number) as part:
            for table in _tables(itertools.islice(people, size)):
                part.add_rows(table, split)
        shards += part.shards()
    manifest = Manifest(
        fingerprint=f"invented-{rows}",
        origin="import",
        lang="en",
        licence="CC0-1.0",
        inputs=[],
        settings={},
        versions={},
        shards=shards,
        reject_shards=[],
        counts=Counts(
            pages=rows + _VALID_ROWS, rows={"train": rows, "valid": _VALID_ROWS, "test": 0}, rejects={}, skipped={}
        ),
    )
    (out / PACK).write_text("")
    manifest.write(out / MANIFEST)
    return Dataset.open(out)


def _tables(records: Iterator[dict[str, Any]]) -> Iterator[pa.Table]:
    while group := list(itertools.islice(records, ROW_GROUP_ROWS)):
        yield pa.Table.from_pylist(group, ROW_SCHEMA)


def _person(number: int) -> dict[str, Any]:
    """Everyone has a family name of their own, so the words to count grow with the rows."""
    name, year, jobs = [f"Ada{number % 997}", f"Quill{number}"], str(1900 + number % 101), _JOBS[: 1 + number % 5]
    table = {TITLE_KEY: name, "birth_date": [year], "occupation": jobs}
    sentence = [*name, "(", "born", year, ")", "is", "a", *jobs, "."]
    return {
        "id": str(number),
        "lang": "en",
        "title": " ".join(name),
        "infobox": "person",
        "fields": [
            {"key": key, "value": " ".join(tokens), "tokens": tokens, "item_starts": [0]}
            for key, tokens in table.items()
        ],
        "sentence": " ".join(sentence),
        "sentence_tokens": sentence,
        "selection": [[False] * len(tokens) for tokens in table.values()],
        "plan": [],
        "coverage": 1,
        "flags": [],
    }


if __name__ == "__main__":
    app()

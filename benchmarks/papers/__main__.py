"""Train every system of both papers, and write their tables. The same command resumes. See docs/comparisons.md."""

import argparse
import dataclasses
import math
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress

from benchmarks.papers.markdown import ScoreTable
from benchmarks.papers.schedule import work_through
from benchmarks.papers.systems import SCALES
from benchmarks.papers.tables import comparisons
from benchmarks.papers.tasks import Bench
from boxscribe.errors import BoxscribeError, InputError
from boxscribe.messages import suggest
from boxscribe.schemas.dataset import Dataset
from boxscribe.storage.location import Location

_DATASETS = {"en": "English biographies", "fr": "French ones", "de": "German ones", "rotowire": "RotoWire"}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    datasets = {name: Dataset.open(folder) for name in _DATASETS if (folder := getattr(options, name))}
    for name, dataset in datasets.items():
        if dataset.manifest.settings.get("resplit") is False:
            raise InputError(f"--{name}: this corpus's own splits share rows. Import it again with --resplit.")
    scale = SCALES[options.scale]
    scale = dataclasses.replace(scale, epochs=options.epochs or scale.epochs)
    pending = _choose(comparisons(scale), options.only, set(datasets))
    out = Location.of(options.out)
    bench = Bench(datasets, out, options.split)

    rows_of: dict[str, int] = {}
    scorings = [scoring for table in pending for scoring in table.scorings]
    with (
        suppress(KeyboardInterrupt),
        closing(work_through(scorings, bench, options.jobs, 60 * options.minutes)) as work,
    ):
        for name, rows in work:
            rows_of[name] = rows
            for table in [table for table in pending if table.is_complete(rows_of)]:
                text = table.markdown(table.compare(bench), rows_of, options.split)
                (out / f"{table.name}.md").write_text(text)
                print(text, flush=True)
                pending.remove(table)
    if pending:
        print(f"Not finished: {', '.join(table.name for table in pending)}. The same command resumes.", file=sys.stderr)
    return 3 if pending else 0


def _choose(tables: Sequence[ScoreTable], only: Sequence[str], datasets: set[str]) -> list[ScoreTable]:
    possible = {table.name: table for table in tables if table.scorings[0].system.dataset in datasets}
    if not possible:
        raise InputError(f"Give at least one of {', '.join(f'--{name}' for name in _DATASETS)}.")
    for name in only:
        if name not in possible:
            raise InputError(f"--only {name}: the datasets given make no such table. {suggest(name, possible)}")
    return [possible[name] for name in dict.fromkeys(only or possible)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    for name, content in _DATASETS.items():
        parser.add_argument(f"--{name}", metavar="DATASET", help=content)
    parser.add_argument("--out", required=True, help="the folder for the runs and the tables")
    parser.add_argument("--scale", choices=SCALES, default="small", help="tiny only shows that all of it runs")
    parser.add_argument("--epochs", type=_count, help="in place of the scale's")
    parser.add_argument("--only", nargs="+", default=[], metavar="TABLE", help="these tables, in this order")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--jobs", type=_count, default=2, help="systems at a time, each on one thread")
    parser.add_argument("--minutes", type=float, default=math.inf, help="stop after so long")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except BoxscribeError as error:
        print(str(error), file=sys.stderr)
        sys.exit(error.exit_code)

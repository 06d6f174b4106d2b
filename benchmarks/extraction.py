"""Time `boxscribe build` against bz2 decompression alone, and against other extractors. Prints Markdown."""

import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.copies import repeated
from benchmarks.measuring import Usage, measure

Command = Sequence[str | Path]
Contender = Callable[[Path, Path], Command]
"""The command that reads a dump, and writes whatever it makes to a folder."""

FLOOR = "bz2 decompression alone"
ONE_WORKER = "boxscribe build, 1 worker"
TWO_WORKERS = "boxscribe build, 2 workers"
WIKIEXTRACTOR = "wikiextractor==3.1.0"


def main(
    dump: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A bz2 dump that fits in memory.")],
    copies: Annotated[int, typer.Option(min=1, help="How many times to repeat its pages.")] = 10,
    work: Annotated[Path, typer.Option(help="Where to keep what can be used again.")] = Path("out/benchmarks"),
    peers: Annotated[
        Literal["all", "one", "none"], typer.Option(help="On how many copies to time the peers, which are slow.")
    ] = "all",
) -> None:
    """Time `boxscribe build` against bz2 decompression alone, and against other extractors."""
    _report(f"Repeating {dump.name}")
    single, whole = repeated(dump, 1, work), repeated(dump, copies, work)
    ours: dict[str, Contender] = {FLOOR: _decompress, ONE_WORKER: partial(_build, 1), TWO_WORKERS: partial(_build, 2)}
    on_single = {name: _run(name, contender, single, work) for name, contender in ours.items()}
    on_whole = on_single if copies == 1 else {name: _run(name, ours[name], whole, work) for name in ours}
    of_peers, skipped = ({}, []) if peers == "none" else _run_peers(single if peers == "one" else whole, work)

    print(f"{copies} × {dump.name}, {whole.stat().st_size / 1e6:,.0f} MB of bz2.", end=" ")
    print(f"{len(os.sched_getaffinity(0))} {platform.machine()} cores, Python {platform.python_version()}.\n")
    print(_table(on_whole | (of_peers if peers == "all" else {}), on_single, copies))
    if peers == "one":
        print("\n" + _table(on_single | of_peers, on_single, copies=1))
    speed_up = on_whole[ONE_WORKER].wall_seconds / on_whole[TWO_WORKERS].wall_seconds
    print(f"\nSpeed-up of 2 workers over 1: {speed_up:.2f}. Memory is the peak of the largest process.")
    for reason in skipped:
        print(f"\n{reason}")


def _decompress(dump: Path, out: Path) -> Command:
    program = "import bz2, sys\nfile = bz2.open(sys.argv[1])\nwhile file.read(1 << 20): pass"
    return [sys.executable, "-c", program, dump]


def _build(workers: int, dump: Path, out: Path) -> Command:
    return [sys.executable, "-m", "boxscribe", "build", dump, "--out", out, f"--workers={workers}"]


def _parse_whole_pages(dump: Path, out: Path) -> Command:
    return [sys.executable, "-m", "benchmarks.whole_pages", dump]


def _wikiextractor(python: Path, dump: Path, out: Path) -> Command:
    """wikiextractor's command, without templates, which spares it a first pass over the dump."""
    return [python, "-m", "wikiextractor.WikiExtractor", dump, "-o", out, "--processes=1", "--no-templates", "--quiet"]


def _run_peers(dump: Path, work: Path) -> tuple[dict[str, Usage], list[str]]:
    """The usage of each peer, and the reasons why any is left out."""
    name = f"mwparserfromhell {version('mwparserfromhell')}, whole pages"
    usages = {name: _run(name, _parse_whole_pages, dump, work)}
    name = f"{WIKIEXTRACTOR.replace('==', ' ')}, no templates"
    try:
        python = _install(WIKIEXTRACTOR, work / "wikiextractor")
        usages[name] = _run(name, partial(_wikiextractor, python), dump, work)
    except subprocess.CalledProcessError as error:
        reason = error.stderr.strip().rpartition("\n")[2] or error
        return usages, [f"wikiextractor was skipped: {reason}"]
    return usages, []


def _install(requirement: str, environment: Path) -> Path:
    python = environment / "bin" / "python"
    run = partial(subprocess.run, check=True, capture_output=True, text=True)
    if not (environment / "bin" / "pip").exists():
        run([sys.executable, "-m", "venv", environment])
    run([python, "-m", "pip", "install", "--disable-pip-version-check", requirement])
    return python


def _run(name: str, contender: Contender, dump: Path, work: Path) -> Usage:
    _report(f"{name}, on {dump.name}")
    with tempfile.TemporaryDirectory(dir=work) as out:
        usage = measure(contender(dump, Path(out)))
    _report(f"  {usage.wall_seconds:.1f} s, {usage.cpu_seconds:.1f} s of CPU")
    return usage


def _table(on_whole: Mapping[str, Usage], on_single: Mapping[str, Usage], copies: int) -> str:
    floor = on_whole[FLOOR]
    rows = [
        ["Program", "Wall, s", "× floor", "CPU, s", "× floor", "MB, 1 copy", f"MB, all {copies}"],
        ["---", *["---:"] * 6],
    ]
    rows += [
        [
            name,
            f"{usage.wall_seconds:.1f}",
            f"{usage.wall_seconds / floor.wall_seconds:.2f}",
            f"{usage.cpu_seconds:.1f}",
            f"{usage.cpu_seconds / floor.cpu_seconds:.2f}",
            f"{on_single[name].peak_bytes / 1e6:,.0f}" if name in on_single else "",
            f"{usage.peak_bytes / 1e6:,.0f}",
        ]
        for name, usage in on_whole.items()
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        typer.run(main)
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{failure}\n{failure.stderr}")

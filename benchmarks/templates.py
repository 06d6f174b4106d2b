"""Measure what template pages cost a build, as ratios of CPU time within one run. Prints Markdown."""

import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.copies import repeated
from benchmarks.measuring import Usage, measure
from boxscribe.pipelines.build.spec import templates_fingerprint
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.dumps.page import TEMPLATE_NAMESPACE, Page
from boxscribe.pipelines.dumps.reader import Reader, Unit
from boxscribe.pipelines.wikitext.templates.cache import CACHE, TemplateCache
from boxscribe.pipelines.wikitext.templates.store import TemplatePage
from boxscribe.schemas.dataset import Dataset
from boxscribe.storage.location import Location

BASELINE = "One pass that ignores template pages"

app = typer.Typer(add_completion=False)
Dump = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A bz2 dump that fits in memory.")]


@app.command()
def build(
    dump: Dump,
    copies: Annotated[int, typer.Option(min=1, help="How many times to repeat its pages.")] = 10,
    entities: str = "people",
    pack: Annotated[Path | None, typer.Option(help="So that no run spends time on drafting one.")] = None,
    work: Annotated[Path, typer.Option(help="Where to keep what can be used again.")] = Path("out/benchmarks"),
) -> None:
    """Build with no template cache, with the cache, and with an empty cache that makes it ignore template pages."""
    whole = repeated(dump, copies, work)
    decompress = "import bz2, sys\nfile = bz2.open(sys.argv[1])\nwhile file.read(1 << 20): pass"
    usages = {"bz2 decompression alone": measure([sys.executable, "-c", decompress, whole])}
    with tempfile.TemporaryDirectory(dir=work) as out:
        options = [f"--out={out}", f"--entities={entities}", "--workers=1", *([f"--pack={pack}"] if pack else [])]
        command = [sys.executable, "-m", "boxscribe", "build", str(whole), *options, "--overwrite"]
        cache = TemplateCache(Location.of(out) / CACHE)
        usages["A first build"] = measure(command)
        if cache.exists():
            usages["A build with the cache"] = measure(command)
        cache.remove()
        cache.store([], templates_fingerprint(Dataset.open(out).manifest.inputs), "")
        usages[BASELINE] = measure(command)
    print(f"{copies} × {dump.name}, {whole.stat().st_size / 1e6:,.0f} MB of bz2, one worker.\n")
    print(_table(usages))


@app.command()
def table(dump: Dump, pages: Annotated[int, typer.Option(min=1)] = 1_000_000) -> None:
    """Fill a template cache with this many pages, which are the dump's own template pages under new names."""
    with tempfile.TemporaryDirectory() as out:
        usage = measure([sys.executable, "-m", "benchmarks.templates", "store", dump, str(pages), out])
        size = TemplateCache(Location.of(out)).file.size()
    print(f"{pages:,} pages: {usage.cpu_seconds:.0f} s of CPU, {usage.peak_bytes / 1e6:,.0f} MB of memory,", end=" ")
    print(f"a file of {size / 1e6:,.0f} MB.")


@app.command(hidden=True)
def store(dump: Path, pages: int, out: Path) -> None:
    read = Reader().read(Unit(find_dumps([dump])[0]))
    templates = [
        TemplatePage.of(page) for page in read if isinstance(page, Page) and page.namespace == TEMPLATE_NAMESPACE
    ]
    if not templates:
        sys.exit(f"{dump} has no template pages.")
    renamed = (page._replace(name=f"{page.name} {number}") for number, page in enumerate(cycle(templates)))
    TemplateCache(Location.of(out)).store(islice(renamed, pages), "", "")


def _table(usages: dict[str, Usage]) -> str:
    floor, baseline = next(iter(usages.values())).cpu_seconds, usages[BASELINE].cpu_seconds
    rows = [["Run", "CPU, s", "× bz2", "× one pass", "MB"], ["---", *["---:"] * 4]]
    for name, usage in usages.items():
        ratios = (f"{usage.cpu_seconds / seconds:.2f}" for seconds in (floor, baseline))
        rows.append([name, f"{usage.cpu_seconds:.1f}", *ratios, f"{usage.peak_bytes / 1e6:,.0f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    try:
        app()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{failure}\n{failure.stderr}")

"""The progress bar of a running build."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from rich.progress import TextColumn

from boxscribe.errors import InputError
from boxscribe.pipelines.build.spec import BuildSpec
from boxscribe.pipelines.build.workspace import Workspace
from boxscribe.pipelines.progress import progress_bar

_POLL_SECONDS = 0.5


@contextmanager
def showing_progress(spec: BuildSpec) -> Iterator[None]:
    """Show a build's progress by polling the units' results, the one sign of progress that every runner gives."""
    bar = progress_bar(TextColumn("{task.fields[note]}"))
    task = bar.add_task("Reading pages", total=sum(unit.size for unit in spec.units), note="")
    result_of = cache(Workspace.result)
    over = threading.Event()

    def update() -> None:
        workspace, doing, next_up = spec.workspace, "Extracting", "Writing shards"
        if not workspace.finished_units():
            workspace, doing, next_up = spec.read_workspace, "Reading pages", "Extracting"
        results = [result_of(workspace, unit) for unit in workspace.finished_units()]
        pages, rows = sum(result.pages for result in results), sum(result.rows for result in results)
        bar.update(
            task,
            description=doing if len(results) < len(spec.units) else next_up,
            completed=sum(spec.units[result.unit].size for result in results),
            note=f"{rows:,} rows from {pages:,} pages" if rows else f"{pages:,} pages",
        )

    def follow() -> None:
        while not (bar.disable or over.wait(_POLL_SECONDS)):
            with suppress(OSError, InputError):  # If the storage is failing, the build itself will say so.
                update()

    follower = threading.Thread(target=follow, daemon=True)
    with bar:
        follower.start()
        try:
            yield
        finally:
            over.set()
            follower.join()

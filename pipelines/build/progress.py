"""Progress bars on standard error, where that is a terminal."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn

from boxscribe.errors import InputError
from boxscribe.pipelines.build.workspace import Receipt, Workspace
from boxscribe.pipelines.dumps.reader import Unit

_POLL_SECONDS = 0.5


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(
        SpinnerColumn(),
        *Progress.get_default_columns(),
        TextColumn("{task.fields[note]}"),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (console.is_terminal or console.is_jupyter),
        speed_estimate_period=600,
    )


@contextmanager
def showing_units(phases: Sequence[Workspace], units: Sequence[Unit]) -> Iterator[None]:
    """Follow the receipts, as they are the one sign of progress that every runner gives."""
    bar = progress_bar()
    if bar.disable:
        yield
        return
    task = bar.add_task("Reading pages", total=sum(unit.size for unit in units), note="")
    by_phase: dict[Workspace, dict[int, Receipt]] = {phase: {} for phase in phases}
    over = threading.Event()

    def update() -> None:
        phase = next((phase for phase in reversed(phases) if phase.finished_units()), phases[0])
        receipts = by_phase[phase]
        for unit in set(phase.finished_units()) - set(receipts):
            receipts[unit] = Receipt.read(phase.receipt(unit))
        doing, next_up = ("Reading pages", "Extracting") if phase is phases[0] else ("Extracting", "Writing shards")
        pages, rows = (sum(getattr(receipt, name) for receipt in receipts.values()) for name in ("pages", "rows"))
        bar.update(
            task,
            description=doing if len(receipts) < len(units) else next_up,
            completed=sum(units[unit].size for unit in receipts),
            note=f"{rows:,} rows from {pages:,} pages" if rows else f"{pages:,} pages",
        )

    def follow() -> None:
        while not over.wait(_POLL_SECONDS):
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

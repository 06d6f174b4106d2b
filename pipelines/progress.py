"""Progress as a bar where standard error is a terminal or a notebook, and elsewhere as lines in the log."""

import rich.progress
from rich.console import Console

from boxscribe.progress import Progress

_REDRAW_SECONDS = 0.5


class ProgressBar(Progress):
    def _report(self) -> None:
        console = Console(stderr=True)
        if not (console.is_terminal or console.is_jupyter):
            super()._report()
            return
        with rich.progress.Progress(
            rich.progress.SpinnerColumn(),
            *rich.progress.Progress.get_default_columns(),
            rich.progress.TextColumn("{task.fields[note]}"),
            console=console,
            transient=True,
            redirect_stdout=False,
            speed_estimate_period=600,
        ) as bar:
            task = bar.add_task(self._label, total=self._total, note="")
            while not self._ended.wait(_REDRAW_SECONDS):
                self.refresh()
                bar.update(task, description=self._label, completed=self._done, note=self._note or self._amount())

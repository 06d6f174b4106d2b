"""Progress bars on standard error, where that is a terminal or a notebook."""

from rich.console import Console
from rich.progress import Progress, ProgressColumn, SpinnerColumn


def progress_bar(*more_columns: ProgressColumn) -> Progress:
    console = Console(stderr=True)
    return Progress(
        SpinnerColumn(),
        *Progress.get_default_columns(),
        *more_columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (console.is_terminal or console.is_jupyter),
        speed_estimate_period=600,
    )

"""Swap an output for the replacement that was written beside it. That needs no atomic rename.

A journal is written first, so that a command that was killed can be finished by the next. The old completion marker is
the first file to go and the new one the last to come, so the folder never opens as a mixture of the two.
"""

from collections.abc import Sequence

from boxscribe.progress import Progress
from boxscribe.schemas.output_marker import REPLACEMENT, OutputMarker
from boxscribe.storage.location import Location, is_partial

JOURNAL = ".swap.json"


class Journal(OutputMarker):
    """The replacement that is being swapped in."""

    cleared: bool = False
    """Whether the old output is gone, so that whatever has its names now is new."""


def swap(folder: Location, journal: Journal, owned: Sequence[str]) -> None:
    """Begin or continue the swap. `owned` names the output's files and folders, the completion marker first."""
    staged = folder / REPLACEMENT
    names = [name for name in staged.files() if name != JOURNAL and not is_partial(name)]
    with Progress(f"Replacing {folder}", len(names), "files") as progress:
        if not journal.cleared:
            journal.write(staged / JOURNAL)
            for name in owned:
                (folder / name).remove()
            journal.model_copy(update={"cleared": True}).write(staged / JOURNAL)
        for name in sorted(names, key=lambda name: name == owned[0]):
            (staged / name).move_to(folder / name)
            progress.advance()
    staged.remove()

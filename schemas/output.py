"""The folder that a command writes. Nothing in it is lost, and no two commands write it at once.

    output = Output.open(out, "run", CONTENTS, inputs, options.overwrite)
    if not output.is_finished(fingerprint):
        with output.writing(fingerprint) as folder:
            ...  # Write everything into `folder`, not `out`, and the completion marker last.
    return Run.open(out)

To repair a finished output that proves damaged, either write the same files again in `writing`, or start from nothing
with `dataclasses.replace(output, overwrite=True).writing(fingerprint)`.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from boxscribe.errors import BoxscribeError
from boxscribe.schemas.output_guards import (
    clear_abandoned_lock,
    require_inputs_spared,
    require_outside_versions,
    writing_alone,
)
from boxscribe.schemas.output_marker import (
    LOCK,
    OUTPUT_MARKER,
    REPLACEMENT,
    OutputMarker,
    claim,
    is_claimed,
    would_resume,
)
from boxscribe.schemas.replacement import JOURNAL, Journal, swap
from boxscribe.storage.location import Location, writing

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    """An output folder, and what a command asks of it.

    Attributes:
        folder: The command's `--out`.
        kind: What it holds, such as "dataset".
        owned: The files and folders that such an output consists of, the completion marker first. Only those are
            ever deleted.
        inputs: The files and folders that the command reads.
        overwrite: Whether to replace what the folder holds.
        swapped_in: The fingerprint of the replacement whose swap `open` has finished, which needn't be made again.
    """

    folder: Location
    kind: str
    owned: Sequence[str]
    inputs: Sequence[Location]
    overwrite: bool
    swapped_in: str | None = None

    @classmethod
    def open(
        cls, folder: Location, kind: str, owned: Sequence[str], inputs: Iterable[Location], overwrite: bool
    ) -> "Output":
        """Finish a swap that was interrupted. So call this before reading anything in the folder.

        Raises:
            InputError: `overwrite` would delete an input, or a registry's version.
        """
        output = cls(folder, kind, owned, list(inputs), overwrite)
        if overwrite:
            output._require_harmless()
        clear_abandoned_lock(folder)
        if not output._unfinished_swap():
            return output
        output._require_harmless()
        with writing_alone(folder), writing(folder):
            return replace(output, swapped_in=output._finish_swap())

    def may_keep(self, fingerprint: str) -> bool:
        """Whether this output needn't be made again if the folder holds it."""
        return not self.overwrite or self.swapped_in == fingerprint

    def is_finished(self, fingerprint: str) -> bool:
        """Whether the folder holds this very output with its completion marker, and may keep it. It only reads."""
        is_kept = self.may_keep(fingerprint) and is_claimed(self.folder, self.kind, fingerprint)
        return is_kept and (self.folder / self.owned[0]).is_file()

    @contextmanager
    def writing(self, fingerprint: str) -> Iterator[Location]:
        """Lock the folder, and yield where to write. That holds an earlier attempt at this fingerprint, or nothing.

        It is the folder itself, unless a finished output is to be overwritten. Then it is a hidden folder inside, which
        is swapped in if the block raises nothing, and otherwise stays for the next attempt.

        Raises:
            InputError: The folder holds something else, is a registry's, or has an input among what is replaced.
            InfrastructureError: Another command is writing it.
        """
        self._require_harmless()
        if not (self.folder / LOCK).exists():  # Otherwise the better reason to refuse may be that it is being written.
            would_resume(self.folder, self.kind, fingerprint, self.owned, self.overwrite)
        with _leaving_no_empty(self.folder), writing_alone(self.folder) as confirm_lock:
            with writing(self.folder):
                self._finish_swap()  # The command that we waited for may have been killed in one.
                target = self._claim(fingerprint)
            try:
                yield target
            except Exception:
                _unclaim_if_empty(target)
                raise
            if target != self.folder:
                confirm_lock()
                with writing(self.folder):
                    swap(self.folder, Journal(kind=self.kind, fingerprint=fingerprint), self.owned)

    def _require_harmless(self) -> None:
        require_outside_versions(self.folder, self.overwrite)
        require_inputs_spared(self.folder, [*self.owned, REPLACEMENT], self.inputs)

    def _unfinished_swap(self) -> Journal | None:
        staged = self.folder / REPLACEMENT
        if (staged / JOURNAL).is_file():
            journal = Journal.read(staged / JOURNAL)
        elif self.overwrite and all((staged / name).is_file() for name in (self.owned[0], OUTPUT_MARKER)):
            journal = Journal(**OutputMarker.read(staged / OUTPUT_MARKER).model_dump())
        else:
            return None
        return journal if journal.kind == self.kind else None

    def _finish_swap(self) -> str | None:
        if (journal := self._unfinished_swap()) is None:
            return None
        _log.info(f"Finishing the replacement of {self.folder}, which was interrupted")
        swap(self.folder, journal, self.owned)
        return journal.fingerprint

    def _claim(self, fingerprint: str) -> Location:
        staged, completion_marker = self.folder / REPLACEMENT, self.folder / self.owned[0]
        if not (self.overwrite and completion_marker.is_file()):
            claim(self.folder, self.kind, fingerprint, [*self.owned, REPLACEMENT], self.overwrite)
            completion_marker.remove()  # If there is one, the output is being repaired.
            return self.folder
        would_resume(self.folder, self.kind, fingerprint, self.owned, self.overwrite)
        if is_claimed(staged, self.kind, fingerprint):
            _log.info(f"Resuming the replacement in {staged}. To start it over, delete that folder.")
        else:
            (staged / OUTPUT_MARKER).remove()  # First, so that half a folder is never resumed.
            staged.remove()
            OutputMarker(kind=self.kind, fingerprint=fingerprint).write(staged / OUTPUT_MARKER)
        return staged


@contextmanager
def _leaving_no_empty(folder: Location) -> Iterator[None]:
    """Remove the folder if the block made it and left nothing in it. That must wait until the lock is gone."""
    was_there = folder.exists()
    try:
        yield
    finally:
        if not was_there:
            folder.remove_if_empty()


def _unclaim_if_empty(folder: Location) -> None:
    """Free a folder in which a failed command wrote nothing, so that the corrected command needs no --overwrite."""
    with suppress(OSError, BoxscribeError):
        if [name for name in folder.files() if not name.startswith(f"{LOCK}/")] == [OUTPUT_MARKER]:
            (folder / OUTPUT_MARKER).remove()
            folder.remove_if_empty()

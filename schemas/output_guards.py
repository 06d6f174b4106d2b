"""What a command makes sure of before it writes: that it spares its input and registries, and writes alone."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from boxscribe.errors import BoxscribeError, InputError
from boxscribe.schemas.lock import is_abandoned, locked, registry_lock_over
from boxscribe.schemas.output_marker import LOCK, OUTPUT_MARKER, VERSIONS, OutputMarker
from boxscribe.storage.location import Location, writing

LEASE_SECONDS = 30
"""How long a command waits for one that was killed on another machine. It notices a live one in a tenth of that."""


def require_inputs_spared(folder: Location, owned: Sequence[str], inputs: Iterable[Location]) -> None:
    """Raise `InputError` if replacing the `owned` names in `folder` would delete an input, or a link to one."""
    for source in inputs:
        if source.is_within(folder) and folder.is_within(source):
            raise InputError(f"--out {folder} is {source}, which this command reads. Choose another --out.")
        for file in (source, *_links_below(source)):
            if name := next((name for name in owned if file.is_within(folder / name)), None):
                raise InputError(
                    f"This command reads {file}, and would delete it when it replaces {folder / name}. "
                    f"Move it out of {folder}, or choose another --out."
                )


def _links_below(source: Location) -> Iterator[Location]:
    for folder, folders, files in os.walk(source.path) if source.is_local else ():
        yield from (Location(str(path)) for name in folders + files if (path := Path(folder, name)).is_symlink())


def require_outside_versions(out: Location, overwrite: bool) -> None:
    """Raise `InputError` if `out` is among a registry's versions. The holder of its lock may add and repair them."""
    if not overwrite and registry_lock_over(out):
        return
    for folder in dict.fromkeys(folder for path in (out, out.resolved()) for folder in (path, *path.parents)):
        if _holds_versions(folder):
            raise InputError(
                f"--out {out} is among a registry's versions ({folder}), which only `boxscribe run` writes, and "
                "nothing overwrites. Choose an --out outside the registry, or change its config and run that."
            )


def _holds_versions(folder: Location) -> bool:
    # The folders above an output may be closed to us, and their markers are not ours to judge.
    with suppress(PermissionError, InputError):
        return (folder / OUTPUT_MARKER).is_file() and OutputMarker.read(folder / OUTPUT_MARKER).kind == VERSIONS
    return False


@contextmanager
def writing_alone(folder: Location) -> Iterator[Callable[[], None]]:
    """Keep other commands from writing `folder` during the block. Yield a function that raises if that has lapsed."""
    with ExitStack() as stack:
        with writing(folder):
            lock = registry_lock_over(folder) or stack.enter_context(locked(folder / LOCK, LEASE_SECONDS, True))
        yield lock.confirm


def clear_abandoned_lock(folder: Location) -> None:
    """Remove the lock of a command that was killed as it finished, if the folder can be written."""
    with suppress(OSError, BoxscribeError):
        if is_abandoned(folder / LOCK):
            with locked(folder / LOCK, LEASE_SECONDS, True):
                pass

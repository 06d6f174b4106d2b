"""The marker that says what an output folder holds, so that the same work is resumed and other work is left alone."""

from collections.abc import Sequence

from boxscribe.errors import InputError, OutputConflictError
from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location, is_partial, writing

OUTPUT_MARKER = ".boxscribe.json"
LOCK = ".lock"
"""The folder of the lock, which is there only while a command writes."""
REPLACEMENT = ".replacement"
"""The folder in which `--overwrite` writes the new output, while the old one stays usable."""
VERSIONS = "folder of versions"
"""The kind of a registry's folder for one dataset or model."""


class OutputMarker(VersionedJson):
    """The first file of an output folder, so that even an unfinished folder says what it will hold."""

    kind: str
    fingerprint: str


def claim(folder: Location, kind: str, fingerprint: str, owned: Sequence[str], overwrite: bool) -> None:
    """Make `folder` ready for the output with this fingerprint.

    `owned` names the files and folders that such an output consists of, the completion marker first. Only those are
    ever deleted, and only from a folder that boxscribe made.
    """
    if would_resume(folder, kind, fingerprint, owned, overwrite):
        return
    with writing(folder):
        for name in owned:
            (folder / name).remove()
        OutputMarker(kind=kind, fingerprint=fingerprint).write(folder / OUTPUT_MARKER)


def would_resume(folder: Location, kind: str, fingerprint: str, owned: Sequence[str], overwrite: bool) -> bool:
    """Whether `claim` would keep what the folder holds. It refuses the same folders, and changes nothing."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder as --out.")
    found = _read_marker(folder)
    if found == OutputMarker(kind=kind, fingerprint=fingerprint) and not overwrite:
        return True
    # A copy made with `cp folder/*` has lost the hidden output marker, but not the completion marker.
    ours = found.kind == kind if found else _is_completion_marker(folder / owned[0])
    if ours and not overwrite:
        raise OutputConflictError(
            f"{folder} holds a {kind} made from other input or settings. "
            "Choose another --out, or pass --overwrite to replace it."
        )
    if not ours and not all(map(is_temporary, folder.files())):
        raise InputError(f"{folder} holds files, but not a boxscribe {kind}. Choose a new or empty folder as --out.")
    return False


def is_claimed(folder: Location, kind: str, fingerprint: str) -> bool:
    return _read_marker(folder) == OutputMarker(kind=kind, fingerprint=fingerprint)


def is_temporary(name: str) -> bool:
    """Whether a file in an output folder is only the lock or a half-written file, which may be a killed command's."""
    return is_partial(name) or name.startswith(f"{LOCK}/")


def require_claim(folder: Location, fingerprint: str) -> None:
    """Check that a worker sees the folder that the driver claimed, and computes the same fingerprint for it."""
    if not (folder / OUTPUT_MARKER).is_file():
        raise InputError(f"A worker doesn't see {folder}. Give an --out that all workers share, such as a bucket.")
    if OutputMarker.read(folder / OUTPUT_MARKER).fingerprint != fingerprint:
        raise InputError(
            f"A worker would write other output to {folder} than the driver expects. "
            "Give the workers this version of boxscribe, and let no other command write there."
        )


def _read_marker(folder: Location) -> OutputMarker | None:
    """The folder's marker. A damaged one counts as lost, or not even --overwrite could get past it."""
    with noting_damage():
        if (folder / OUTPUT_MARKER).is_file():
            return OutputMarker.read(folder / OUTPUT_MARKER)
    return None


def _is_completion_marker(file: Location) -> bool:
    content = file.read_bytes() if file.is_file() else b""
    return b'"format_version"' in content and b'"fingerprint"' in content

"""The files of a source's folder, and the splits that their names stand for."""

import logging
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate

from boxscribe.errors import InputError
from boxscribe.pipelines.export import MARKER
from boxscribe.pipelines.tabular.records import abridged
from boxscribe.pipelines.tabular.text import first_bytes
from boxscribe.schemas.rows import SPLITS, Split
from boxscribe.storage.location import Location

SPLIT_NAMES: Mapping[str, Split] = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
    "testing": "test",
}
_HIDDEN = re.compile(r"(?:^|/)(?:\.|__MACOSX|~\$)")
_NO_DATA = re.compile(r"(?:readme|licen[cs]e)(?:\.\w+)?", re.IGNORECASE)
_log = logging.getLogger(__name__)


def files_in(source: Location) -> dict[str, Location]:
    """List a file by its name, or a folder's files by their relative paths, less hidden ones and an export's marker."""
    if source.is_file():
        return {source.name: source}
    if not source.exists():
        raise InputError(f"{source}: no such file or folder. Check the path.")
    files = {path: source / path for path in source.files() if not _HIDDEN.search(path)}
    return {path: file for path, file in files.items() if not _is_export_marker(file)}


def split_named(path: str) -> Split | None:
    """Find the split that is a word of a file's name, or else of its folder's."""
    for name in reversed(path.lower().split("/")):
        if splits := {SPLIT_NAMES[word] for word in re.findall(r"[a-z]+", name) if word in SPLIT_NAMES}:
            return splits.pop() if len(splits) == 1 else None
    return None


def report_files(source: Location, read: Sequence[Location], resplit: bool) -> None:
    """Say how each file is used. An unread one, such as `train.url`, is an error if no file of its split is read."""
    if source.is_file():
        return
    files, taken = files_in(source), set(read)
    splits = {path: split_named(path) for path, file in files.items() if file in taken}
    unread = [path for path, file in files.items() if file not in taken and not _NO_DATA.fullmatch(file.name)]
    missing = set(SPLITS) - set(splits.values())
    if lost := [path for path in unread if split_named(path) in missing]:
        raise InputError(
            f"{source}: a split would be missing, as this format doesn't read {abridged(lost)}. Give each split "
            f"files like {abridged(list(splits), 3)}, or move what is not data out of the folder."
        )
    if unread:
        _log.warning("%s: these files aren't read: %s", source, abridged(unread))
    for split in () if resplit else SPLITS:
        if names := dict.fromkeys(_outermost(path, split) for path, named in splits.items() if named == split):
            _log.warning("Taken as the %s split, by name: %s", split, abridged(list(names)))


def _outermost(path: str, split: Split) -> str:
    """The path's first folder that is named for the split, or else the path."""
    folders = accumulate(f"{name}/" for name in path.split("/")[:-1])
    return next((folder for folder in folders if split_named(folder) == split), path)


def _is_export_marker(file: Location) -> bool:
    return file.name == MARKER and b'"dataset_fingerprint"' in first_bytes(file, 4096)

"""Numbered files, each of which only one writer can create. The lock and the histories rest on that alone."""

import os
import posixpath
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.location import Location


def names_in(folder: Location) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        paths = folder.attempt(lambda filesystem, path: filesystem.ls(path, detail=False))
        return sorted(posixpath.basename(path.rstrip("/")) for path in paths if path.rstrip("/") != folder.path)
    return []


def numbers_in(folder: Location) -> list[int]:
    """Of the files and folders whose names are numbers, in order."""
    stems = (name.removesuffix(".json") for name in names_in(folder))
    return sorted(int(stem) for stem in stems if stem.isascii() and stem.isdigit())


def numbered(folder: Location, number: int) -> Location:
    return folder / f"{number:06}.json"


def create_once(file: Location, document: VersionedJson) -> bool:
    """Write a file whole, unless it exists. Of writers who race with different documents, exactly one gets True."""
    content = f"{document.model_dump_json(indent=2)}\n".encode()

    def create(filesystem: Any, path: str) -> bool:
        try:
            if file.is_local:
                _link(Path(path), content)
            else:
                filesystem.pipe_file(path, content, mode="create")
        except OSError:
            # Stores report a refusal in several ways, and a retry is refused where only the first answer was lost.
            if not file.is_file():
                raise
            return file.read_bytes() == content
        return True

    return file.attempt(create)


def _link(path: Path, content: bytes) -> None:
    """Unlike opening with O_EXCL, a hard link never shows an empty file."""
    draft = Location(str(path.with_name(f".{uuid.uuid4().hex}.partial")))
    try:
        draft.write_bytes(content)
        os.link(draft.path, path)
    finally:
        draft.remove()

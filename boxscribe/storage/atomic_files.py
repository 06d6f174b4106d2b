"""Numbered files that only one writer can create: the one atomic primitive that the lock and histories need."""

import base64
import hashlib
import os
import posixpath
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from boxscribe.storage.location import Location


def names_in(folder: Location) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        paths = folder.attempt(lambda filesystem, path: filesystem.ls(path, detail=False))
        return sorted(posixpath.basename(path.rstrip("/")) for path in paths if path.rstrip("/") != folder.path)
    return []


def numbers_in(folder: Location) -> list[int]:
    """The sorted numbers of the files and folders that are named by a number."""
    stems = (name.removesuffix(".json") for name in names_in(folder))
    return sorted(int(stem) for stem in stems if stem.isascii() and stem.isdigit())


def numbered(folder: Location, number: int) -> Location:
    return folder / f"{number:06}.json"


def create_once(file: Location, document: BaseModel) -> bool:
    """Write a file atomically, unless it exists. Of racing writers with different documents, exactly one gets True."""
    content = f"{document.model_dump_json(indent=2)}\n".encode()
    # Without a checksum, SeaweedFS stores an empty object if the connection breaks before the body, and no retry could
    # replace that.
    digest = base64.b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode()
    checksum = {"ContentMD5": digest} if file.url.startswith(("s3://", "s3a://")) else {}

    def create(filesystem: Any, path: str) -> bool:
        try:
            if file.is_local:
                _link(Path(path), content)
            else:
                filesystem.pipe_file(path, content, mode="create", **checksum)
        except OSError:
            # Stores report a conflict in several ways. If a response was lost, a retry conflicts with our own write.
            if not file.is_file():
                raise
            return file.read_bytes() == content
        return True

    return file.attempt(create)


def _link(path: Path, content: bytes) -> None:
    """Create a local file as a hard link. Unlike opening with O_EXCL, that never exposes an empty file."""
    temporary = Location(str(path.with_name(f".{uuid.uuid4().hex}.partial")))
    try:
        temporary.write_bytes(content)
        os.link(temporary.path, path)
    finally:
        temporary.remove()

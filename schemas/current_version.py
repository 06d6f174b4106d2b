"""The pointer by which a dataset's or a model's folder in a registry resolves to its current version."""

import posixpath

from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.location import Location

CURRENT = "current"


class Pointer(VersionedJson):
    version: int
    """The current version, which is also the name of a folder beside the pointer."""


def follow(location: Location) -> Location:
    """Resolve a pointer, or its folder, to the version that it names. Any other location is returned unchanged."""
    pointer = location if location.name == CURRENT else location / CURRENT
    if not pointer.is_file():
        return location
    return Location(posixpath.dirname(pointer.url)) / str(Pointer.read(pointer).version)

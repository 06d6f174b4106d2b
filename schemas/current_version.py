"""In a registry, a dataset's or a model's name stands for its current version."""

import posixpath

from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.location import Location

CURRENT = "current"


class Pointer(VersionedJson):
    version: int
    """The name of a folder beside the pointer."""


def follow(location: Location) -> Location:
    """The version that a pointer names, given the pointer or its folder. Any other place is itself."""
    pointer = location if location.name == CURRENT else location / CURRENT
    if not pointer.is_file():
        return location
    return Location(posixpath.dirname(pointer.url)) / str(Pointer.read(pointer).version)

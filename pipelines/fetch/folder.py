"""The folder that holds one release.

A part is an empty file until all of it has been verified. `build` refuses an empty part, so it can't take some of a
dump for the whole, whether it is given the folder or a glob. That needs no rename, so it holds on object stores too.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.pipelines.fetch.releases import Part, Release
from boxscribe.schemas.output_marker import REPLACEMENT, is_temporary
from boxscribe.storage.location import Location, writing

RECORD = "dump.json"


class ChecksumError(InfrastructureError):
    """What was downloaded isn't what the server listed."""


@dataclass(frozen=True)
class Folder:
    location: Location

    @property
    def replacement(self) -> "Folder":
        """The folder into which a release is downloaded while this one holds the whole of another."""
        return Folder(self.location / REPLACEMENT)

    def release(self) -> Release | None:
        """The release that the folder holds, or is being filled with."""
        if self.location.is_file():
            raise InputError(f"{self.location} is a file. Give a folder as --out.")
        names = self.location.files()
        if RECORD in names:
            return Release.read(self.location / RECORD)
        if not all(map(is_temporary, names)):
            raise InputError(f"{self.location} holds files that fetch didn't write. Choose a new or empty --out.")
        return None

    def urls(self, release: Release) -> list[str]:
        return [(self.location / part.name).url for part in release.parts]

    def missing(self, release: Release) -> list[Part]:
        sizes = {name: (self.location / name).size() for name in self.location.files() if name in release.checksums}
        return [part for part in release.parts if not sizes.get(part.name) or part.size not in (None, sizes[part.name])]

    def begin(self, release: Release) -> list[Part]:
        """Make the folder ready for the parts that it lacks, and return those."""
        with writing(self.location):
            release.write(self.location / RECORD)
        missing = self.missing(release)
        for part in missing:
            (self.location / part.name).write_bytes(b"")
        return missing

    def stage(self, release: Release) -> "Folder":
        """Return the `replacement`, emptied unless it was begun for this release."""
        if not self.replacement.is_for(release):
            (self.replacement.location / RECORD).remove()
            self.replacement.location.remove()
        return self.replacement

    def take_staged(self, release: Release, parts: list[Part]) -> list[Part]:
        """Move in those of `parts` that the `replacement` has, remove that folder, and return the other parts."""
        staged = self.replacement
        lacking = staged.missing(release) if staged.is_for(release) else parts
        for part in parts:
            if part not in lacking:
                (staged.location / part.name).move_to(self.location / part.name)
        staged.location.remove()
        return [part for part in parts if part in lacking]

    def is_for(self, release: Release) -> bool:
        record = self.location / RECORD
        return record.is_file() and Release.read(record).checksums == release.checksums

    def finish(self, release: Release) -> None:
        """Record the sizes, which not every index gives, so that a part that is cut short later is fetched again."""
        parts = [part.model_copy(update={"size": (self.location / part.name).size()}) for part in release.parts]
        release.model_copy(update={"parts": parts}).write(self.location / RECORD)

    def discard(self, release: Release) -> None:
        """Empty every part before removing any, so that a kill can't leave half a dump that looks whole."""
        for part in release.parts:
            (self.location / part.name).write_bytes(b"")
        for part in release.parts:
            (self.location / part.name).remove()
            self._partial(part).remove()

    def receiving(self, part: Part) -> AbstractContextManager[BinaryIO]:
        """A file to append to, which becomes the part if no error is raised.

        On a local disk it is readable, and holds what an earlier attempt received. Elsewhere it starts empty.
        """
        target = self.location / part.name
        return _appending(Path(self._partial(part).path), target) if target.is_local else target.create()

    def _partial(self, part: Part) -> Location:
        return self.location / f".{part.name}.partial"


@contextmanager
def _appending(partial: Path, target: Location) -> Iterator[BinaryIO]:
    with partial.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InfrastructureError(f"Another fetch is writing {target}. Wait for it to end.") from None
        try:
            yield file
        except ChecksumError:
            partial.unlink()
            raise
        file.flush()
        os.fsync(file.fileno())
        partial.replace(target.path)

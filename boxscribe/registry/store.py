"""The versions of one dataset or model, their history, and the pointer to the current one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from boxscribe.registry.atomic_files import create_once, names_in, numbered, numbers_in
from boxscribe.registry.history import Event, History
from boxscribe.schemas.current_version import CURRENT, Pointer
from boxscribe.schemas.output_marker import claim
from boxscribe.storage.location import Location

Kind = Literal["datasets", "models"]

_HISTORY = "history"


@dataclass(frozen=True)
class VersionStore:
    location: Location

    @classmethod
    def of(cls, registry: Location, kind: Kind, name: str) -> "VersionStore":
        return cls(registry / kind / name)

    @classmethod
    def all_of(cls, registry: Location, kind: Kind) -> "dict[str, VersionStore]":
        shelves = {name: cls.of(registry, kind, name) for name in names_in(registry / kind)}
        return {name: shelf for name, shelf in shelves.items() if numbers_in(shelf.location / _HISTORY)}

    def prepare(self) -> None:
        """Refuse a folder that holds anything else, and mend a pointer that a crash left behind its history."""
        claim(self.location, "folder of versions", "versions", [CURRENT], overwrite=False)
        self._point()

    def folder(self, version: int) -> Location:
        return self.location / str(version)

    def folders(self) -> list[int]:
        """Those of unfinished versions too."""
        return numbers_in(self.location)

    def history(self) -> History:
        folder = self.location / _HISTORY
        return History(tuple(Event.read(numbered(folder, number)) for number in numbers_in(folder)))

    def record(self, decide: Callable[[History], Event | None]) -> History:
        """Append the event that `decide` makes of the history. If another was appended meanwhile, it decides again."""
        while True:
            history = self.history()
            event = decide(history)
            if event is None:
                return history
            if self._append(history, event):
                self._point()
                return History((*history.events, event))

    def _append(self, history: History, event: Event) -> bool:
        folder = self.location / _HISTORY
        numbers = numbers_in(folder)
        is_unchanged = len(numbers) == len(history.events)
        return is_unchanged and create_once(numbered(folder, max(numbers, default=0) + 1), event)

    def _point(self) -> None:
        """Each writer looks again after it has written, so the last to write leaves the right version."""
        file = self.location / CURRENT
        while (current := self.history().current) and not (file.is_file() and Pointer.read(file).version == current):
            Pointer(version=current).write(file)

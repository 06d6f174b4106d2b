"""The versions of one dataset or model, their history, and the pointer to the current one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from boxscribe.registry.history import Event, History
from boxscribe.registry.lineage import Lineage
from boxscribe.schemas.current_version import CURRENT, Pointer
from boxscribe.schemas.output_marker import VERSIONS, claim
from boxscribe.schemas.run_files import LINEAGE
from boxscribe.storage.atomic_files import create_once, names_in, numbered, numbers_in
from boxscribe.storage.damage import noting_damage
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
        stores = {name: cls.of(registry, kind, name) for name in names_in(registry / kind)}
        return {name: store for name, store in stores.items() if numbers_in(store.location / _HISTORY)}

    def prepare(self) -> None:
        """Refuse a folder that holds anything else, and repair a pointer that a crash left out of date."""
        claim(self.location, VERSIONS, "versions", [CURRENT], overwrite=False)
        self._update_pointer()

    def folder(self, version: int) -> Location:
        return self.location / str(version)

    def folders(self) -> list[int]:
        """The versions that have a folder, including unfinished ones."""
        return numbers_in(self.location)

    def next_version(self) -> int:
        """A number that no version has had, not even one whose folder someone has deleted."""
        return max([0, *self.folders(), *self.history().latest]) + 1

    def history(self) -> History:
        folder = self.location / _HISTORY
        return History(tuple(Event.read(numbered(folder, number)) for number in numbers_in(folder)))

    def lineage(self, version: int) -> Lineage:
        return Lineage.read(self.folder(version) / LINEAGE)

    def intact_lineage(self, version: int) -> Lineage | None:
        """A version's lineage, unless that is missing or damaged."""
        with suppress(FileNotFoundError), noting_damage():
            return self.lineage(version)
        return None

    def record(self, decide: Callable[[History], Event | None]) -> History:
        """Append the event that `decide` returns, if any. If another writer appended first, `decide` runs again."""
        while True:
            history = self.history()
            event = decide(history)
            if event is None:
                return history
            numbers = numbers_in(self.location / _HISTORY)
            file = numbered(self.location / _HISTORY, max(numbers, default=0) + 1)
            if len(numbers) == len(history.events) and create_once(file, event):
                self._update_pointer()
                return History((*history.events, event))

    def _update_pointer(self) -> None:
        """Point at the current version. Each writer checks again after writing, so the last leaves the right one."""
        while (current := self.history().current) and self.pointed_at() != current:
            Pointer(version=current).write(self.location / CURRENT)

    def pointed_at(self) -> int | None:
        """The version that is served, or None if the pointer is missing or damaged."""
        with noting_damage():
            if (self.location / CURRENT).is_file():
                return Pointer.read(self.location / CURRENT).version
        return None

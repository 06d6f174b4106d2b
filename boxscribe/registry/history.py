"""The event log of one dataset or model, from which the status of each version is derived."""

import datetime
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from boxscribe.schemas.base import VersionedJson

Action = Literal["added", "promoted", "refused", "rolled back", "deleted"]


class Event(VersionedJson):
    action: Action
    version: int
    reason: str = ""
    at: datetime.datetime = Field(default_factory=lambda: datetime.datetime.now(datetime.UTC))


@dataclass(frozen=True)
class History:
    events: tuple[Event, ...]

    @property
    def served(self) -> list[int]:
        """The stack of versions that have been current. A promotion pushes one; a rollback or deletion removes it."""
        stack: list[int] = []
        for event in self.events:
            if event.action in ("promoted", "rolled back", "deleted"):
                stack = [version for version in stack if version != event.version]
            if event.action == "promoted":
                stack.append(event.version)
        return stack

    @property
    def current(self) -> int | None:
        return next(reversed(self.served), None)

    @property
    def latest(self) -> dict[int, Event]:
        """Each version's last event, the oldest version first."""
        return dict(sorted({event.version: event for event in self.events}.items()))

    @property
    def stored(self) -> list[int]:
        return [version for version, event in self.latest.items() if event.action != "deleted"]

    def is_undecided(self, version: int) -> bool:
        """Whether the gate may still promote a version. A refusal is final once the current version has changed."""
        last = self.latest[version]
        since = {event.action for event in self.events[self.events.index(last) :]}
        return last.action == "added" or (last.action == "refused" and not since & {"promoted", "rolled back"})

"""What the gate leaves in the folder of a version that it has judged."""

from typing import Self

from boxscribe.registry.history import History
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.base import VersionedJson
from boxscribe.workflow.summary import Scores

GATE_RECORD = "gate.json"


class GateRecord(VersionedJson):
    shortfall: Scores = {}
    """The points by which a version that passed the paired test trails the best one that was current before it."""

    @classmethod
    def of(cls, store: VersionStore, version: int) -> Self:
        file = store.folder(version) / GATE_RECORD
        return cls.read(file) if file.is_file() else cls()

    def store_in(self, store: VersionStore, version: int) -> None:
        file = store.folder(version) / GATE_RECORD
        if not file.is_file() or self.read(file) != self:
            self.write(file)


def was_refused_before_the_paired_test(store: VersionStore, history: History, version: int) -> bool:
    """Whether an earlier release refused this version. New defaults must not overturn that."""
    return history.latest[version].action == "refused" and not (store.folder(version) / GATE_RECORD).is_file()

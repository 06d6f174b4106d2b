"""Adding, listing, promoting and rolling back a registry's models. A person needs no lock for any of it."""

import datetime
import shutil

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.registry.atomic_files import create_once
from boxscribe.registry.history import Event, History
from boxscribe.registry.lineage import LINEAGE, Lineage
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.base import StrictModel
from boxscribe.schemas.run_files import WEIGHTS
from boxscribe.storage.location import Location


class ModelVersion(StrictModel):
    name: str
    version: int
    path: str
    status: str
    """current, superseded, undecided, refused, rolled back or deleted"""
    reason: str
    added: datetime.datetime
    lineage: Lineage


def add_version(shelf: VersionStore, run: Location, lineage: Lineage) -> int:
    """Copy a finished run into a folder that no one else can be writing. It counts once the history has it."""
    version = max(shelf.folders(), default=0) + 1
    while not create_once(shelf.folder(version) / LINEAGE, lineage):
        version += 1
    for name in run.files():
        with (run / name).open() as source, (shelf.folder(version) / name).create() as copy:
            shutil.copyfileobj(source, copy)
    _require_whole(shelf, version)
    shelf.record(lambda _: Event(action="added", version=version))
    return version


def lineage_of(shelf: VersionStore, version: int) -> Lineage:
    return Lineage.read(shelf.folder(version) / LINEAGE)


def list_versions(registry: Location, name: str | None) -> list[ModelVersion]:
    shelves = {name: _shelf(registry, name)} if name else _shelves(registry)
    return [version for shelf in shelves.values() for version in _versions(shelf)]


def promote(registry: Location, name: str, version: int) -> ModelVersion:
    shelf = _shelf(registry, name)

    def decide(history: History) -> Event | None:
        if version not in history.stored:
            fate = "was deleted" if version in history.latest else "doesn't exist"
            raise InputError(f"Version {version} of {name} {fate}. Choose from: {', '.join(map(str, history.stored))}.")
        _require_whole(shelf, version)
        return None if version == history.current else Event(action="promoted", version=version, reason="by hand")

    shelf.record(decide)
    return next(each for each in _versions(shelf) if each.version == version)


def roll_back(registry: Location, name: str | None) -> ModelVersion:
    shelf = _shelf(registry, name)

    def decide(history: History) -> Event:
        if len(history.served) < 2:
            raise InputError(
                f"{shelf.location.name} has no earlier version that was current. "
                "See `boxscribe models list`, and choose one with `boxscribe models promote`."
            )
        *_, previous, current = history.served
        _require_whole(shelf, previous)
        return Event(action="rolled back", version=current, reason=f"by hand, to version {previous}")

    current = shelf.record(decide).current
    return next(each for each in _versions(shelf) if each.version == current)


def _versions(shelf: VersionStore) -> list[ModelVersion]:
    history = shelf.history()
    added = {event.version: event.at for event in history.events if event.action == "added"}
    names = {"promoted": "superseded", "added": "undecided"}
    return [
        ModelVersion(
            name=shelf.location.name,
            version=version,
            path=str(shelf.folder(version)),
            status="current" if version == history.current else names.get(event.action, event.action),
            reason=event.reason,
            added=added[version],
            lineage=lineage_of(shelf, version),
        )
        for version, event in history.latest.items()
    ]


def _require_whole(shelf: VersionStore, version: int) -> None:
    weights = shelf.folder(version) / WEIGHTS
    if not weights.is_file() or weights.sha256() != lineage_of(shelf, version).weights_sha256:
        raise InputError(f"{weights} is missing or has changed. Restore it, or choose another version.")


def _shelves(registry: Location) -> dict[str, VersionStore]:
    if shelves := VersionStore.all_of(registry, "models"):
        return shelves
    raise InputError(f"{registry} holds no models. Give the `out` of a config that `boxscribe run` has trained.")


def _shelf(registry: Location, name: str | None) -> VersionStore:
    shelves = _shelves(registry)
    if name is None and len(shelves) > 1:
        raise InputError(f"{registry} holds several models. Name one of: {', '.join(shelves)}.")
    if name is not None and name not in shelves:
        raise InputError(f"{registry} has no model '{name}'. {suggest(name, shelves)}")
    return shelves[name or next(iter(shelves))]

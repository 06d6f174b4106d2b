"""Add, list, promote and roll back the versions of a registry's models. None of this needs the lock."""

import datetime
import logging
import shutil

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.option_types import PathLike
from boxscribe.registry.history import Event, History
from boxscribe.registry.lineage import Lineage, version_damage
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.base import StrictModel
from boxscribe.schemas.run_files import LINEAGE
from boxscribe.storage.atomic_files import create_once
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)


class ModelVersion(StrictModel):
    """One version of a model in a registry.

    Attributes:
        name: The model's name in the config.
        version: The version number, from 1.
        path: The folder of its run, for `Run.open`.
        status: "current", "superseded", "undecided", "refused", "rolled back" or "deleted".
        reason: Why it was last promoted, refused or rolled back.
        added: When it entered the registry.
        lineage: Its settings, datasets, dumps and scores.
    """

    name: str
    version: int
    path: str
    status: str
    reason: str
    added: datetime.datetime
    lineage: Lineage


def add_version(store: VersionStore, run: Location, lineage: Lineage) -> int:
    """Reserve a new version's folder, and copy a finished run into it. The version exists once it is in the history."""
    version = store.next_version()
    while not create_once(store.folder(version) / LINEAGE, lineage):
        version += 1
    for name in run.files():
        with (run / name).open() as source, (store.folder(version) / name).create() as copy:
            shutil.copyfileobj(source, copy)
    _verify_version(store, version)
    store.record(lambda _: Event(action="added", version=version))
    return version


def list_models(registry: PathLike, name: str | None = None) -> list[ModelVersion]:
    """List the versions of a registry's models.

    Args:
        registry: The `out` of a config.
        name: Only this model.

    Returns:
        The versions with their status and lineage, the oldest first.

    Raises:
        InputError: It is not a registry, or has no such model.
    """
    stores = [_find_model(registry, name)] if name else _all_models(registry).values()
    return [version for store in stores for version in _versions(store).values()]


def promote(registry: PathLike, name: str, version: int) -> ModelVersion:
    """Make a version of a model the current one, whatever the gate said.

    Args:
        registry: The `out` of a config.
        name: The model's name in the config.
        version: A number from `list_models`.

    Returns:
        The version that is now current.

    Raises:
        InputError: There is no such model or version, or its files were deleted.
    """
    store = _find_model(registry, name)

    def decide(history: History) -> Event | None:
        if version not in history.stored:
            why = "was deleted" if version in history.latest else "doesn't exist"
            raise InputError(f"Version {version} of {name} {why}. Choose from: {', '.join(map(str, history.stored))}.")
        _verify_version(store, version)
        return None if version == history.current else Event(action="promoted", version=version, reason="by hand")

    store.record(decide)
    return _versions(store)[version]


def rollback(registry: PathLike, name: str | None = None) -> ModelVersion:
    """Go back to the version of a model that was current before this one.

    Args:
        registry: The `out` of a config.
        name: The model, where the registry has several.

    Returns:
        The version that is now current.

    Raises:
        InputError: There is no such model, or no earlier version.
    """
    store = _find_model(registry, name)

    def decide(history: History) -> Event:
        if len(history.served) < 2:
            raise InputError(
                f"{store.location.name} has no earlier version that was current. "
                "See `boxscribe models list`, and choose one with `boxscribe models promote`."
            )
        *_, previous, current = history.served
        _verify_version(store, previous)
        return Event(action="rolled back", version=current, reason=f"by hand, to version {previous}")

    current = store.record(decide).served[-1]
    return _versions(store)[current]


def _versions(store: VersionStore) -> dict[int, ModelVersion]:
    history = store.history()
    added = {event.version: event.at for event in history.events if event.action == "added"}
    lineages = {version: store.intact_lineage(version) for version in history.latest}
    for version in (version for version, lineage in lineages.items() if lineage is None):
        _log.warning(f"{store.folder(version) / LINEAGE} is missing or damaged, so that version is left out.")
    statuses = {"promoted": "superseded", "added": "undecided"}
    return {
        version: ModelVersion(
            name=store.location.name,
            version=version,
            path=str(store.folder(version)),
            status="current" if version == history.current else statuses.get(event.action, event.action),
            reason=event.reason,
            added=added[version],
            lineage=lineage,
        )
        for version, event in history.latest.items()
        if (lineage := lineages[version])
    }


def _verify_version(store: VersionStore, version: int) -> None:
    if damage := version_damage(store.folder(version)):
        raise InputError(f"{damage}. Restore it, or choose another version.")


def _all_models(registry: PathLike) -> dict[str, VersionStore]:
    if stores := VersionStore.all_of(Location.of(registry), "models"):
        return stores
    raise InputError(
        f"{Location.of(registry)} holds no models. Give the `out` of a config that `boxscribe run` has trained."
    )


def _find_model(registry: PathLike, name: str | None) -> VersionStore:
    stores = _all_models(registry)
    if name is None and len(stores) > 1:
        raise InputError(f"{Location.of(registry)} holds several models. Name one of: {', '.join(stores)}.")
    if name is not None and name not in stores:
        raise InputError(f"{Location.of(registry)} has no model '{name}'. {suggest(name, stores)}")
    return stores[name or next(iter(stores))]

"""Delete old versions, and then the datasets and fetched dumps that nothing kept was made from."""

from collections.abc import Collection, Iterator
from functools import partial

from boxscribe.pipelines.fetch.folder import RECORD
from boxscribe.registry.atomic_files import names_in
from boxscribe.registry.history import Event, History
from boxscribe.registry.lineage import LINEAGE
from boxscribe.registry.store import VersionStore
from boxscribe.registry.versions import lineage_of
from boxscribe.schemas.dataset import MANIFEST, Dataset
from boxscribe.schemas.run_files import MARKER
from boxscribe.storage.location import Location

DUMPS = "dumps"


def prune(
    registry: Location, keep: int, models: Collection[str], datasets: Collection[str], pinned: Collection[Location]
) -> list[Location]:
    """Only the named models and datasets lose versions, but every model's needs count. Returns what was deleted."""
    deleted: list[Location] = []
    for name in models:
        deleted += _prune_model(VersionStore.of(registry, "models", name), keep, pinned)
    needed = {
        (name, dataset.version)
        for shelf in VersionStore.all_of(registry, "models").values()
        for version in shelf.history().stored
        for name, dataset in lineage_of(shelf, version).datasets.items()
    }
    for name in datasets:
        shelf = VersionStore.of(registry, "datasets", name)
        deleted += _prune_dataset(shelf, keep, {version for of, version in needed if of == name})
    return [*deleted, *_prune_dumps(registry)]


def _prune_model(shelf: VersionStore, keep: int, pinned: Collection[Location]) -> Iterator[Location]:
    for version in shelf.folders():
        folder = shelf.folder(version)
        if folder in pinned:
            continue
        history = shelf.record(partial(_deletion, version, keep))
        if version in history.stored or names_in(folder) == [LINEAGE]:
            continue
        # Without its marker, what a crash leaves is no run. The lineage stays, and keeps the number taken.
        for name in sorted(set(names_in(folder)) - {LINEAGE}, key=lambda name: name != MARKER):
            (folder / name).remove()
        yield folder


def _prune_dataset(shelf: VersionStore, keep: int, needed: set[int]) -> Iterator[Location]:
    versions = shelf.folders()
    for version in versions[:-1]:
        if version not in needed and version not in shelf.record(partial(_deletion, version, keep)).stored:
            (shelf.folder(version) / MANIFEST).remove()
            shelf.folder(version).remove()
            yield shelf.folder(version)


def _deletion(version: int, keep: int, history: History) -> Event | None:
    """It is in the history before a file goes, so no one can be promoting that version meanwhile."""
    kept = {*history.stored[-keep:], *history.served[-2:]}
    return Event(action="deleted", version=version) if version in set(history.stored) - kept else None


def _prune_dumps(registry: Location) -> Iterator[Location]:
    """Only what `fetch` wrote, and never a wiki's newest, which a build may still be reading."""
    inputs = [
        file.url
        for shelf in VersionStore.all_of(registry, "datasets").values()
        for version in shelf.history().stored
        if (shelf.folder(version) / MANIFEST).is_file()
        for file in Dataset.open(shelf.folder(version)).manifest.inputs
    ]
    for wiki in names_in(registry / DUMPS):
        fetched = [
            date for date in names_in(registry / DUMPS / wiki) if (registry / DUMPS / wiki / date / RECORD).is_file()
        ]
        for date in fetched[:-1]:
            # The registry may have moved since a manifest was written.
            if not any(f"/{DUMPS}/{wiki}/{date}/" in url for url in inputs):
                (registry / DUMPS / wiki / date).remove()
                yield registry / DUMPS / wiki / date

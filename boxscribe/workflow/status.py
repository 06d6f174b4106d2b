"""What a registry serves, how old that is, and how its last run ended. It needs no PyTorch, and writes nothing."""

import datetime
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from boxscribe.errors import InputError
from boxscribe.messages import counted
from boxscribe.option_types import PathLike
from boxscribe.registry.lineage import version_damage
from boxscribe.registry.store import Kind, VersionStore
from boxscribe.schemas.base import StrictModel
from boxscribe.schemas.current_version import CURRENT
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.manifest import InputFile
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location
from boxscribe.workflow.last_run import LastRun, last_run
from boxscribe.workflow.run_record import is_registry
from boxscribe.workflow.summary import now

_DATE_IN_NAME = re.compile(r"-(20\d\d-?\d\d-?\d\d)(?!\d)")
_ENDINGS = {"failed": "failed", "killed": "was killed", "unknown": "left no outcome"}


class Dump(StrictModel):
    dataset: str
    version: int
    """The version of the dataset that was built from it."""
    date: datetime.date | None
    """The date in the names of its files, if they have one."""
    files: list[str]


class Current(StrictModel):
    """The current version of a dataset or a model. If none has been accepted, all but `newest` is empty."""

    version: int | None = None
    newest: int
    path: str | None = None
    added: datetime.datetime | None = None
    age_days: float | None = None
    is_stale: bool = False
    dumps: list[Dump] = []
    damage: str | None = None


class Status(StrictModel):
    """The state of a registry.

    Attributes:
        passed: Whether there are no `problems`.
        problems: What is stale, damaged or without a current version, and a last run that failed or was killed.
        datasets: The current version of each dataset, with its age and its dump, by name.
        models: The same for each model.
        last_run: Its `state`, which is "passed", "failed", "running", "killed" or "unknown", and its times and reasons.
    """

    passed: bool
    problems: list[str]
    datasets: dict[str, Current]
    models: dict[str, Current]
    last_run: LastRun


def status(registry: PathLike, *, max_age: float | None = None) -> Status:
    """Report what is current in a registry, and how its last run ended. It takes no lock.

    Args:
        registry: The `out` of a config.
        max_age: The days after which a current version is stale, counted from when it was built or trained.

    Returns:
        The status. A registry that is stale or failed raises nothing: see `Status.passed`.

    Raises:
        InputError: It is not a registry, or `max_age` is not a number of days.
    """
    folder = Location.of(registry)
    if max_age is not None and not 0 <= max_age < math.inf:
        raise InputError(f"--max-age {max_age:g}: give a number of days, 0 or more.")
    datasets, models = _currents(folder, "datasets", max_age), _currents(folder, "models", max_age)
    if not (datasets or models or is_registry(folder)):
        raise InputError(f"{folder} is not a registry. Give the `out` of a config on which `boxscribe run` has begun.")
    run = last_run(folder)
    problems = [f"the last run {_ENDINGS[run.state]}"] if run.state in _ENDINGS else []
    for kind, currents in (("dataset", datasets), ("model", models)):
        for name, current in currents.items():
            problems += (f"{kind} {name} {problem}" for problem in _problems(current, max_age, run))
    return Status(passed=not problems, problems=problems, datasets=datasets, models=models, last_run=run)


def _problems(current: Current, max_age: float | None, run: LastRun) -> Iterator[str]:
    if current.version is None and run.state != "running":
        yield "has no current version"
    if current.damage:
        yield f"is damaged: {current.damage}"
    if current.is_stale:
        yield f"is stale: version {current.version} is older than {counted(max_age or 0, 'day')}"


def _currents(registry: Location, kind: Kind, max_age: float | None) -> dict[str, Current]:
    return {name: _current(store, kind, max_age) for name, store in VersionStore.all_of(registry, kind).items()}


def _current(store: VersionStore, kind: Kind, max_age: float | None) -> Current:
    history = store.history()
    if (version := history.current) is None:
        return Current(newest=max(history.latest))
    added = next(event.at for event in history.events if event.version == version)
    age = max((now() - added) / datetime.timedelta(days=1), 0)
    dumps, damage = (_dataset_sources if kind == "datasets" else _model_sources)(store, version)
    if store.pointed_at() != version:
        damage = damage or f"{store.location / CURRENT} doesn't name version {version}, which `boxscribe run` repairs"
    return Current(
        version=version,
        newest=max(history.latest),
        path=str(store.folder(version)),
        added=added.replace(microsecond=0),
        age_days=round(age, 3),
        is_stale=max_age is not None and age >= max_age,
        dumps=dumps,
        damage=damage,
    )


def _dataset_sources(store: VersionStore, version: int) -> tuple[list[Dump], str | None]:
    """A dataset's dump, and any damage that shows without reading a shard."""
    with noting_damage() as found:
        dataset = Dataset.open(store.folder(version))
    if found.damage:
        return [], found.damage
    files = ((dataset.location / shard.path, shard.size) for shard in dataset.shards())
    wrong = (f"{file} is missing or has changed" for file, size in files if not file.is_file() or file.size() != size)
    return [_dump(store.location.name, version, dataset.manifest.inputs)], next(wrong, None)


def _model_sources(store: VersionStore, version: int) -> tuple[list[Dump], str | None]:
    """The dumps that a model learned from, and any damage to its weights or settings."""
    lineage = store.intact_lineage(version)
    dumps = [_dump(name, used.version, used.dumps) for name, used in lineage.datasets.items()] if lineage else []
    return dumps, version_damage(store.folder(version))


def _dump(dataset: str, version: int, files: Sequence[InputFile]) -> Dump:
    dates: list[datetime.date] = []
    for file in files:
        with suppress(ValueError):
            dates += map(datetime.date.fromisoformat, _DATE_IN_NAME.findall(file.url.rpartition("/")[2]))
    return Dump(dataset=dataset, version=version, date=min(dates, default=None), files=[file.url for file in files])

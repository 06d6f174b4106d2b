"""What a config asks of one model, and whether its newest version is that already. Nothing here writes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from boxscribe.option_types import listed
from boxscribe.registry.lineage import Lineage
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.current_version import CURRENT
from boxscribe.schemas.dataset import Dataset
from boxscribe.storage.location import Location
from boxscribe.training.engine.warm_start import pretrained_files
from boxscribe.training.inference.run import Run
from boxscribe.workflow.config import Config, ModelConfig
from boxscribe.workflow.model_versions import ModelVersions, open_intact, run_damage


@dataclass(frozen=True)
class ModelRequest:
    registry: Location
    name: str
    config: ModelConfig
    datasets: Mapping[str, Dataset]
    """The newest version of each of the model's datasets."""

    @classmethod
    def of(cls, config: Config, name: str, datasets: Mapping[str, Dataset]) -> Self:
        model = config.models[name]
        if (init_from := str(model.train.init_from)) in config.models:
            parent = VersionStore.of(config.registry, "models", init_from)
            model = replace(model, train=replace(model.train, init_from=parent.location))
        return cls(config.registry, name, model, {source: datasets[source] for source in listed(model.train.datasets)})

    @property
    def store(self) -> VersionStore:
        return VersionStore.of(self.registry, "models", self.name)

    @cached_property
    def versions(self) -> ModelVersions:
        return ModelVersions(self.store)

    @cached_property
    def hash(self) -> str:
        """A hash of what is asked for. The current version is left out, or each promotion would cause retraining."""
        options = self.config.train
        parent = None if options.init_from == CURRENT else self.parent()
        vectors = (options.settings or {}).get("vectors")
        files = [parent and parent.weights_sha256(), vectors and Location.of(vectors).sha256()]
        files += [Location.of(file).sha256() for file in pretrained_files(options.model or "")]
        keys = {key: getattr(options, key) for key in ("model", "preset", "infobox", "exclude_infobox", "max_rows")}
        keys["set"] = {**(options.settings or {}), "vectors": None}
        data = [dataset.manifest.fingerprint for dataset in self.datasets.values()]
        return fingerprint([keys | options.others(), files, data, options.init_from == CURRENT])

    def parent(self) -> Run | None:
        """The run to fine-tune. For "current", that is the last intact version that was served."""
        if (init_from := self.config.train.init_from) != CURRENT:
            return open_intact(init_from) if init_from else None
        version = self.versions.last_intact(self.store.history().served)
        return self.versions.open(version) if version else None

    def reason_to_train(self) -> str | None:
        """Say why a new version is needed, if one is."""
        history = self.store.history()
        if not (newest := max(history.stored, default=0)):
            return "it has no version yet"
        lineage = self.store.intact_lineage(newest)
        if lineage and lineage.request != self.hash:
            return f"{' and '.join(self._changes(lineage)) or 'its options have changed'} since version {newest}"
        if newest != history.current and not history.is_undecided(newest):
            return None  # Even if it is damaged: promoting its twin would undo a person's decision.
        damage = self.versions.damage(newest)
        return f"version {newest} is damaged: {damage}" if damage else None

    def _changes(self, lineage: Lineage) -> Iterator[str]:
        """The differences from a version that its lineage shows."""
        options, used = self.config.train, {dataset.fingerprint for dataset in lineage.datasets.values()}
        for name, dataset in self.datasets.items():
            if dataset.manifest.fingerprint not in used:
                yield f"dataset {name} {'has changed' if name in lineage.datasets else 'was added'}"
        yield from (f"dataset {name} was removed" for name in lineage.datasets if name not in self.datasets)
        had = {**lineage.settings, "model": lineage.model, "preset": lineage.preset}
        for key, value in {"model": options.model, "preset": options.preset, **(options.settings or {})}.items():
            if value is not None and had.get(key, value) != value:
                yield f"{key} has changed from {had[key]} to {value}"
        parent = None if options.init_from == CURRENT else self.parent()
        if parent and str(parent.location) != lineage.init_from:
            yield f"`init_from` has become {parent.location}"


def parent_obstacles(config: Config, name: str) -> Iterator[str]:
    """Say why a model can't be fine-tuned from the model of the config that it names, if it can't."""
    if (init_from := str(config.models[name].train.init_from)) in config.models:
        parent = VersionStore.of(config.registry, "models", init_from)
        if not (current := parent.history().current):
            yield f"model {init_from} has no current version"
        elif run_damage(parent.folder(current)):
            yield f"the current version of model {init_from} is damaged"

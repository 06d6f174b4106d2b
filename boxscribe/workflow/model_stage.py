"""One model's part of a run: train a new version if one is due, and promote it if it passes the gate."""

import logging
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version as installed_version

from boxscribe import api
from boxscribe.errors import OutputConflictError
from boxscribe.registry.history import Event, History
from boxscribe.registry.lineage import DatasetLineage, Lineage
from boxscribe.registry.lock import Lock
from boxscribe.registry.store import VersionStore
from boxscribe.registry.versions import add_version, lineage_of
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.current_version import CURRENT
from boxscribe.storage.location import Location
from boxscribe.training.inference.run import Run
from boxscribe.workflow.config import ModelConfig
from boxscribe.workflow.dataset_stage import Updated
from boxscribe.workflow.summary import ModelSummary, Scores

_log = logging.getLogger(__name__)

_WORK = "work"
_IDENTITY = {"model", "preset", "set", "infobox", "exclude_infobox", "max_rows"}
"""The keys that decide what is trained. The others say where and how."""


@dataclass(frozen=True)
class ModelUpdate:
    registry: Location
    name: str
    config: ModelConfig
    sources: Mapping[str, Updated]
    lock: Lock

    @property
    def _shelf(self) -> VersionStore:
        return VersionStore.of(self.registry, "models", self.name)

    def run(self) -> ModelSummary:
        self._shelf.prepare()
        request = self._request()
        version = max(self._shelf.history().stored, default=0)
        if not version or lineage_of(self._shelf, version).request != request:
            version = self._train(request)
        self.lock.confirm()
        (self.registry / _WORK / self.name).remove()
        return self._judge(version)

    def _request(self) -> str:
        """The current version is left out even where training starts from it, or every promotion would be news."""
        parent = None if self.config.init_from == CURRENT else self._parent()
        vectors = self.config.set.get("vectors")
        files = [parent and parent.weights_sha256(), vectors and Location.of(vectors).sha256()]
        keys = self.config.model_copy(update={"set": self.config.set | {"vectors": None}}).model_dump(include=_IDENTITY)
        data = [source.dataset.manifest.fingerprint for source in self.sources.values()]
        return fingerprint([keys, files, data, self.config.init_from == CURRENT])

    def _parent(self) -> Run | None:
        if self.config.init_from != CURRENT:
            return Run.open(self.config.init_from) if self.config.init_from else None
        current = self._shelf.history().current
        return Run.open(self._shelf.folder(current)) if current else None

    def _train(self, request: str) -> int:
        parent = self._parent()
        train = partial(
            api.train,
            [source.dataset for source in self.sources.values()],
            (self.registry / _WORK / self.name / request[:16]).url,
            settings=self.config.set,
            init_from=parent,
            **self.config.model_dump(exclude={"datasets", "set", "init_from", "split", "gate"}),
        )
        try:
            run = train()
        except OutputConflictError:  # It was begun from a version that is no longer current, or by an older boxscribe.
            run = train(overwrite=True)
        lineage = Lineage(
            request=request,
            token=uuid.uuid4().hex,
            boxscribe=installed_version("boxscribe"),
            model=run.manifest.model,
            preset=run.manifest.preset,
            settings=run.manifest.settings,
            weights_sha256=run.weights_sha256(),
            init_from=str(parent.location) if parent else None,
            datasets={name: DatasetLineage.of(one.summary.version, one.dataset) for name, one in self.sources.items()},
            scores=self._scores(run),
        )
        self.lock.confirm()
        return add_version(self._shelf, run.location, lineage)

    def _judge(self, version: int) -> ModelSummary:
        candidate = Run.open(self._shelf.folder(version))
        scores = self._scores(candidate)
        for source, figures in scores.items():
            listed = ", ".join(f"{metric} {score:.2f}" for metric, score in figures.items())
            _log.info(f"{self.name}: version {version} on {source}, {self.config.split} split: {listed}")
        summary = partial(ModelSummary, version=version, path=str(candidate.location), scores=scores)
        before = self._shelf.history()
        if not before.is_undecided(version):
            _log.info(f"{self.name}: nothing is new, and version {before.current} stays current")
            return summary(outcome="unchanged", current=before.current)

        after = self._shelf.record(partial(self._decide, version, candidate))
        last, rival = after.latest[version], next((other for other in after.served[::-1] if other != version), None)
        _log.info(f"{self.name}: version {version} is {last.action}: {last.reason}")
        return summary(
            outcome="promoted" if after.current == version else "refused",
            reason=last.reason,
            current=after.current,
            baseline=self._scores(Run.open(self._shelf.folder(rival))) if rival else {},
        )

    def _decide(self, version: int, candidate: Run, history: History) -> Event | None:
        if not history.is_undecided(version):
            return None
        current = Run.open(self._shelf.folder(history.current)) if history.current else None
        objections = (_differences(candidate, current) if current else []) or self.config.gate.objections(
            candidate.task, self._scores(candidate), self._scores(current) if current else None
        )
        self.lock.confirm()
        if reason := "; ".join(objections):
            is_known = history.latest[version].reason == reason
            return None if is_known else Event(action="refused", version=version, reason=reason)
        return Event(action="promoted", version=version, reason="it passed the gate")

    def _scores(self, run: Run) -> Scores:
        """An evaluation is kept with its run, so asking again costs nothing."""
        return {
            name: api.evaluate(run, source.dataset, split=self.config.split).scores
            for name, source in self.sources.items()
            if source.summary.rows.get(self.config.split) and source.dataset.manifest.lang in run.langs
        }


def _differences(candidate: Run, current: Run) -> list[str]:
    """What would break the callers of the current model, whatever the scores."""
    if (candidate.task, candidate.reads) != (current.task, current.reads):
        return [f"{candidate.model_name} doesn't do the job of the current model, {current.model_name}"]
    return [f"it lacks the current model's language '{lang}'" for lang in current.langs if lang not in candidate.langs]

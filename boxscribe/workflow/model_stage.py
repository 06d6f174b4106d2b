"""The model stage of `boxscribe run`: train a new version if needed, and promote it if it passes the gate."""

import logging
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version as installed_version

from boxscribe.errors import OutputConflictError
from boxscribe.registry.history import Event, History
from boxscribe.registry.lineage import DatasetLineage, Lineage
from boxscribe.registry.store import VersionStore
from boxscribe.registry.versions import add_version
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.current_version import CURRENT
from boxscribe.schemas.dataset import MANIFEST, Dataset
from boxscribe.schemas.lock import Lock
from boxscribe.storage.location import Location
from boxscribe.training.engine.warm_start import pretrained_files
from boxscribe.training.evaluation.evaluate import evaluate_run
from boxscribe.training.evaluation.report import Evaluation
from boxscribe.training.inference.run import Run
from boxscribe.training.train import run_training
from boxscribe.workflow.config import ModelConfig
from boxscribe.workflow.dataset_stage import Updated
from boxscribe.workflow.gate import UNSUPPORTED
from boxscribe.workflow.summary import ModelSummary, OlderLabels, Scores

_log = logging.getLogger(__name__)

_WORK = "work"


@dataclass(frozen=True)
class ModelUpdate:
    registry: Location
    name: str
    config: ModelConfig
    sources: Mapping[str, Updated]
    lock: Lock

    @property
    def _store(self) -> VersionStore:
        return VersionStore.of(self.registry, "models", self.name)

    def run(self) -> ModelSummary:
        self._store.prepare()
        request = self._request_hash()
        version = max(self._store.history().stored, default=0)
        if not version or self._store.lineage(version).request != request:
            version = self._train(request)
        self.lock.confirm()
        (self.registry / _WORK / self.name).remove()
        return self._apply_gate(version)

    def _request_hash(self) -> str:
        """Hash what the config asks for. The current version is left out, or each promotion would cause retraining."""
        options = self.config.train
        parent = None if options.init_from == CURRENT else self._parent()
        vectors = (options.settings or {}).get("vectors")
        files = [parent and parent.weights_sha256(), vectors and Location.of(vectors).sha256()]
        files += [Location.of(file).sha256() for file in pretrained_files(options.model or "")]
        keys = {key: getattr(options, key) for key in ("model", "preset", "infobox", "exclude_infobox", "max_rows")}
        keys["set"] = {**(options.settings or {}), "vectors": None}
        data = [source.dataset.manifest.fingerprint for source in self.sources.values()]
        return fingerprint([keys | options.others(), files, data, options.init_from == CURRENT])

    def _parent(self) -> Run | None:
        if (init_from := self.config.train.init_from) != CURRENT:
            return Run.open(init_from) if init_from else None
        current = self._store.history().current
        return Run.open(self._store.folder(current)) if current else None

    def _train(self, request: str) -> int:
        parent, datasets = self._parent(), [source.dataset for source in self.sources.values()]
        out = self.registry / _WORK / self.name / request[:16]
        options = replace(self.config.train, datasets=datasets, out=out, init_from=parent)
        try:
            run = run_training(options)
        except OutputConflictError:  # The unfinished run started from a version that is no longer current.
            run = run_training(replace(options, overwrite=True))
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
        return add_version(self._store, run.location, lineage)

    def _apply_gate(self, version: int) -> ModelSummary:
        candidate = Run.open(self._store.folder(version))
        scores = self._scores(candidate)
        for source, metrics in scores.items():
            listed = ", ".join(f"{metric} {score:.2f}" for metric, score in metrics.items())
            _log.info(f"{self.name}: version {version} on {source}, {self.config.split} split: {listed}")
        summary = partial(ModelSummary, version=version, path=str(candidate.location), scores=scores)
        before = self._store.history()
        if not before.is_undecided(version):
            _log.info(f"{self.name}: nothing is new, and version {before.current} stays current")
            return summary(outcome="unchanged", current=before.current)

        after = self._store.record(partial(self._decide, version, candidate))
        last, baseline = after.latest[version], next((other for other in after.served[::-1] if other != version), None)
        result = summary(
            outcome="promoted" if after.current == version else "refused",
            reason=last.reason,
            current=after.current,
            baseline=self._scores(Run.open(self._store.folder(baseline))) if baseline else {},
            older_labels=self._older_labels(candidate, baseline) if baseline else {},
        )
        for line in _comparisons(result):
            _log.info(f"{self.name}: version {version} against version {baseline} on {line}")
        _log.info(f"{self.name}: version {version} is {last.action}: {last.reason}")
        return result

    def _decide(self, version: int, candidate: Run, history: History) -> Event | None:
        if not history.is_undecided(version):
            return None
        current = Run.open(self._store.folder(history.current)) if history.current else None
        older = self._older_labels(candidate, history.current) if history.current else {}
        failures = (_incompatibilities(candidate, current) if current else []) or self.config.gate.failures(
            candidate.task, self._scores(candidate), self._scores(current) if current else None, older
        )
        self.lock.confirm()
        if reason := "; ".join(failures):
            is_known = history.latest[version].reason == reason
            return None if is_known else Event(action="refused", version=version, reason=reason)
        return Event(action="promoted", version=version, reason=_passing(older))

    def _older_labels(self, candidate: Run, version: int) -> dict[str, OlderLabels]:
        """Find the datasets with other labels than `version` learned, and score both models on those that it did."""
        current, split, found = Run.open(self._store.folder(version)), self.config.split, {}
        for name in self._scores(current) if not _incompatibilities(candidate, current) else ():
            newer = self.sources[name].dataset
            if (learned := current.label_version(newer.manifest.lang)) is None:
                continue
            own = self._dataset_of(version, name, newer.manifest.lang)
            if (learned := own.label_version if own else learned) == newer.label_version:
                continue
            found[name] = OlderLabels(label_version=learned)
            if own and own.manifest.counts.rows.get(split):
                scores, baseline = (gated_scores(evaluate_run(run, own, split)) for run in (candidate, current))
                found[name] = OlderLabels(label_version=learned, scores=scores, baseline=baseline)
        return found

    def _dataset_of(self, version: int, name: str, lang: str) -> Dataset | None:
        """The dataset in `lang` that a version was trained on, if it is still there. That of this name comes first."""
        for source, used in sorted(self._store.lineage(version).datasets.items(), key=lambda item: item[0] != name):
            folder = VersionStore.of(self.registry, "datasets", source).folder(used.version)
            if (folder / MANIFEST).is_file() and (dataset := Dataset.open(folder)).manifest.lang == lang:
                return dataset
        return None

    def _scores(self, run: Run) -> Scores:
        """Score a run on each dataset in its languages. Evaluations are cached in the run's folder."""
        return {
            name: gated_scores(evaluate_run(run, source.dataset, self.config.split))
            for name, source in self.sources.items()
            if source.summary.rows.get(self.config.split) and source.dataset.manifest.lang in run.langs
        }


def gated_scores(evaluation: Evaluation) -> dict[str, float]:
    unsupported = evaluation.unsupported_sentences
    return evaluation.scores | ({} if unsupported is None else {UNSUPPORTED: unsupported})


def _comparisons(summary: ModelSummary) -> Iterator[str]:
    """The candidate's and the baseline's scores side by side, on each set of rows that the gate used."""
    for name, baseline in summary.baseline.items():
        sides = {name: (summary.scores.get(name, {}), baseline)}
        if (older := summary.older_labels.get(name)) and older.scores:
            sides = {f"{name}, new labels": sides[name], f"{name}, old labels": (older.scores, older.baseline)}
        for rows, (ours, theirs) in sides.items():
            shared = (metric for metric in ours if metric in theirs)
            if listed := ", ".join(f"{metric} {ours[metric]:.2f} vs {theirs[metric]:.2f}" for metric in shared):
                yield f"{rows}: {listed}"


def _passing(older: Mapping[str, OlderLabels]) -> str:
    """The reason for a promotion, which says how a change of labels was allowed for."""
    ways = (
        f", on {name} by " + ("its mean over the old and the new labels" if labels.scores else "the new labels alone")
        for name, labels in older.items()
    )
    return "it passed the gate" + "".join(ways)


def _incompatibilities(candidate: Run, current: Run) -> list[str]:
    """The differences that would break the current model's callers, whatever the scores."""
    if (candidate.task, candidate.reads) != (current.task, current.reads):
        return [f"{candidate.model_name} doesn't do the job of the current model, {current.model_name}"]
    return [f"it lacks the current model's language '{lang}'" for lang in current.langs if lang not in candidate.langs]

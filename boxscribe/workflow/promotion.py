"""Put a model's newest version through the gate, record the decision, and report it."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

from boxscribe.messages import counted
from boxscribe.progress import Progress
from boxscribe.registry.history import Event, History
from boxscribe.schemas.lock import Lock
from boxscribe.schemas.rows import Split
from boxscribe.storage.damage import noting_damage
from boxscribe.training.inference.run import Run
from boxscribe.training.inference.tasks import map_here
from boxscribe.workflow.gate import Gate
from boxscribe.workflow.gate_record import GateRecord, was_refused_before_the_paired_test
from boxscribe.workflow.gate_scores import GateScores
from boxscribe.workflow.model_request import ModelRequest
from boxscribe.workflow.regression import find_regressions
from boxscribe.workflow.summary import ModelSummary, OlderLabels, Scores

_log = logging.getLogger(__name__)

DEFAULT_SPLIT: Split = "valid"
_FIRST_DEFAULT_SPLIT: Split = "test"


@dataclass(frozen=True)
class Promotion:
    request: ModelRequest
    version: int
    gate: Gate
    scores: GateScores
    lock: Lock
    has_first_defaults: bool = False

    @classmethod
    def of(cls, request: ModelRequest, version: int, scores: GateScores, lock: Lock) -> Self:
        history, config = request.store.history(), request.config
        if not history.is_undecided(version):  # A run with nothing new needs no cluster.
            return cls(request, version, config.gate, replace(scores, task_map=map_here), lock)
        if not was_refused_before_the_paired_test(request.store, history, version):
            return cls(request, version, config.gate, scores, lock)
        gate = config.gate.with_first_defaults(request.versions.open(version).task)
        scores = GateScores(request, config.split or _FIRST_DEFAULT_SPLIT, gate.max_rows, scores.task_map)
        return cls(request, version, gate, scores, lock, has_first_defaults=True)

    @cached_property
    def _candidate(self) -> Run:
        return self.request.versions.open(self.version)

    def summarize(self) -> ModelSummary:
        """Promote or refuse the version, unless that was decided before."""
        summary = self._outcome()
        damage = self.request.versions.damage_found()
        for line in damage:
            _log.warning(f"{self.request.name}: {line}")
        return summary.model_copy(update={"damage": damage})

    def _outcome(self) -> ModelSummary:
        name, version, store = self.request.name, self.version, self.request.store
        scores = {} if self.request.versions.damage(version) else self.scores.of(self._candidate)
        for source, metrics in scores.items():
            listed = ", ".join(f"{metric} {score:.2f}" for metric, score in metrics.items())
            rows = f"{counted(self.scores.rows(source), 'row')} of the {self.scores.split} split"
            _log.info(f"{name}: version {version} on {source}, {rows}: {listed}")
        path = str(store.folder(version))
        summary = partial(ModelSummary, version=version, path=path, scores=scores, split=self.scores.split)
        before = store.history()
        if not before.is_undecided(version):
            _log.info(f"{name}: nothing is new, and version {before.current} stays current")
            return summary(outcome="unchanged", current=before.current)

        after = store.record(self._decide)
        last, baseline = after.latest[version], self._baseline(after)
        is_comparable = baseline and not self._incompatibilities(baseline)
        result = summary(
            outcome="promoted" if after.current == version else "refused",
            reason=last.reason,
            current=after.current,
            baseline=self.scores.of(self.request.versions.open(baseline)) if baseline else {},
            older_labels=self.scores.older_labels(self._candidate, baseline) if baseline and is_comparable else {},
        )
        for line in _comparisons(result):
            _log.info(f"{name}: version {version} against version {baseline} on {line}")
        _log.info(f"{name}: version {version} is {last.action}: {last.reason}")
        return result

    def _baseline(self, history: History) -> int | None:
        return self.request.versions.last_intact([other for other in history.served if other != self.version])

    def _decide(self, history: History) -> Event | None:
        if not history.is_undecided(self.version):
            return None
        baseline = self._baseline(history)
        served = filter(None, (history.current, baseline))
        failures = next(filter(None, map(self._incompatibilities, served)), [])
        older = self.scores.older_labels(self._candidate, baseline) if baseline and not failures else {}
        failures, shortfall = (failures, {}) if failures else self._judge(baseline, older)
        self.lock.confirm()
        if not self.has_first_defaults:
            GateRecord(shortfall={} if failures else shortfall).store_in(self.request.store, self.version)
        note = ""
        if baseline != history.current:
            instead = f"version {baseline} stood in for it" if baseline else "nothing was left to compare with"
            note = f" (version {history.current} is damaged, and {instead})"
        if not failures:
            return Event(action="promoted", version=self.version, reason=_passing(older) + note)
        reason = "; ".join(failures) + note
        is_known = history.latest[self.version].reason == reason
        return None if is_known else Event(action="refused", version=self.version, reason=reason)

    def _judge(self, baseline: int | None, older: Mapping[str, OlderLabels]) -> tuple[list[str], Scores]:
        """The reasons to refuse the candidate, and its shortfall."""
        task, current = self._candidate.task, self.scores.of(self.request.versions.open(baseline)) if baseline else None
        failures = list(self.gate.failures(task, self.scores.of(self._candidate), current, older))
        if baseline is None or self.gate.tolerance:
            return failures, {}
        shortfall = GateRecord.of(self.request.store, baseline).shortfall
        with Progress(f"{self.request.name}: testing version {self.version} against version {baseline}"):
            found = find_regressions(task, self.scores.pairs(self._candidate, baseline), shortfall)
        return failures + found.reasons, found.shortfall

    def _incompatibilities(self, version: int) -> list[str]:
        """The differences that would break a served version's callers, whatever the scores."""
        candidate = self._candidate
        with noting_damage():  # A damaged version may no longer say what it was.
            current = self.request.versions.open(version)
            if (candidate.task, candidate.reads) != (current.task, current.reads):
                return [f"{candidate.model_name} doesn't do the job of the current model, {current.model_name}"]
            lacking = (lang for lang in current.langs if lang not in candidate.langs)
            return [f"it lacks the current model's language '{lang}'" for lang in lacking]
        return []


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

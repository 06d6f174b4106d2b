"""Score models for the gate, all on the same fixed sample of each dataset."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from boxscribe.registry.store import VersionStore
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location
from boxscribe.training.data.subset import RowFilter
from boxscribe.training.evaluation.evaluate import evaluate_run
from boxscribe.training.evaluation.report import Evaluation
from boxscribe.training.evaluation.significance import UNSUPPORTED, RowStatistics
from boxscribe.training.inference.run import Run
from boxscribe.training.inference.tasks import TaskMap
from boxscribe.workflow.gate import MEAN_OVER_LABELS
from boxscribe.workflow.model_request import ModelRequest
from boxscribe.workflow.regression import Pair
from boxscribe.workflow.summary import OlderLabels, Scores

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GateScores:
    """Draws each dataset's sample once, and evaluates each run on it once. Evaluations are kept in the run's folder."""

    request: ModelRequest
    split: Split
    max_rows: int
    task_map: TaskMap
    """Where to decode: on the cluster's workers, or in this process."""
    _samples: dict[Location, Dataset] = field(default_factory=dict)
    _evaluations: dict[tuple[Location, Location], Evaluation] = field(default_factory=dict)
    _relabelled: dict[int, dict[str, tuple[int, Dataset | None]]] = field(default_factory=dict)

    def of(self, run: Run) -> Scores:
        """Score a run on each dataset in its languages."""
        return {name: self._scores(run, dataset) for name, dataset in self._datasets(run).items()}

    def rows(self, name: str) -> int:
        return self._sample(self.request.datasets[name]).manifest.counts.rows[self.split]

    def older_labels(self, candidate: Run, baseline: int) -> dict[str, OlderLabels]:
        """Find the datasets with other labels than `baseline` learned, and score both models on those that it did."""
        current, found = self.request.versions.open(baseline), {}
        for name, (learned, own) in self._older_datasets(baseline).items():
            scores = [self._scores(run, own) if own else {} for run in (candidate, current)]
            found[name] = OlderLabels(label_version=learned, scores=scores[0], baseline=scores[1])
        return found

    def pairs(self, candidate: Run, baseline: int) -> dict[str, Pair]:
        """Both models' statistics for each row, by dataset."""
        runs, pairs = (candidate, self.request.versions.open(baseline)), {}
        for name, dataset in self._datasets(runs[1]).items():
            ours, theirs = (self._statistics(run, dataset) for run in runs)
            pairs[name] = Pair(ours, theirs)
            if own := self._older_datasets(baseline).get(name, (0, None))[1]:
                ours_old, theirs_old = (self._statistics(run, own) for run in runs)
                pairs[name] = Pair(ours.averaged_with(ours_old), theirs.averaged_with(theirs_old), MEAN_OVER_LABELS)
        return pairs

    def _datasets(self, run: Run) -> Mapping[str, Dataset]:
        return {
            name: dataset
            for name, dataset in self.request.datasets.items()
            if dataset.manifest.counts.rows.get(self.split) and dataset.manifest.lang in run.langs
        }

    def _older_datasets(self, version: int) -> dict[str, tuple[int, Dataset | None]]:
        """For each dataset whose labels a version didn't learn: those that it did, and its own dataset, if usable."""
        if version not in self._relabelled:
            run, found = self.request.versions.open(version), {}
            for name, newer in self._datasets(run).items():
                if (learned := run.label_version(newer.manifest.lang)) is None:
                    continue
                own = self._dataset_of(version, name, newer.manifest.lang)
                if (learned := own.label_version if own else learned) != newer.label_version:
                    found[name] = (learned, own if own and self._is_usable(own) else None)
            self._relabelled[version] = found
        return self._relabelled[version]

    def _dataset_of(self, version: int, name: str, lang: str) -> Dataset | None:
        """The dataset in `lang` that a version was trained on, if it is still there. That of this name comes first."""
        lineage = self.request.store.lineage(version)
        for source, used in sorted(lineage.datasets.items(), key=lambda item: item[0] != name):
            folder = VersionStore.of(self.request.registry, "datasets", source).folder(used.version)
            with noting_damage():
                if (dataset := Dataset.open(folder)).manifest.lang == lang:
                    return dataset
        return None

    def _is_usable(self, dataset: Dataset) -> bool:
        with noting_damage() as found:
            dataset.verify(self.split)
        if found.damage:
            _log.warning(f"{self.request.name}: the rows with the old labels are left out: {found.damage}")
        return not found.damage and bool(dataset.manifest.counts.rows.get(self.split))

    def _sample(self, dataset: Dataset) -> Dataset:
        if dataset.location not in self._samples:
            is_larger = 0 < self.max_rows < dataset.manifest.counts.rows[self.split]
            row_filter = RowFilter(max_rows={self.split: self.max_rows} if is_larger else {})
            self._samples[dataset.location] = row_filter.apply(dataset)
        return self._samples[dataset.location]

    def _evaluation(self, run: Run, dataset: Dataset) -> Evaluation:
        if (key := (run.location, dataset.location)) not in self._evaluations:
            self._evaluations[key] = evaluate_run(run, self._sample(dataset), self.split, task_map=self.task_map)
        return self._evaluations[key]

    def _scores(self, run: Run, dataset: Dataset) -> dict[str, float]:
        evaluation = self._evaluation(run, dataset)
        unsupported = evaluation.unsupported_sentences
        return evaluation.scores | ({} if unsupported is None else {UNSUPPORTED: unsupported})

    def _statistics(self, run: Run, dataset: Dataset) -> RowStatistics:
        predictions = self._evaluation(run, dataset).predictions
        return RowStatistics.read(predictions, run.task, self._sample(dataset), self.split)

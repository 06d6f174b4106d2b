"""The report on a system's output: scores, confidence intervals, and a breakdown by infobox type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Split
from boxscribe.storage.location import Location
from boxscribe.training.metrics.scorers import Comparison, Scorer

_RESAMPLES = 1000
_SEED = 0


@dataclass(frozen=True)
class Group:
    rows: int
    scores: Mapping[str, float]


@dataclass(frozen=True)
class Evaluation:
    """The scores of a run, or of another system's output, on one split.

    Attributes:
        scores: The score of each metric.
        intervals: The 95% bootstrap confidence interval of each score.
        unsupported_numbers: The percentage of sentences with a number that their table lacks, or None for plans.
        rows: The number of tables scored. One with several references counts once.
        by_infobox: The rows and scores of each infobox type, the commonest first.
        signature: How the scores were computed, to quote with them.
        predictions: The file of predictions.
        gold_plans: For a realizer with a planner, its upper bound: its evaluation on the dataset's own plans.
        unsupported_sentences: The percentage of sentences with a span that the checker marks, or None for plans.
        official_signature: For a public benchmark, how its `official_bleu` among the scores was computed.
        by_subset: For WebNLG's test split, the rows and scores of its seen and unseen parts.
    """

    scores: dict[str, float]
    intervals: Mapping[str, tuple[float, float]]
    unsupported_numbers: float | None
    rows: int
    by_infobox: Mapping[str, Group]
    signature: str
    predictions: Location
    gold_plans: "Evaluation | None" = None
    unsupported_sentences: float | None = None
    official_signature: str | None = None
    by_subset: Mapping[str, Group] | None = None

    def summary(self) -> dict[str, Any]:
        """Return what `evaluate --json` prints: the scores as top-level keys, then the attributes that aren't None."""
        summary = {
            **self.scores,
            "intervals": self.intervals,
            "unsupported_sentences": self.unsupported_sentences,
            "unsupported_numbers": self.unsupported_numbers,
            "rows": self.rows,
            "by_infobox": _summaries(self.by_infobox),
            "by_subset": _summaries(self.by_subset) if self.by_subset else None,
            "signature": self.signature,
            "official_signature": self.official_signature,
            "predictions": str(self.predictions),
            "gold_plans": self.gold_plans.summary() if self.gold_plans else None,
        }
        return {key: value for key, value in summary.items() if value is not None}


def _summaries(groups: Mapping[str, Group]) -> dict[str, dict[str, float]]:
    return {name: {"rows": group.rows, **group.scores} for name, group in groups.items()}


def report(
    scorer: Scorer,
    comparisons: Sequence[Comparison],
    predictions: Location,
    statistics: Sequence[Sequence[float]] | None = None,
) -> Evaluation:
    """Score the comparisons. A caller that has the scorer's `statistics` of them saves computing those again."""
    statistic_NK = np.array(statistics or scorer.statistics(comparisons), np.float64)

    def groups(names: Sequence[str | None]) -> dict[str, Group]:
        members = map_reduce(range(len(names)), names.__getitem__)
        return {
            name: Group(len(members[name]), scorer.scores_of(statistic_NK[members[name]].sum(0).tolist()))
            for name in sorted((one for one in members if one is not None), key=lambda one: (-len(members[one]), one))
        }

    return Evaluation(
        scores=scorer.scores_of(statistic_NK.sum(0).tolist()),
        intervals=bootstrap(scorer, statistic_NK),
        unsupported_numbers=scorer.unsupported_numbers(comparisons),
        rows=len(comparisons),
        by_infobox=groups([one.infobox for one in comparisons]),
        signature=scorer.signature,
        predictions=predictions,
        official_signature=scorer.official_signature,
        by_subset=groups([one.subset for one in comparisons]) or None,
    )


def bootstrap(scorer: Scorer, statistic_NK: NDArray[np.float64]) -> dict[str, tuple[float, float]]:
    """Compute 95% percentile intervals (Koehn 2004). The seed is fixed, so all systems get the same resamples."""
    rng, rows = np.random.default_rng(_SEED), len(statistic_NK)
    draws = (np.bincount(rng.integers(rows, size=rows), minlength=rows) for _ in range(_RESAMPLES))
    samples = [scorer.scores_of((count_N @ statistic_NK).tolist()) for count_N in draws]
    return {name: tuple(np.percentile([one[name] for one in samples], [2.5, 97.5]).tolist()) for name in samples[0]}


def scorable_split(dataset: Dataset, split: Split) -> Split:
    if not any(shard.rows for shard in dataset.shards(split)):
        raise InputError(f"{dataset.location} has no rows in its {split} split. Choose another --split.")
    return split

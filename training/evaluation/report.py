"""The report on a system's output: scores, confidence intervals, and a breakdown by infobox type."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Row, Split
from boxscribe.storage.location import Location
from boxscribe.support.checker import Checker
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
        rows: The number of rows scored.
        by_infobox: The rows and scores of each infobox type, the commonest first.
        signature: How the scores were computed, to quote with them.
        predictions: The file of predictions.
        gold_plans: For a realizer with a planner, its upper bound: its evaluation on the dataset's own plans.
        unsupported_sentences: The percentage of sentences with a span that the checker marks, or None for plans.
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

    def summary(self) -> dict[str, Any]:
        """Return what `evaluate --json` prints: the scores as top-level keys, then the attributes that aren't None."""
        summary = {
            **self.scores,
            "intervals": self.intervals,
            "unsupported_sentences": self.unsupported_sentences,
            "unsupported_numbers": self.unsupported_numbers,
            "rows": self.rows,
            "by_infobox": {name: {"rows": group.rows, **group.scores} for name, group in self.by_infobox.items()},
            "signature": self.signature,
            "predictions": str(self.predictions),
            "gold_plans": self.gold_plans.summary() if self.gold_plans else None,
        }
        return {key: value for key, value in summary.items() if value is not None}


def report(scorer: Scorer, comparisons: Sequence[Comparison], predictions: Location) -> Evaluation:
    statistic_NK = np.array(scorer.statistics(comparisons), np.float64)
    members = defaultdict(list)
    for index, comparison in enumerate(comparisons):
        members[comparison.infobox].append(index)
    return Evaluation(
        scores=scorer.scores_of(statistic_NK.sum(0).tolist()),
        intervals=bootstrap(scorer, statistic_NK),
        unsupported_numbers=scorer.unsupported_numbers(comparisons),
        rows=len(comparisons),
        by_infobox={
            name: Group(len(members[name]), scorer.scores_of(statistic_NK[members[name]].sum(0).tolist()))
            for name in sorted(members, key=lambda name: (-len(members[name]), name))
        },
        signature=scorer.signature,
        predictions=predictions,
    )


def unsupported_sentences(dataset: Dataset, rows: Iterable[Row], sentences: Iterable[Sequence[str]]) -> float:
    """The percentage of these tokenized sentences that say something which their row's table doesn't support."""
    checker = Checker.of(dataset.pack_text())
    checked = (checker.check(row.fields, tokens) for row, tokens in zip(rows, sentences, strict=True))
    return 100 * fmean(one.unsupported > 0 for one in checked)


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

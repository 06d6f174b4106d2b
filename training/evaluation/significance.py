"""Test whether two systems' scores on the same rows differ by more than chance. Nothing here needs torch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from boxscribe.errors import InputError
from boxscribe.progress import Progress
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Example, Split
from boxscribe.storage.location import Location
from boxscribe.support.checker import Checker
from boxscribe.training.evaluation.prediction_lines import from_line
from boxscribe.training.metrics.scorers import Scorer, scorer_for
from boxscribe.training.predictions import Prediction

TRIALS = 10_000
ALPHA = 0.05
MOST_SYSTEMS = 22
"""With more, even the smallest p-value that the trials can give is over `ALPHA` once it is corrected."""
UNSUPPORTED = "unsupported_sentences"
"""The one metric of which less is better."""

_SEED = 0
_SWAPS_AT_ONCE = 1 << 22
"""The trials × rows that are drawn in one array, which bounds the memory."""
_TIE = 1e-9
"""Differences this close are equal: sums in another order round differently."""

ScoresOf = Callable[[Sequence[float]], Mapping[str, float]]


@dataclass(frozen=True)
class RowStatistics:
    """A system's sufficient statistics for each row, and the function that turns their sums into its scores."""

    ids: Sequence[str]
    statistic_NK: NDArray[np.float64]
    scores_of: ScoresOf

    @classmethod
    def read(cls, predictions: Location, task: str, dataset: Dataset, split: Split) -> "RowStatistics":
        """Score the predictions that `evaluate` wrote for a split, with `unsupported_sentences` for sentences."""
        scorer, checker = scorer_for(task, dataset), Checker.of(dataset.pack_text()) if task == "sentence" else None
        ids, comparisons, unsupported = [], [], []
        for example, prediction in _predictions(predictions, dataset, split):
            ids.append(example.id)
            comparisons.append(scorer.compare(example, prediction))
            if checker:
                unsupported.append(checker.check(example.row.fields, prediction.tokens).unsupported > 0)
        return cls.of(ids, scorer, scorer.statistics(comparisons), unsupported)

    @classmethod
    def of(
        cls, ids: Sequence[str], scorer: Scorer, statistics: Sequence[Sequence[float]], unsupported: Sequence[bool] = ()
    ) -> "RowStatistics":
        """The scorer's statistics, and those of `unsupported_sentences` if it is known which sentences are."""
        statistic_NK = np.array(statistics, np.float64)
        if not unsupported:
            return cls(ids, statistic_NK, scorer.scores_of)
        with_unsupported_NK = np.column_stack([statistic_NK, unsupported, np.ones(len(ids))])
        return cls(ids, with_unsupported_NK, partial(_with_unsupported, scorer.scores_of))

    @property
    def scores(self) -> Mapping[str, float]:
        return self.scores_of(self.statistic_NK.sum(0).tolist())

    def averaged_with(self, other: "RowStatistics") -> "RowStatistics":
        """The statistics of the mean score on two datasets. A row that is in both stays one row for the test."""
        index = {row_id: at for at, row_id in enumerate(dict.fromkeys([*self.ids, *other.ids]))}
        width = self.statistic_NK.shape[1]
        both_NK = np.zeros((len(index), width + other.statistic_NK.shape[1]))
        np.add.at(both_NK[:, :width], [index[row_id] for row_id in self.ids], self.statistic_NK)
        np.add.at(both_NK[:, width:], [index[row_id] for row_id in other.ids], other.statistic_NK)

        def mean(sums: Sequence[float]) -> dict[str, float]:
            first, second = self.scores_of(sums[:width]), other.scores_of(sums[width:])
            return {metric: (first[metric] + second[metric]) / 2 for metric in first}

        return RowStatistics(list(index), both_NK, mean)


@dataclass(frozen=True)
class Difference:
    """The first system's score less the second's, and how likely chance is to give such a difference.

    Attributes:
        value: The difference, in the metric's points.
        standard_error: The standard deviation of the difference between interchangeable systems.
        p_lower: The one-sided p-value of "the first scores lower".
        p_higher: The one-sided p-value of "the first scores higher".
    """

    value: float
    standard_error: float
    p_lower: float
    p_higher: float

    @classmethod
    def of(cls, observed: float, null_T: NDArray[np.float64]) -> "Difference":
        """Set a difference against those that the trials gave."""
        p_lower = (1 + (null_T <= observed + _TIE).sum()) / (1 + len(null_T))
        p_higher = (1 + (null_T >= observed - _TIE).sum()) / (1 + len(null_T))
        return cls(*map(float, (observed, null_T.std(), p_lower, p_higher)))

    @property
    def p_value(self) -> float:
        """The two-sided p-value."""
        return min(1.0, 2 * min(self.p_lower, self.p_higher))


@dataclass(frozen=True)
class PairedDifference:
    """Two systems' difference in one metric.

    Attributes:
        first: One system's name.
        second: The other's.
        metric: The metric or the criterion.
        difference: The first's score less the second's.
        p_value: The two-sided p-value of this test alone.
        adjusted_p_value: The p-value after Holm's correction for all pairs that are tested in this metric.
        significant: Whether `adjusted_p_value` is at most 0.05.
    """

    first: str
    second: str
    metric: str
    difference: float
    p_value: float
    adjusted_p_value: float
    significant: bool


def compare_all_pairs(systems: Mapping[str, RowStatistics]) -> list[PairedDifference]:
    """Test each pair of systems in each metric."""
    pairs, tests = list(combinations(systems, 2)), {}
    with Progress("testing the differences", len(pairs), "pairs") as progress:
        for first, second in pairs:
            tests[first, second] = paired_test(systems[first], systems[second])
            progress.advance()
    return corrected(tests)


def corrected(tests: Mapping[tuple[str, str], Mapping[str, Difference]]) -> list[PairedDifference]:
    """Correct the tests of pairs of systems for their number. Each metric's tests are one family."""
    adjusted: dict[tuple[tuple[str, str], str], float] = {}
    for metric in {metric for of_pair in tests.values() for metric in of_pair}:
        family = {(pair, metric): of_pair[metric].p_value for pair, of_pair in tests.items() if metric in of_pair}
        adjusted.update(zip(family, holm(list(family.values())), strict=True))
    return [
        PairedDifference(*pair, metric, test.value, test.p_value, p := adjusted[pair, metric], p <= ALPHA)
        for pair, of_pair in tests.items()
        for metric, test in of_pair.items()
    ]


def paired_test(first: RowStatistics, second: RowStatistics, trials: int = TRIALS) -> dict[str, Difference]:
    """Compare two systems on each metric by approximate randomization (Riezler and Maxwell 2005).

    Each trial swaps the systems' outputs on a random half of the rows. Interchangeable systems get a p-value of α or
    less at most α of the time, however few the rows. The seed is fixed, so the result is too.

    Raises:
        ValueError: The two weren't scored on the same rows, in the same order.
    """
    if list(first.ids) != list(second.ids):
        raise ValueError("A paired test needs both systems' statistics for the same rows.")
    first_K, second_K = first.statistic_NK.sum(0), second.statistic_NK.sum(0)

    def differences(moved_K: NDArray[np.float64]) -> list[float]:
        ours, theirs = first.scores_of((first_K + moved_K).tolist()), first.scores_of((second_K - moved_K).tolist())
        return [ours[metric] - theirs[metric] for metric in ours]

    observed_M = np.array(differences(np.zeros_like(first_K)))
    null_TM = np.array(list(map(differences, _swaps(second.statistic_NK - first.statistic_NK, trials))))
    return dict(zip(first.scores, map(Difference.of, observed_M, null_TM.T), strict=True))


def paired_mean_test(first_N: NDArray[np.float64], second_N: NDArray[np.float64]) -> Difference:
    """The same test, where a score is the mean of one value for each row."""
    change_N1 = (second_N - first_N)[:, None] / len(first_N)
    observed = (first_N - second_N).mean()
    return Difference.of(observed, observed + 2 * _swaps(change_N1, TRIALS)[:, 0])


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust the p-values of a family of tests (Holm 1979), so that the chance of any false finding is at most α."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(map(float, adjusted.clip(max=1)))


def _swaps(change_NK: NDArray[np.float64], trials: int) -> NDArray[np.float64]:
    """moved_TK: what each trial adds to the first system's sums, and takes from the second's."""
    change_NK = change_NK[change_NK.any(1)]  # Swapping equal outputs changes nothing.
    rng, step = np.random.default_rng(_SEED), max(_SWAPS_AT_ONCE // max(len(change_NK), 1), 1)
    sizes = ((min(step, trials - done), len(change_NK)) for done in range(0, trials, step))
    return np.concatenate([rng.integers(2, size=size, dtype=np.bool_).astype(np.float64) @ change_NK for size in sizes])


def _with_unsupported(scores_of: ScoresOf, sums: Sequence[float]) -> dict[str, float]:
    return {**scores_of(sums[:-2]), UNSUPPORTED: 100 * sums[-2] / sums[-1]}


def _predictions(file: Location, dataset: Dataset, split: Split) -> Iterator[tuple[Example, Prediction]]:
    with file.open() as stream:
        lines = iter(stream)
        for number, example in enumerate(dataset.examples(split), 1):
            try:
                prediction = from_line(next(lines, b""), example)
            except (ValueError, KeyError, TypeError):
                raise InputError(
                    f"{file}, line {number} is not a prediction for {example.id}. Delete that folder, and run again."
                ) from None
            yield example, prediction

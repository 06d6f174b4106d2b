"""The scorer of each task, which compares predictions with references and computes its metrics."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import ClassVar

from boxscribe.schemas.rows import Row, planned_tokens
from boxscribe.schemas.writing_systems import lower
from boxscribe.training.faithfulness import numbers
from boxscribe.training.metrics import text
from boxscribe.training.metrics.parent import parent
from boxscribe.training.metrics.plans import dld, overlap, plan_items, precision_and_recall_of
from boxscribe.training.metrics.text import Tokens
from boxscribe.training.predictions import Prediction

SCORER_VERSION = 1
"""Raise it when a change to a metric or to decoding changes scores, so that cached evaluations are made again."""


@dataclass(frozen=True)
class Comparison:
    """One row's prediction, reference and table values, as lower-case tokens."""

    prediction: Tokens
    reference: Tokens
    values: Sequence[Tokens] = ()
    infobox: str = ""


class Scorer(ABC):
    headline: ClassVar[str]
    """The metric by which training picks its best epoch."""
    signature: ClassVar[str]
    """How the scores are computed, to quote with them."""

    @abstractmethod
    def compare(self, row: Row, prediction: Prediction) -> Comparison: ...

    @abstractmethod
    def readable(self, row: Row, prediction: Prediction) -> dict[str, object]:
        """A line of the predictions file: the reference, the prediction, and what `score` needs to rescore it."""

    @abstractmethod
    def statistics(self, comparisons: Sequence[Comparison]) -> list[list[float]]:
        """Each row's sufficient statistics. `scores_of` turns their sums over any sample into that sample's scores."""

    @abstractmethod
    def scores_of(self, sums: Sequence[float]) -> dict[str, float]: ...

    def scores(self, comparisons: Sequence[Comparison]) -> dict[str, float]:
        return self.scores_of([sum(column) for column in zip(*self.statistics(comparisons), strict=True)])

    def unsupported_numbers(self, comparisons: Sequence[Comparison]) -> float | None:
        """The percentage of outputs that hold a number which their table lacks, if the task can have any."""
        return None

    @abstractmethod
    def tally(self, comparisons: Sequence[Comparison]) -> Sequence[float]:
        """The sufficient statistics of `headline_score` alone, which add up over batches and workers."""

    @abstractmethod
    def headline_score(self, tally: Sequence[float]) -> float: ...


class SentenceScorer(Scorer):
    headline = "bleu"
    signature = text.BLEU_SIGNATURE

    def compare(self, row: Row, prediction: Prediction) -> Comparison:
        values = [_lower(field.tokens) for field in row.fields]
        return Comparison(_lower(prediction.tokens), _lower(row.sentence_tokens), values, row.infobox)

    def readable(self, row: Row, prediction: Prediction) -> dict[str, object]:
        plan = {} if prediction.plan is None else {"plan": list(map(vars, prediction.plan))}
        return {"reference": row.sentence, "prediction": prediction.sentence, "tokens": prediction.tokens, **plan}

    def statistics(self, comparisons: Sequence[Comparison]) -> list[list[float]]:
        return [
            [
                1,
                text.rouge4(one.prediction, one.reference),
                parent(one.prediction, one.reference, one.values),
                *text.bleu_counts([one.prediction], [one.reference]),
                *nist,
            ]
            for one, nist in zip(comparisons, text.nist_sums(*_sides(comparisons)), strict=True)
        ]

    def scores_of(self, sums: Sequence[float]) -> dict[str, float]:
        rows, rouge_sum, parent_sum, *counts = sums
        half = len(counts) // 2
        return {
            "bleu": self.headline_score(counts[:half]),
            "nist": text.nist_of_sums(counts[half:]),
            "rouge4": rouge_sum / rows,
            "parent": parent_sum / rows,
        }

    def unsupported_numbers(self, comparisons: Sequence[Comparison]) -> float:
        return 100 * fmean(bool(numbers(one.prediction) - numbers(chain(*one.values))) for one in comparisons)

    def tally(self, comparisons: Sequence[Comparison]) -> Sequence[float]:
        return text.bleu_counts(*_sides(comparisons))

    def headline_score(self, tally: Sequence[float]) -> float:
        return text.bleu_of_counts([round(count) for count in tally])


class PlanScorer(Scorer):
    headline = "dld"
    signature = "case:lc|precision,recall:micro,unique|dld:osa,by-example"

    def compare(self, row: Row, prediction: Prediction) -> Comparison:
        return Comparison(
            plan_items(row.fields, ((step.field, step.token) for step in prediction.plan or ())),
            plan_items(row.fields, planned_tokens(row)),
            infobox=row.infobox,
        )

    def readable(self, row: Row, prediction: Prediction) -> dict[str, object]:
        reference = [row.fields[field].tokens[token] for field, token in planned_tokens(row)]
        return {"reference": reference, "prediction": prediction.tokens, "plan": list(map(vars, prediction.plan or ()))}

    def statistics(self, comparisons: Sequence[Comparison]) -> list[list[float]]:
        return [[*self.tally([one]), *overlap(one.prediction, one.reference)] for one in comparisons]

    def scores_of(self, sums: Sequence[float]) -> dict[str, float]:
        precision, recall = precision_and_recall_of(*sums[2:])
        return {"precision": precision, "recall": recall, "dld": self.headline_score(sums)}

    def tally(self, comparisons: Sequence[Comparison]) -> Sequence[float]:
        return sum(dld(one.prediction, one.reference) for one in comparisons), len(comparisons)

    def headline_score(self, tally: Sequence[float]) -> float:
        return tally[0] / tally[1]


SCORERS: Mapping[str, Scorer] = {"sentence": SentenceScorer(), "plan": PlanScorer()}
"""The scorer for each model `task`."""


def _lower(tokens: Tokens) -> Tokens:
    return [lower(token) for token in tokens]


def _sides(comparisons: Sequence[Comparison]) -> tuple[list[Tokens], list[Tokens]]:
    return [one.prediction for one in comparisons], [one.reference for one in comparisons]

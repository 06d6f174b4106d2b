"""The scorer of each task, which compares predictions with references and computes its metrics."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import ClassVar

from more_itertools import chunked

from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Example, planned_tokens
from boxscribe.schemas.writing_systems import lower
from boxscribe.training.faithfulness import numbers
from boxscribe.training.metrics import text
from boxscribe.training.metrics.official import RECIPES, Recipe
from boxscribe.training.metrics.parent import parent
from boxscribe.training.metrics.plans import dld, overlap, plan_items, precision_and_recall_of
from boxscribe.training.metrics.text import References, Tokens
from boxscribe.training.predictions import Prediction

SCORER_VERSION = 1
"""Raise it when a change to a metric or to decoding changes scores, so that cached evaluations are made again."""

_COUNTS = 2 + 2 * len(text.ORDERS)
"""How many statistics BLEU has, and NIST too."""


@dataclass(frozen=True)
class Comparison:
    """One table's prediction, references and values, as lower-case tokens."""

    prediction: Tokens
    references: References
    values: Sequence[Tokens] = ()
    infobox: str = ""
    subset: str | None = None
    official_counts: Sequence[int] = ()
    """The statistics of a benchmark's own BLEU, which are taken from the untokenized texts."""


class Scorer(ABC):
    headline: ClassVar[str]
    """The metric by which training picks its best epoch."""
    signature: str
    """How the scores are computed, to quote with them."""
    official_signature: str | None = None

    @abstractmethod
    def compare(self, example: Example, prediction: Prediction) -> Comparison: ...

    @abstractmethod
    def readable(self, example: Example, prediction: Prediction) -> dict[str, object]:
        """A line of the predictions file: the reference, the prediction, and what `score` needs to rescore it."""

    @abstractmethod
    def statistics(self, comparisons: Sequence[Comparison]) -> list[list[float]]:
        """Each table's sufficient statistics. `scores_of` turns their sums over a sample into that sample's scores."""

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
    """BLEU and NIST use all of a table's references at once. ROUGE and PARENT take the one that scores best."""

    headline = "bleu"

    def __init__(self, has_table_ids: bool = False, recipe: Recipe | None = None) -> None:
        self.signature = text.BLEU_SIGNATURE.replace("nrefs:1", "nrefs:var" if has_table_ids else "nrefs:1")
        self._recipe, self.official_signature = recipe, recipe.signature if recipe else None

    def compare(self, example: Example, prediction: Prediction) -> Comparison:
        row, sentences = example.row, [one.sentence for one in example.rows]
        return Comparison(
            _lower(prediction.tokens),
            [_lower(one.sentence_tokens) for one in example.rows],
            [_lower(field.tokens) for field in row.fields],
            row.infobox,
            row.subset,
            self._recipe.counts(prediction.text, sentences) if self._recipe else (),
        )

    def readable(self, example: Example, prediction: Prediction) -> dict[str, object]:
        plan = {} if prediction.plan is None else {"plan": list(map(vars, prediction.plan))}
        references = _readable_references(example, [row.sentence for row in example.rows])
        return {**references, "prediction": prediction.sentence, "tokens": prediction.tokens, **plan}

    def statistics(self, comparisons: Sequence[Comparison]) -> list[list[float]]:
        return [
            [
                1,
                max(text.rouge4(one.prediction, reference) for reference in one.references),
                max(parent(one.prediction, reference, one.values) for reference in one.references),
                *text.bleu_counts([one.prediction], [one.references]),
                *nist,
                *one.official_counts,
            ]
            for one, nist in zip(comparisons, text.nist_sums(*_sides(comparisons)), strict=True)
        ]

    def scores_of(self, sums: Sequence[float]) -> dict[str, float]:
        rows, rouge_sum, parent_sum, *counts = sums
        bleu, nist, *official = chunked(counts, _COUNTS)
        return {
            **({"official_bleu": self.headline_score(official[0])} if official else {}),
            "bleu": self.headline_score(bleu),
            "nist": text.nist_of_sums(nist),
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
    """A plan is scored against the reference plan that is most like it."""

    headline = "dld"
    signature = "case:lc|precision,recall:micro,unique|dld:osa,by-example"

    def compare(self, example: Example, prediction: Prediction) -> Comparison:
        steps = ((step.field, step.token) for step in prediction.plan or ())
        return self.compare_items(example, plan_items(example.row.fields, steps))

    @staticmethod
    def compare_items(example: Example, items: Tokens) -> Comparison:
        references = [plan_items(row.fields, planned_tokens(row)) for row in example.rows]
        return Comparison(items, references, infobox=example.row.infobox, subset=example.row.subset)

    def readable(self, example: Example, prediction: Prediction) -> dict[str, object]:
        plans = [[row.fields[field].tokens[token] for field, token in planned_tokens(row)] for row in example.rows]
        plan = list(map(vars, prediction.plan or ()))
        return {**_readable_references(example, plans), "prediction": prediction.tokens, "plan": plan}

    def statistics(self, comparisons: Sequence[Comparison]) -> list[list[float]]:
        return [[*self.tally([one]), *overlap(one.prediction, _nearest_plan(one))] for one in comparisons]

    def scores_of(self, sums: Sequence[float]) -> dict[str, float]:
        precision, recall = precision_and_recall_of(*sums[2:])
        return {"precision": precision, "recall": recall, "dld": self.headline_score(sums)}

    def tally(self, comparisons: Sequence[Comparison]) -> Sequence[float]:
        return sum(dld(one.prediction, _nearest_plan(one)) for one in comparisons), len(comparisons)

    def headline_score(self, tally: Sequence[float]) -> float:
        return tally[0] / tally[1]


SCORERS: Mapping[str, Scorer] = {"sentence": SentenceScorer(), "plan": PlanScorer()}
"""The scorer for each model `task`."""


def scorer_for(task: str, dataset: Dataset) -> Scorer:
    """The task's scorer. That of sentences also gives `official_bleu` if the dataset is a public benchmark."""
    benchmark = dataset.manifest.benchmark
    recipe = RECIPES[benchmark] if benchmark else None
    return SentenceScorer(dataset.has_table_ids, recipe) if task == "sentence" else SCORERS[task]


def _readable_references(example: Example, references: Sequence[object]) -> dict[str, object]:
    return {"reference": references[0]} | ({"references": references} if example.row.table_id else {})


def _nearest_plan(comparison: Comparison) -> Tokens:
    return max(comparison.references, key=lambda reference: dld(comparison.prediction, reference))


def _lower(tokens: Tokens) -> Tokens:
    return [lower(token) for token in tokens]


def _sides(comparisons: Sequence[Comparison]) -> tuple[list[Tokens], list[References]]:
    return [one.prediction for one in comparisons], [one.references for one in comparisons]

"""The gate: whether a newly trained model may replace the one that is served."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Self

from pydantic import Field

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.schemas.base import StrictModel
from boxscribe.training.evaluation.significance import UNSUPPORTED
from boxscribe.workflow.summary import OlderLabels, Scores

METRICS = {"sentence": ("bleu", "nist", "rouge4", "parent", UNSUPPORTED), "plan": ("dld", "precision", "recall")}
"""The metrics of each task. The first is the one compared by default."""
FLOORS = {"sentence": {"bleu": 5.0}, "plan": {"dld": 22.0}}
"""The default `minimum` of each task: over what untrained weights score, and under any model of our results."""
MEAN_OVER_LABELS = ", each as its mean over the old and the new labels"

Points = Annotated[float, Field(allow_inf_nan=False, strict=True)]


class Gate(StrictModel):
    tolerance: dict[str, Points] = {}
    """The metrics to compare, each with the points by which the candidate may fall short. It replaces the test."""
    minimum: dict[str, Points] | None = None
    """Scores that even a first version must reach. It replaces the task's floor."""
    maximum: dict[str, Points] = {}
    """The share of unsupported sentences that even a first version may not exceed."""
    max_rows: int = Field(5000, ge=0, strict=True)
    """The size of the sample of each dataset's split on which models are scored. 0 takes every row."""

    def require_metrics_of(self, task: str) -> None:
        minimum = self.minimum or {}
        for metric in (*self.tolerance, *minimum, *self.maximum):
            if metric not in METRICS[task]:
                raise InputError(f"gate: this model has no metric '{metric}'. {suggest(metric, METRICS[task])}")
        if UNSUPPORTED in minimum or self.maximum.keys() - {UNSUPPORTED}:
            raise InputError(f"gate: give {UNSUPPORTED} a `maximum`, as less is better, and other metrics a `minimum`.")

    def with_first_defaults(self, task: str) -> Self:
        """This gate with the defaults of the releases that had no paired test: all rows, no floor, and no loss."""
        no_loss = dict.fromkeys(compared_metrics(task), 0.0)
        max_rows = self.max_rows if "max_rows" in self.model_fields_set else 0
        defaults = {"tolerance": self.tolerance or no_loss, "minimum": self.minimum or {}, "max_rows": max_rows}
        return self.model_copy(update=defaults)

    def failures(
        self, task: str, candidate: Scores, current: Scores | None, older: Mapping[str, OlderLabels] | None = None
    ) -> Iterator[str]:
        """Yield the reasons that scores alone give to refuse the candidate. `current` was scored on the same rows.

        Each model has an advantage on the labels that it learned. So for a dataset in `older`, whose labels the current
        model didn't learn, the two are compared by their mean over both versions of the labels.
        """
        # The registry's history stores these reasons, and compares them as text.
        older, minimum = older or {}, FLOORS[task] if self.minimum is None else self.minimum
        if (current is not None and not current) or ((minimum or self.maximum) and not candidate):
            yield "there are no held-out rows to judge it on"
        for dataset, scores in candidate.items():
            note = " (the labels have changed: revise a minimum that was set for the old ones)" * (dataset in older)
            note = " (the default, which `gate.minimum` replaces)" if self.minimum is None else note
            for metric, least in minimum.items():
                if not scores[metric] >= least:
                    yield f"{metric} on {dataset} is {scores[metric]:.2f}, under the minimum of {least:g}{note}"
            for metric, most in self.maximum.items():
                if not scores[metric] <= most:
                    yield f"{metric} on {dataset} is {scores[metric]:.2f}, over the maximum of {most:g}"
        for dataset, scores in (current or {}).items():
            yield from self._losses(task, dataset, candidate[dataset], scores, older.get(dataset))

    def _losses(
        self, task: str, dataset: str, candidate: dict[str, float], current: dict[str, float], older: OlderLabels | None
    ) -> Iterator[str]:
        note = ""
        if older and older.scores:
            candidate, current = _mean(candidate, older.scores), _mean(current, older.baseline)
            note = MEAN_OVER_LABELS
        elif older and not self.minimum:
            yield (
                f"the current model learned version {older.label_version} of the labels, and no held-out rows of "
                f"{dataset} with those are left for a fair comparison: set a `gate.minimum`, or promote it by hand"
            )
        for metric, points in self.tolerance.items():
            score, sign = candidate[metric], -1 if metric == UNSUPPORTED else 1
            if not sign * score >= sign * current[metric] - points:
                yield f"{metric} on {dataset} is {score:.2f}, against the current model's {current[metric]:.2f}{note}"


def compared_metrics(task: str) -> list[str]:
    """The metrics on which two models are compared when the gate has no `tolerance`."""
    return [metric for metric in METRICS[task] if metric in (METRICS[task][0], UNSUPPORTED)]


def _mean(one: dict[str, float], other: dict[str, float]) -> dict[str, float]:
    return {metric: (score + other[metric]) / 2 for metric, score in one.items()}

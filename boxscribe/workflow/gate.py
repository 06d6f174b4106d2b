"""The gate: whether a newly trained model may replace the one that is served."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.schemas.base import StrictModel
from boxscribe.workflow.summary import OlderLabels, Scores

UNSUPPORTED = "unsupported_sentences"
"""The one metric of which less is better."""
METRICS = {"sentence": ("bleu", "nist", "rouge4", "parent", UNSUPPORTED), "plan": ("dld", "precision", "recall")}
"""The metrics of each task. The first is the one compared by default."""

_UNSUPPORTED_TOLERANCE = 5.0
_BLEU_PER_UNSUPPORTED = 0.25
"""By default, a candidate may lose so much BLEU for each point of unsupported sentences that it is rid of."""

Points = Annotated[float, Field(allow_inf_nan=False, strict=True)]


class Gate(StrictModel):
    tolerance: dict[str, Points] = {}
    """The metrics to compare, each with the points by which the candidate may fall short."""
    minimum: dict[str, Points] = {}
    """Scores that even a first version must reach."""
    maximum: dict[str, Points] = {}
    """The share of unsupported sentences that even a first version may not exceed."""

    def require_metrics_of(self, task: str) -> None:
        for metric in (*self.tolerance, *self.minimum, *self.maximum):
            if metric not in METRICS[task]:
                raise InputError(f"gate: this model has no metric '{metric}'. {suggest(metric, METRICS[task])}")
        if UNSUPPORTED in self.minimum or self.maximum.keys() - {UNSUPPORTED}:
            raise InputError(f"gate: give {UNSUPPORTED} a `maximum`, as less is better, and other metrics a `minimum`.")

    def failures(
        self, task: str, candidate: Scores, current: Scores | None, older: Mapping[str, OlderLabels] | None = None
    ) -> Iterator[str]:
        """Yield the reasons to refuse the candidate. `current` was scored on the same rows, in its own languages.

        Each model has an advantage on the labels that it learned. So for a dataset in `older`, whose labels the current
        model didn't learn, the two are compared by their mean over both versions of the labels.
        """
        # The registry's history stores these reasons, and compares them as text.
        older = older or {}
        if (current is not None and not current) or ((self.minimum or self.maximum) and not candidate):
            yield "there are no held-out rows to judge it on"
        for dataset, scores in candidate.items():
            note = " (the labels have changed: revise a minimum that was set for the old ones)" * (dataset in older)
            for metric, least in self.minimum.items():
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
            note = ", each as its mean over the old and the new labels"
        elif older and not self.minimum:
            yield (
                f"the current model learned version {older.label_version} of the labels, and no held-out rows of "
                f"{dataset} with those are left for a fair comparison: set a `gate.minimum`, or promote it by hand"
            )
        for metric, points in (self.tolerance or _default_tolerance(task, candidate, current)).items():
            score, sign = candidate[metric], -1 if metric == UNSUPPORTED else 1
            if not sign * score >= sign * current[metric] - points:
                yield f"{metric} on {dataset} is {score:.2f}, against the current model's {current[metric]:.2f}{note}"


def _default_tolerance(task: str, candidate: dict[str, float], current: dict[str, float]) -> dict[str, float]:
    if UNSUPPORTED not in current:
        return {METRICS[task][0]: 0}
    gain = max(current[UNSUPPORTED] - candidate[UNSUPPORTED], 0)
    return {METRICS[task][0]: _BLEU_PER_UNSUPPORTED * gain, UNSUPPORTED: _UNSUPPORTED_TOLERANCE}


def _mean(one: dict[str, float], other: dict[str, float]) -> dict[str, float]:
    return {metric: (score + other[metric]) / 2 for metric, score in one.items()}

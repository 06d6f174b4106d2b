"""The gate: whether a newly trained model may replace the one that is served."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.schemas.base import StrictModel
from boxscribe.workflow.summary import Scores

METRICS = {"sentence": ("bleu", "nist", "rouge4", "parent"), "plan": ("dld", "precision", "recall")}
"""The metrics of each task. The first is the one compared by default."""

Points = Annotated[float, Field(allow_inf_nan=False, strict=True)]


class Gate(StrictModel):
    tolerance: dict[str, Points] = {}
    """The metrics to compare, each with the points by which the candidate may fall short."""
    minimum: dict[str, Points] = {}
    """Scores that even a first version must reach."""

    def require_metrics_of(self, task: str) -> None:
        for metric in (*self.tolerance, *self.minimum):
            if metric not in METRICS[task]:
                raise InputError(f"gate: this model has no metric '{metric}'. {suggest(metric, METRICS[task])}")

    def failures(self, task: str, candidate: Scores, current: Scores | None) -> Iterator[str]:
        """Yield the reasons to refuse the candidate. `current` was scored on the same rows, in its own languages."""
        # The registry's history stores these reasons, and compares them as text.
        if (current is not None and not current) or (self.minimum and not candidate):
            yield "there are no held-out rows to judge it on"
        for dataset, scores in candidate.items():
            for metric, least in self.minimum.items():
                if not scores[metric] >= least:
                    yield f"{metric} on {dataset} is {scores[metric]:.2f}, under the minimum of {least:g}"
        for dataset, scores in (current or {}).items():
            for metric, points in (self.tolerance or {METRICS[task][0]: 0}).items():
                if not (score := candidate[dataset][metric]) >= scores[metric] - points:
                    yield f"{metric} on {dataset} is {score:.2f}, against the current model's {scores[metric]:.2f}"

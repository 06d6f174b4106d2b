"""The gate's default comparison: refuse a significant loss, and small losses that have added up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from boxscribe.training.evaluation.significance import TRIALS, UNSUPPORTED, RowStatistics, ScoresOf, paired_test
from boxscribe.workflow.gate import compared_metrics
from boxscribe.workflow.summary import Scores

ALPHA = 0.05
"""The chance that the test refuses an equally good candidate. It is shared among the datasets and metrics."""

_BLEU_PER_UNSUPPORTED = 0.25
"""A point of unsupported sentences counts as this much BLEU, so truer sentences make up for shorter ones."""
_STANDARD_ERRORS = 3
_LEAST_LIMIT, _MOST_LIMIT = 1.0, 20.0
"""The shortfall is limited to `_STANDARD_ERRORS`, within these points. The best of many models was also lucky."""


@dataclass(frozen=True)
class Pair:
    """Both models' statistics on the same rows. `note` says how they were scored, if not on one dataset."""

    candidate: RowStatistics
    current: RowStatistics
    note: str = ""


@dataclass(frozen=True)
class Regressions:
    reasons: list[str]
    """Why the candidate is refused. Without any, it passes."""
    shortfall: Scores
    """The points by which the candidate trails the best of the models that were current before it."""


def find_regressions(task: str, pairs: Mapping[str, Pair], shortfall: Scores, trials: int = TRIALS) -> Regressions:
    """Compare a candidate with the current model, whose own shortfall is given, on each dataset.

    A shortfall is the running sum of the losses at each promotion, less the gains, and never under 0. Each term comes
    from two models on the same rows, so it needs no older model, and a dump with harder rows adds nothing to it.
    """
    metrics = compared_metrics(task)
    reasons, totals = [], {dataset: dict.fromkeys(metrics, 0.0) for dataset in pairs}
    for dataset, pair in pairs.items():
        utilities = partial(_utilities, metrics, pair.candidate.scores_of)
        tested = paired_test(replace(pair.candidate, scores_of=utilities), pair.current, trials)
        for metric, difference in tested.items():
            totals[dataset][metric] = total = max(shortfall.get(dataset, {}).get(metric, 0) - difference.value, 0)
            ours, theirs = pair.candidate.scores[metric], pair.current.scores[metric]
            if difference.value >= 0 or (metric != UNSUPPORTED and ours >= theirs):
                continue
            # The registry's history stores these reasons, and compares them as text.
            loss = f"{metric} on {dataset} is {ours:.2f}, against the current model's {theirs:.2f}{pair.note}"
            limit = min(max(_STANDARD_ERRORS * difference.standard_error, _LEAST_LIMIT), _MOST_LIMIT)
            if difference.p_lower <= ALPHA / (len(pairs) * len(metrics)):
                reasons.append(f"{loss}, which is significantly worse (p = {difference.p_lower:.2g})")
            elif total > limit:
                reasons.append(f"{loss}, and so {total:.2f} behind the best so far, over the limit of {limit:.2f}")
    return Regressions(reasons, totals)


def _utilities(metrics: Sequence[str], scores_of: ScoresOf, sums: Sequence[float]) -> dict[str, float]:
    """The compared scores, in a form in which more is always better."""
    scores, headline = scores_of(sums), metrics[0]
    if UNSUPPORTED not in metrics:
        return {headline: scores[headline]}
    return {headline: scores[headline] - _BLEU_PER_UNSUPPORTED * scores[UNSUPPORTED], UNSUPPORTED: -scores[UNSUPPORTED]}

"""PARENT (Dhingra et al. 2019), which credits what the table entails as well as what the reference says.

An n-gram is entailed to the degree that its words occur in the table. λ is 0.5.
"""

import math
from collections.abc import Sequence
from statistics import fmean, geometric_mean

from rapidfuzz.distance import LCSseq

from boxscribe.training.metrics.text import ORDERS, Ngram, Tokens, ngrams

_SMOOTHING = 1e-5


def parent(prediction: Tokens, reference: Tokens, values: Sequence[Tokens]) -> float:
    """One example's F-score. `values` holds the tokens of each field."""
    table = {token for value in values for token in value}

    def entailed(ngram: Ngram) -> float:
        return sum(token in table for token in ngram) / len(ngram)

    precisions, recalls = [], []
    for order in ORDERS:
        predicted, expected = ngrams(prediction, order), ngrams(reference, order)
        shared = predicted & expected
        correct = shared.total() + sum(count * entailed(ngram) for ngram, count in (predicted - shared).items())
        total = sum(count * entailed(ngram) for ngram, count in expected.items())
        precisions.append(correct / max(predicted.total(), 1))
        recalls.append(sum(count * entailed(ngram) for ngram, count in shared.items()) / total if total else 1.0)
    if not precisions[0]:
        return 0.0

    precision = _smoothed_mean(precisions)
    reference_recall = _smoothed_mean(recalls) if recalls[0] else _SMOOTHING
    mentioned = [LCSseq.similarity(value, prediction) / len(value) for value in values if value]
    recall = math.sqrt(reference_recall * (fmean(mentioned or [0]) or _SMOOTHING))
    return 100 * 2 * precision * recall / (precision + recall)


def _smoothed_mean(scores: Sequence[float]) -> float:
    return geometric_mean(score or _SMOOTHING for score in scores)

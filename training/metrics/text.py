"""BLEU-4, NIST-4 and ROUGE-4, on tokens as they are given, against one or more references for each prediction."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import chain, zip_longest
from operator import or_
from statistics import fmean

from sacrebleu.metrics.bleu import BLEU

Tokens = Sequence[str]
Ngram = tuple[str, ...]
References = Sequence[Tokens]

ORDERS = (1, 2, 3, 4)

# Without `force`, sacrebleu warns that the text looks tokenized. A signature needs the number of references.
_BLEU = BLEU(lowercase=True, tokenize="none", force=True, references=[[""]])
BLEU_SIGNATURE = str(_BLEU.get_signature())

_NIST_BETA = math.log(0.5) / math.log(1.5) ** 2
"""The brevity penalty's exponent, which halves the score of output two thirds as long as the references."""


def ngrams(tokens: Tokens, order: int) -> Counter[Ngram]:
    return Counter(tuple(tokens[start : start + order]) for start in range(len(tokens) - order + 1))


def bleu_counts(predictions: Sequence[Tokens], references: Sequence[References]) -> list[int]:
    """BLEU's sufficient statistics: both lengths, then each order's matches, then each order's n-grams."""
    streams = list(zip_longest(*(map(" ".join, of_one) for of_one in references)))
    score = _BLEU.corpus_score(list(map(" ".join, predictions)), streams)
    return [score.sys_len, score.ref_len, *score.counts, *score.totals]


def bleu_of_counts(counts: Sequence[int]) -> float:
    return BLEU.compute_bleu(list(counts[2:6]), list(counts[6:]), counts[0], counts[1], smooth_method="exp").score


def nist_sums(predictions: Sequence[Tokens], references: Sequence[References]) -> list[list[float]]:
    """NIST's statistics for each example: both lengths, then each order's matched information, then its n-grams.

    Doddington 2002: a matching n-gram is weighted by the surprisal of its last word, over all of the references. It
    matches as often as it stands in one reference, and the references' length is their mean.
    """
    seen: Counter[Ngram] = Counter()
    for reference in chain.from_iterable(references):
        seen[()] += len(reference)
        for order in ORDERS:
            seen.update(ngrams(reference, order))

    def information(matches: Counter[Ngram]) -> float:
        return sum(count * math.log2(seen[ngram[:-1]] / seen[ngram]) for ngram, count in matches.items())

    def expected(of_one: References, order: int) -> Counter[Ngram]:
        return reduce(or_, (ngrams(reference, order) for reference in of_one))

    return [
        [
            len(prediction),
            fmean(map(len, of_one)),
            *(information(ngrams(prediction, order) & expected(of_one, order)) for order in ORDERS),
            *(max(len(prediction) - order + 1, 0) for order in ORDERS),
        ]
        for prediction, of_one in zip(predictions, references, strict=True)
    ]


def nist_of_sums(sums: Sequence[float]) -> float:
    score = sum(information / max(total, 1) for information, total in zip(sums[2:6], sums[6:], strict=True))
    return score * math.exp(_NIST_BETA * math.log(min(1.0, sums[0] / sums[1])) ** 2) if score else 0.0


def rouge4(prediction: Tokens, reference: Tokens) -> float:
    """One example's F-score of 4-grams."""
    predicted, expected = ngrams(prediction, 4), ngrams(reference, 4)
    return 100 * (2 * (predicted & expected).total() / max(predicted.total() + expected.total(), 1))

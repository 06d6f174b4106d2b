import math
import random

import pytest
from nltk.translate.bleu_score import corpus_bleu
from nltk.translate.nist_score import corpus_nist

from boxscribe.schemas.rows import Field
from boxscribe.training.metrics.parent import parent
from boxscribe.training.metrics.plans import dld, overlap, plan_items, precision_and_recall_of
from boxscribe.training.metrics.scorers import SCORERS, Comparison
from boxscribe.training.metrics.text import bleu_counts, bleu_of_counts


def scores(predictions, references):
    return SCORERS["sentence"].scores(
        [Comparison(one, [other]) for one, other in zip(predictions, references, strict=True)]
    )


@pytest.fixture(params=[8, 14], ids=["too short", "too long"])
def corpus(request):
    rng = random.Random(0)
    references = [rng.choices("abcdé", k=11) for _ in range(30)]
    return [rng.choices("abcdé", k=request.param) for _ in references], references


def test_bleu_and_nist_agree_with_nltk(corpus):
    predictions, references = corpus
    assert scores(*corpus)["bleu"] == pytest.approx(100 * corpus_bleu([[one] for one in references], predictions))
    assert scores(*corpus)["nist"] == pytest.approx(corpus_nist([[one] for one in references], predictions, n=4))


def test_bleu_against_several_references_agrees_with_nltk(corpus):
    rng, predictions = random.Random(1), corpus[0]
    references = [[rng.choices("abcdé", k=rng.randint(9, 13)) for _ in range(rng.randint(1, 4))] for _ in predictions]
    ours = SCORERS["sentence"].scores(list(map(Comparison, predictions, references)))
    assert ours["bleu"] == pytest.approx(100 * corpus_bleu(references, predictions))


def test_rouge_parent_and_plans_take_the_best_reference():
    compared = [Comparison(list("abcd"), [list("wxyz"), list("abcd")], [list("ab"), list("cd")])]
    sentence = SCORERS["sentence"].scores(compared)
    assert (sentence["rouge4"], sentence["parent"]) == pytest.approx((100, 100))
    assert SCORERS["plan"].scores(compared) == {"precision": 100, "recall": 100, "dld": 100}


def test_bleu_counts_add_up(corpus):
    predictions, references = corpus[0], [[one] for one in corpus[1]]
    parts = bleu_counts(predictions[:7], references[:7]), bleu_counts(predictions[7:], references[7:])
    assert bleu_of_counts([a + b for a, b in zip(*parts, strict=True)]) == scores(*corpus)["bleu"]


def test_rouge4_is_the_mean_f_score():
    # One of 2 and of 3 4-grams match, so F = 0.4. The second pair is too short to have any.
    assert scores(["aébcx", "ab"], ["aébcde", "ab"])["rouge4"] == pytest.approx(20)


@pytest.mark.parametrize("metric", ["bleu", "nist", "rouge4"])
def test_an_empty_prediction_scores_zero(metric):
    assert scores([[]], [list("abcde")])[metric] == 0


def test_parent():
    # x is in neither, and t only in the table. The n-grams are a b c t x, ab bc ct tx, abc bct ctx, abct bctx.
    precision = (4 / 5 * (2 + 1 / 2 + 1 / 2) / 4 * (1 + 2 / 3 + 1 / 3) / 3 * (3 / 4 + 2 / 4) / 2) ** 0.25
    # Of the reference, the table entails a b d, ab ½bc ½cd, ⅔abc ⅔bcd and ¾abcd, which wasn't predicted.
    reference_recall = (2 / 3 * 1.5 / 2 * 1 / 2 * 1e-5) ** 0.25
    recall = math.sqrt(reference_recall * (1 + 1 / 2) / 2)
    assert parent("abctx", "abcd", ["ab", "dt"]) == pytest.approx(200 * precision * recall / (precision + recall))


def test_parent_at_its_extremes():
    assert parent("abcd", "abcd", ["ab", "cd"]) == pytest.approx(100)
    assert parent("xyz", "abcd", ["ab"]) == parent("", "abcd", ["ab"]) == 0


def test_precision_and_recall_are_micro_averaged_without_repeats():
    assert (overlap("aab", "abc"), overlap("xyz", "x")) == ((2, 2, 3), (1, 3, 1))
    assert precision_and_recall_of(2 + 1, 2 + 3, 3 + 1) == (60, 75)
    assert precision_and_recall_of(*overlap("", "")) == (0, 0)


@pytest.mark.parametrize(
    ("prediction", "reference", "score"),
    [("abcd", "abcd", 100), ("bacd", "abcd", 75), ("ab", "abcd", 50), ("ca", "abc", 0), ("", "a", 0), ("", "", 100)],
)
def test_dld_is_optimal_string_alignment(prediction, reference, score):
    assert dld(list(prediction), list(reference)) == pytest.approx(score)


def test_equal_tokens_are_equal_items_unless_entities_differ():
    positions = [(0, 0), (1, 0)]
    assert len(set(plan_items([Field("name", "", ["Ana"]), Field("alias", "", ["ana"])], positions))) == 1
    assert len(set(plan_items([Field("points", "", ["9"], entity=who) for who in "AB"], positions))) == 2

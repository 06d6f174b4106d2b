"""The gate's default comparison, on simulated models whose true quality is known."""

import numpy as np
import pytest

from boxscribe.training.evaluation.significance import RowStatistics
from boxscribe.workflow.regression import Pair, find_regressions

TRIALS = 400


def scores_of(sums):
    return {"bleu": sums[0] / sums[2], "unsupported_sentences": 100 * sums[1] / sums[2]}


def model(rng, rows, bleu=40.0, unsupported=10.0):
    """A generator with these true scores. A row's BLEU varies by 15 points from one model to the next."""
    columns = [rng.normal(bleu, 15, rows), rng.random(rows) < unsupported / 100, np.ones(rows)]
    return RowStatistics(range(rows), np.stack(columns, axis=1), scores_of)


def judge(candidate, current, shortfall=None):
    return find_regressions("sentence", {"en": Pair(candidate, current)}, shortfall or {}, TRIALS)


def promotions(candidates):
    """The models that become current, of candidates that come one after another."""
    served, shortfall = [next(candidates)], {}
    for candidate in candidates:
        if not (found := judge(candidate, served[-1], shortfall)).reasons:
            served.append(candidate)
            shortfall = found.shortfall
    return served


@pytest.mark.parametrize(("languages", "rows"), [(["en"], 40), (["en"], 500), (["en", "fr", "de"], 500)])
def test_an_equally_good_candidate_is_refused_about_one_time_in_twenty(languages, rows):
    rng = np.random.default_rng(0)
    pairs = ({name: Pair(model(rng, rows), model(rng, rows)) for name in languages} for _ in range(400))
    refused = [bool(find_regressions("sentence", one, {}, TRIALS).reasons) for one in pairs]
    assert 0.01 < np.mean(refused) < 0.07


@pytest.mark.parametrize(
    ("bleu", "unsupported", "reasons"),
    [
        (44, 60, []),
        (34, 2, []),
        (20, 2, ["bleu"]),
        (42, 60, ["bleu"]),
        (50, 64, ["unsupported_sentences"]),
        (44.5, 90, ["unsupported_sentences"]),
    ],
)
def test_a_significant_loss_is_refused_and_truer_sentences_make_up_for_some_bleu(bleu, unsupported, reasons):
    rng = np.random.default_rng(1)
    found = judge(model(rng, 5000, bleu, unsupported), model(rng, 5000, 44, 60)).reasons
    assert [reason.split()[0] for reason in found] == reasons
    assert all("significantly worse (p = " in reason for reason in found)


@pytest.mark.parametrize(("metric", "step"), [("bleu", (-0.1, 0)), ("unsupported_sentences", (0, 0.2))])
def test_losses_too_small_to_see_dont_pile_up(metric, step):
    rng, true = np.random.default_rng(2), np.array([40.0, 10.0])
    served, shortfall = [model(rng, 5000, *true)], {}
    for _ in range(60):  # Each candidate is fine-tuned from the current model, and is a little worse.
        candidate = model(rng, 5000, *(true + step))
        if not (found := judge(candidate, served[-1], shortfall)).reasons:
            served, shortfall, true = [*served, candidate], found.shortfall, true + step
    assert len(served) > 3
    assert max(abs(one.scores[metric] - served[0].scores[metric]) for one in served) < 2.5


def test_a_year_of_equally_good_candidates_is_mostly_promoted():
    rng = np.random.default_rng(3)
    years = [promotions(model(rng, 1000) for _ in range(13)) for _ in range(25)]
    assert np.mean([len(served) - 1 for served in years]) / 12 > 0.9


def test_a_gain_pays_off_a_shortfall_and_is_never_refused_for_it():
    current = model(np.random.default_rng(4), 100)
    better = RowStatistics(current.ids, current.statistic_NK + np.array([0.5, 0, 0]), scores_of)
    found = judge(better, current, {"en": {"bleu": 3}})
    assert (found.reasons, found.shortfall["en"]["bleu"]) == ([], pytest.approx(2.5))


def test_a_large_loss_is_refused_on_too_few_rows_for_significance():
    rng = np.random.default_rng(5)
    (reason,) = judge(model(rng, 3, 10, 0), model(rng, 3, 70, 0)).reasons
    assert reason.endswith("behind the best so far, over the limit of 20.00")

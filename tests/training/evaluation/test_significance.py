import json
import math
from itertools import combinations

import numpy as np
import pytest
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.significance import PairedTest
from scipy import stats

import boxscribe
from boxscribe.demo.dump import write_dump
from boxscribe.schemas.rows import planned_tokens
from boxscribe.storage.location import Location
from boxscribe.training.evaluation.significance import (
    MOST_SYSTEMS,
    RowStatistics,
    corrected,
    holm,
    paired_mean_test,
    paired_test,
)
from boxscribe.training.metrics.scorers import SCORERS, Comparison


def means(values, ids=None):
    ids = ids or list(map(str, range(len(values))))
    return RowStatistics(ids, np.array([[value, 1.0] for value in values]), lambda sums: {"mean": sums[0] / sums[1]})


def garbled(references, rate, rng):
    return [[word if rng.random() > rate else "wrong" for word in reference] for reference in references]


@pytest.mark.parametrize("shift", [-0.6, 0, 0.3])
def test_the_p_values_are_those_of_scipys_exact_test(shift):
    first, second = np.random.default_rng(1).normal(size=(2, 14)) + np.array([[shift], [0]])
    found = paired_test(means(first), means(second))["mean"]
    for alternative, p in (("less", found.p_lower), ("greater", found.p_higher), ("two-sided", found.p_value)):
        exact = stats.permutation_test(
            (first - second,), np.mean, permutation_type="samples", n_resamples=np.inf, alternative=alternative
        )
        assert p == pytest.approx(exact.pvalue, abs=0.02)
    assert found.value == pytest.approx(exact.statistic)
    assert found.standard_error == pytest.approx(exact.null_distribution.std(), rel=0.03)


@pytest.mark.parametrize("rate", [0.2, 0.22, 0.3])
def test_bleus_p_value_is_sacrebleus(rate):
    rng, scorer = np.random.default_rng(2), SCORERS["sentence"]
    references = [[f"w{word}" for word in rng.integers(50, size=rng.integers(8, 25))] for _ in range(150)]
    systems = [garbled(references, 0.2, rng), garbled(references, rate, rng)]
    ids = list(map(str, range(150)))
    first, second = (
        RowStatistics(
            ids,
            np.array(
                scorer.statistics([Comparison(one, [other]) for one, other in zip(system, references, strict=True)])
            ),
            scorer.scores_of,
        )
        for system in systems
    )
    found = paired_test(first, second)["bleu"]

    named = [(str(number), list(map(" ".join, system))) for number, system in enumerate(systems)]
    metrics = {"BLEU": BLEU(tokenize="none", references=[list(map(" ".join, references))])}
    baseline, other = PairedTest(named, metrics, references=None, test_type="ar")()[1]["BLEU"]
    assert found.value == pytest.approx(baseline.score - other.score)
    assert found.p_value == pytest.approx(other.p_value, abs=0.03)


def test_the_same_outputs_dont_differ():
    found = paired_test(means([1, 2, 3]), means([1, 2, 3]), trials=50)["mean"]
    assert (found.value, found.standard_error, found.p_lower, found.p_higher, found.p_value) == (0, 0, 1, 1, 1)


def test_other_rows_cant_be_paired():
    with pytest.raises(ValueError, match="same rows"):
        paired_test(means([1, 2], ["a", "b"]), means([1, 2], ["b", "a"]))


def test_a_row_that_is_in_two_datasets_is_evidence_only_once():
    first, second = (means(values) for values in np.random.default_rng(3).normal(size=(2, 30)))
    twice = paired_test(first.averaged_with(first), second.averaged_with(second))["mean"]
    assert vars(twice) == pytest.approx(vars(paired_test(first, second)["mean"]))
    assert means([1, 3], ["a", "b"]).averaged_with(means([10], ["c"])).scores == {"mean": 6}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("significance")
    write_dump(Location.of(folder / "dump.bz2"), "en", people=60)
    return boxscribe.build(folder / "dump.bz2", folder / "dataset")


def write_predictions(file, dataset, task):
    lines = []
    for number, row in enumerate(dataset.rows("valid")):
        tokens = [*row.sentence_tokens[:5], *["in", "1066"] * (number % 2), "."]
        plan = [{"field": m, "token": w, "key": "", "text": ""} for m, w in planned_tokens(row)][number:]
        sentence = {"prediction": " ".join(tokens), "tokens": tokens}
        lines.append({"id": row.id, **(sentence if task == "sentence" else {"prediction": [], "plan": plan})})
    file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return Location.of(file)


@pytest.mark.parametrize("task", SCORERS)
def test_the_statistics_of_a_file_of_predictions_give_its_scores(dataset, tmp_path, task):
    file = write_predictions(tmp_path / "predictions.jsonl", dataset, task)
    scored = boxscribe.score(file.path, dataset, split="valid")
    unsupported = {"unsupported_sentences": scored.unsupported_sentences} if task == "sentence" else {}
    assert RowStatistics.read(file, task, dataset, "valid").scores == pytest.approx(scored.scores | unsupported)


def test_predictions_for_other_rows_are_refused(dataset, tmp_path):
    file = write_predictions(tmp_path / "predictions.jsonl", dataset, "plan")
    with pytest.raises(boxscribe.InputError, match="line 1 is not a prediction for"):
        RowStatistics.read(file, "plan", dataset, "test")


def test_the_test_of_means_is_the_general_one():
    first, second = np.random.default_rng(4).normal(size=(2, 25))
    assert vars(paired_mean_test(first, second)) == pytest.approx(
        vars(paired_test(means(first), means(second))["mean"])
    )


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.5]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


def test_equally_good_systems_differ_in_about_one_pair_of_twenty_and_one_study_of_twenty():
    rng, pairs, studies = np.random.default_rng(5), [], []
    for _ in range(200):
        value_SN = rng.normal(size=20) + rng.exponential(size=(4, 20))
        found = corrected(
            {(a, b): {"mean": paired_mean_test(value_SN[a], value_SN[b])} for a, b in combinations(range(4), 2)}
        )
        pairs += [one.p_value <= 0.05 for one in found]
        studies.append(any(one.significant for one in found))
    assert 0.03 < np.mean(pairs) < 0.07
    assert 0.01 < np.mean(studies) < 0.08


def test_the_most_systems_can_still_differ_significantly():
    least = paired_mean_test(np.ones(50), np.zeros(50)).p_value
    assert least * math.comb(MOST_SYSTEMS, 2) <= 0.05 < least * math.comb(MOST_SYSTEMS + 1, 2)

import dataclasses

import numpy as np
import pytest
from nltk.translate.nist_score import corpus_nist
from scipy.stats import bootstrap

from boxscribe.schemas.rows import Example
from boxscribe.storage.location import Location
from boxscribe.training.evaluation.report import report
from boxscribe.training.metrics.scorers import SCORERS, Comparison
from boxscribe.training.metrics.text import bleu_counts, bleu_of_counts, rouge4
from boxscribe.training.predictions import Prediction
from tests.training.people import people

NOWHERE = Location("predictions")


def test_the_report_has_the_corpus_scores_of_all_rows_and_of_each_type():
    rows = [dataclasses.replace(row, infobox="rare" if row.page_id < 4 else "usual") for row in people(12)]
    scorer = SCORERS["sentence"]
    compared = [scorer.compare(Example([row]), Prediction(row.sentence_tokens[row.page_id % 5 :])) for row in rows]
    predictions, references = [one.prediction for one in compared], [one.references for one in compared]
    evaluation = report(scorer, compared, NOWHERE)
    assert evaluation.scores["bleu"] == pytest.approx(bleu_of_counts(bleu_counts(predictions, references)))
    assert evaluation.scores["nist"] == pytest.approx(corpus_nist(references, predictions, n=4))
    assert evaluation.scores["rouge4"] == pytest.approx(
        np.mean([rouge4(one.prediction, *one.references) for one in compared])
    )
    assert [(name, group.rows) for name, group in evaluation.by_infobox.items()] == [("usual", 8), ("rare", 4)]
    assert evaluation.by_infobox["rare"].scores["bleu"] == pytest.approx(
        bleu_of_counts(bleu_counts(predictions[:4], references[:4]))
    )
    assert evaluation == report(scorer, compared, NOWHERE)


def test_intervals_agree_with_scipy():
    correct_N = np.arange(200) % 11
    compared = [Comparison(list("abcdefghij")[:correct], [list("abcdefghij")]) for correct in correct_N]
    theirs = bootstrap([10 * correct_N], np.mean, method="percentile", rng=0).confidence_interval
    assert report(SCORERS["plan"], compared, NOWHERE).intervals["dld"] == pytest.approx(tuple(theirs), abs=0.5)


def test_the_share_of_sentences_with_a_number_that_the_table_lacks():
    sentences = [["44th", "5"], ["1,000"], ["four"], ["4", "45"]]
    compared = [Comparison(tokens, [["x"]], [["44.0", "05"], ["1,000"]]) for tokens in sentences]
    assert SCORERS["sentence"].unsupported_numbers(compared) == 25

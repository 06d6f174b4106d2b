import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import bootstrap

from schemas.errors import InputError
from schemas.storage import Location
from tests.training.people import people, person, write_dataset
from training.metrics.text import bleu, nist, rouge4
from training.outputs import Prediction
from training.report import report
from training.scoring import SCORERS, Comparison
from training.submissions import Cutter, score

NOWHERE = Location("predictions")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("dataset"), train=(1,), valid=(), test=(3,))


@pytest.fixture
def scored(dataset, tmp_path):
    def run(lines, end="\n", encoding="utf-8"):
        text = "".join((line if isinstance(line, str) else json.dumps(line)) + end for line in lines)
        (tmp_path / "output").write_bytes(text.encode(encoding))
        return score(Location.of(tmp_path / "output"), dataset)

    return run


ROWS = people(3, first=1)


@pytest.mark.parametrize(
    "lines",
    [
        [row.sentence for row in ROWS],
        [" ".join(row.sentence_tokens).lower() for row in ROWS] + [""],
        [{"id": row.id, "prediction": row.sentence} for row in reversed(ROWS)],
        [{"id": row.id, "prediction": row.sentence_tokens} for row in ROWS],
        [{"id": row.id, "prediction": row.sentence, "tokens": ["stale"]} for row in ROWS],
        [json.dumps([{"id": row.id, "prediction": row.sentence} for row in ROWS], indent=2)],
        [f"{row.id}\t{row.sentence}" for row in reversed(ROWS)],
    ],
    ids=["text", "tokenized", "ids", "lists", "edited", "array", "tabs"],
)
def test_the_references_score_100_in_any_form(scored, lines):
    assert scored(lines, "\r\n", "utf-8-sig").scores["bleu"] == pytest.approx(100)


def test_an_empty_line_is_an_empty_prediction(scored):
    assert scored([ROWS[0].sentence, ROWS[1].sentence, ""]).scores["rouge4"] == pytest.approx(200 / 3)


def test_plans_may_be_tokens_or_places(scored):
    places = [{"id": row.id, "plan": list(map(vars, row.plan))} for row in ROWS]
    assert scored(places).scores == {"precision": 100, "recall": 100, "dld": 100}
    names = [{"id": row.id, "plan": [*row.title.split(), "made", "up"]} for row in ROWS]
    assert scored(names).scores["precision"] == 50


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "has 0 lines, but the test split .* has 3 rows"),
        (list("abcd"), "has 4 lines"),
        ([{"id": "en:0", "prediction": ""}], "line 1: the id 'en:0' isn't in the test split"),
        ([{"id": "en:1", "prediction": ""}] * 2, "line 2: the id 'en:1' comes twice"),
        ([{"id": "en:1", "prediction": ""}], "lacks 2 of the 3 ids .* such as 'en:2'"),
        ([{"prediction": ""}], "line 1 has no id"),
        ([{"id": "en:1"}, "{"], "line 2 isn't JSON"),
        ([{"id": row.id} for row in ROWS], "line 1 has no prediction"),
        ([{"id": row.id, "plan": [{"field": 99, "token": 0}]} for row in ROWS], "names no one token"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(scored, lines, message):
    with pytest.raises(InputError, match=message):
        scored(lines)


@pytest.mark.parametrize("text", ["J. Doe's (b. 1950)", "J. Doe 's ( b . 1950 )"])
def test_tokens_are_not_cut_twice(text):
    tokens = ["J.", "Doe", "'s", "(", "b", ".", "1950", ")"]
    cut = Cutter.of([dataclasses.replace(person(0), sentence_tokens=tokens)])
    assert cut(text) == tokens
    assert cut(text.lower()) == [token.lower() for token in tokens]


def test_scoring_needs_no_torch(dataset, tmp_path):
    (tmp_path / "output").write_text("a\nb\nc\n")
    script = "import sys, boxscribe.display; boxscribe.score(*sys.argv[1:]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "output", dataset.location.url], check=True)


def test_the_report_has_the_corpus_scores_of_all_rows_and_of_each_type():
    rows = [dataclasses.replace(row, infobox="rare" if row.page_id < 4 else "usual") for row in people(12)]
    scorer = SCORERS["sentence"]
    compared = [scorer.compare(row, Prediction(row.sentence_tokens[row.page_id % 5 :])) for row in rows]
    said, wanted = [one.prediction for one in compared], [one.reference for one in compared]
    evaluation = report(scorer, compared, NOWHERE)
    for metric in (bleu, nist, rouge4):
        assert evaluation.scores[metric.__name__] == pytest.approx(metric(said, wanted))
    assert [(name, group.rows) for name, group in evaluation.by_infobox.items()] == [("usual", 8), ("rare", 4)]
    assert evaluation.by_infobox["rare"].scores["bleu"] == pytest.approx(bleu(said[:4], wanted[:4]))
    assert evaluation == report(scorer, compared, NOWHERE)


def test_intervals_agree_with_scipy():
    right_N = np.arange(200) % 11
    compared = [Comparison(list("abcdefghij")[:right], list("abcdefghij")) for right in right_N]
    theirs = bootstrap([10 * right_N], np.mean, method="percentile", rng=0).confidence_interval
    assert report(SCORERS["plan"], compared, NOWHERE).intervals["dld"] == pytest.approx(tuple(theirs), abs=0.5)


def test_the_share_of_sentences_with_a_number_that_the_table_lacks():
    sentences = [["44th", "5"], ["1,000"], ["four"], ["4", "45"]]
    compared = [Comparison(tokens, ["x"], [["44", "05"], ["1,000"]]) for tokens in sentences]
    assert SCORERS["sentence"].unsupported_numbers(compared) == 25

import pytest

from boxscribe.errors import InputError
from boxscribe.training.metrics.scorers import SCORERS, Comparison
from boxscribe.workflow.gate import METRICS, UNSUPPORTED, Gate
from boxscribe.workflow.summary import OlderLabels

CURRENT = {"en": {"bleu": 40.0, "parent": 60.0}, "fr": {"bleu": 30.0, "parent": 50.0}}
STRICT = Gate(tolerance={"bleu": 0})


def scores(**french):
    return {**CURRENT, "fr": CURRENT["fr"] | french}


@pytest.mark.parametrize(
    ("gate", "candidate", "current", "reason"),
    [
        (STRICT, scores(), CURRENT, ""),
        (STRICT, scores(parent=0), CURRENT, ""),
        (STRICT, scores(bleu=29.9), CURRENT, "bleu on fr is 29.90, against the current model's 30.00"),
        (STRICT, scores(bleu=6), {"en": CURRENT["en"]}, ""),
        (Gate(tolerance={"bleu": 0.5}), scores(bleu=29.5), CURRENT, ""),
        (Gate(tolerance={"parent": 1}), scores(parent=48), CURRENT, "parent on fr is 48.00, against the current"),
        (Gate(), scores(bleu=0.03), None, "bleu on fr is 0.03, under the minimum of 5 (the default, which"),
        (Gate(), scores(bleu=float("nan")), None, "bleu on fr is nan, under the minimum"),
        (Gate(tolerance={"bleu": 50}), scores(bleu=1), CURRENT, "bleu on fr is 1.00, under the minimum of 5"),
        (Gate(minimum={}), scores(bleu=1), None, ""),
        (Gate(minimum={"parent": 40}), scores(bleu=1), None, ""),
        (Gate(), {}, None, "there are no held-out rows"),
        (Gate(minimum={}), {}, None, ""),
        (Gate(minimum={"bleu": 35}), scores(), None, "bleu on fr is 30.00, under the minimum of 35"),
        (Gate(), {}, {}, "there are no held-out rows"),
        (Gate(minimum={"bleu": 35}), {}, None, "there are no held-out rows"),
    ],
)
def test_the_gate(gate, candidate, current, reason):
    found = list(gate.failures("sentence", candidate, current))
    assert [text[: len(reason)] for text in found] == [reason] * bool(reason)


@pytest.mark.parametrize(
    ("gate", "new", "old", "reason"),
    [
        ({}, (70, 60), (60, 70), ""),
        ({}, (62, 60), (55, 70), "dld on en is 58.50, against the current model's 65.00, each as its mean"),
        ({"minimum": {"dld": 75}}, (70, 60), (60, 70), "the labels have changed"),
        ({}, (70, 60), None, "promote it by hand"),
        ({"minimum": {"dld": 50}}, (70, 60), None, ""),
        ({"minimum": {"dld": 50}}, (55, 60), None, "against the current model's 60.00"),
    ],
)
def test_across_a_change_of_labels(gate, new, old, reason):
    """`new` and `old` are the candidate's and the current model's scores on those labels."""
    scores = {"scores": {"dld": old[0]}, "baseline": {"dld": old[1]}} if old else {}
    candidate, current = ({"en": {"dld": score}} for score in new)
    gate = Gate(tolerance={"dld": 0}, **gate)
    found = list(gate.failures("plan", candidate, current, {"en": OlderLabels(label_version=2, **scores)}))
    assert [reason in text for text in found] == [True] * bool(reason)


@pytest.mark.parametrize("task", SCORERS)
def test_its_metrics_are_the_scorers(task):
    scorer = SCORERS[task]
    assert set(METRICS[task]) - {UNSUPPORTED} == set(scorer.scores([Comparison(["a"], [["a"]], [["a"]])]))
    assert METRICS[task][0] == scorer.headline


@pytest.mark.parametrize(
    ("gate", "bleu", "unsupported", "reason"),
    [
        (Gate(tolerance={"bleu": 1}), 34, 2, "bleu on en is 34.00"),
        (Gate(tolerance={"unsupported_sentences": 1}), 6, 61, ""),
        (Gate(maximum={"unsupported_sentences": 10}), 44, 11, "unsupported_sentences on en is 11.00, over the maximum"),
    ],
)
def test_explicit_settings_make_no_allowance_for_truer_sentences(gate, bleu, unsupported, reason):
    current, candidate = ({"en": {"bleu": b, "unsupported_sentences": u}} for b, u in ((44, 60), (bleu, unsupported)))
    assert [text[: len(reason)] for text in gate.failures("sentence", candidate, current)] == [reason] * bool(reason)


@pytest.mark.parametrize("gate", [Gate(minimum={"unsupported_sentences": 1}), Gate(maximum={"bleu": 50})])
def test_a_bound_on_the_wrong_side_is_refused(gate):
    with pytest.raises(InputError, match="less is better"):
        gate.require_metrics_of("sentence")


@pytest.mark.parametrize(
    ("task", "metric", "untrained", "trained"), [("sentence", "bleu", 0.68, 14.7), ("plan", "dld", 20.7, 24.0)]
)
def test_the_floor_lies_between_the_measured_scores_of_broken_and_of_small_models(task, metric, untrained, trained):
    assert [bool(list(Gate().failures(task, {"en": {metric: score}}, None))) for score in (untrained, trained)] == [
        True,
        False,
    ]

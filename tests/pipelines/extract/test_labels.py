import pytest

from boxscribe.pipelines.extract.labels import Labeller
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.schemas.fields import make_field
from boxscribe.schemas.rows import Row
from tests.pipelines.articles import cases


def label(lang, fields, sentence):
    table = [make_field(key, items) for key, *items in fields]
    return Labeller(Pack.shipped(lang)).label(Row("a", lang, None, None, None, "", "", table, sentence))


@pytest.mark.parametrize("case", cases("plans").values(), ids=cases("plans"))
def test_plans(case):
    row = label(case["lang"], case["fields"], case["sentence"])
    steps = [(row.fields[step.field].key, row.fields[step.field].tokens[step.token], step) for step in row.plan]
    assert [f"{key}:{token}/{step.match}".removesuffix("/exact") for key, token, step in steps] == case["plan"].split()

    labeller = Labeller(Pack.shipped(case["lang"]))
    assert all(labeller.agrees(token, row.sentence_tokens[step.position], step.match) for _, token, step in steps)
    selected = {(field, token) for field, marks in enumerate(row.selection) for token, on in enumerate(marks) if on}
    assert selected == {(step.field, step.token) for step in row.plan}


def test_coverage_counts_content_words():
    assert label("en", [["job", "Judge"], ["home", "Ayr"]], "She is a retired judge of the Ayr court.").coverage == 0.5


@pytest.mark.parametrize(
    ("table", "sentence", "match"),
    [("May", "June", "date"), (",", ",", "exact"), ("4", "4th", "exact"), ("judge", "judges", "stem")],
)
def test_tokens_that_do_not_agree(table, sentence, match):
    assert not Labeller(Pack.shipped("en")).agrees(table, sentence, match)

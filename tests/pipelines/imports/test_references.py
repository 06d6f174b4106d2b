"""Several references for one table, in a user's own data."""

import json

import pytest

import boxscribe
from boxscribe.errors import InputError
from tests.pipelines.imports.benchmarks import import_e2e
from tests.pipelines.imports.catalogue import delimited, import_table

SPLITS = ("train", "valid", "test")
NAMES = [f"Lamp{number}" for number in range(40)]


def texts(name):
    """Two that are nearly alike, and unlike any other table's."""
    text = f"The {name} has a {name}-foot, a {name}-arm, a {name}-shade and a {name}-cord"
    return [f"{text}.", f"{text} too."]


def long_form(*columns):
    rows = ([*[name] * len(columns), name, "Brandt", "Visby", texts(name)[at]] for at in (0, 1) for name in NAMES)
    return delimited([[*columns, "name", "maker", "town", "description"], *rows])


FORMS = {
    "equal values": (long_form(), {}),
    "equal ids": (long_form("sku"), {"id_column": "sku"}),
    "a list": (json.dumps([{"name": name, "maker": "Brandt", "description": texts(name)} for name in NAMES]), {}),
}


@pytest.mark.parametrize(("content", "options"), FORMS.values(), ids=FORMS)
def test_references_stay_in_one_split_and_are_no_duplicates(tmp_path, content, options):
    dataset = import_table(tmp_path, content, **options)
    examples = [example for split in SPLITS for example in dataset.examples(split)]
    assert sorted([row.sentence for row in one.rows] for one in examples) == sorted(map(texts, NAMES))
    found = {finding.name for finding in boxscribe.audit(dataset, tmp_path / "audit.html").findings}
    assert not {name for name in found if "duplicate" in name or "leakage" in name}


def test_a_copy_of_a_reference_stays_in_its_tables_split(tmp_path):
    rows = ([name, "Brandt", text] for name in NAMES for text in texts(name) * 2)
    dataset = import_table(tmp_path, delimited([["name", "maker", "description"], *rows]))
    assert len({(row.title, split) for split in SPLITS for row in dataset.rows(split)}) == len(NAMES)


@pytest.mark.parametrize(
    ("heading", "is_field"), [("Description 2", True), ("description.1", True), ("description", False)]
)
def test_a_numbered_text_column_gets_a_warning(tmp_path, caplog, heading, is_field):
    dataset = import_table(tmp_path, delimited([["name", "description", heading], *([n, *texts(n)] for n in NAMES)]))
    assert ("further references" in caplog.text, dataset.has_table_ids) == (is_field, not is_field)


def test_a_table_without_references_stays_of_format_1(tmp_path):
    dataset = import_table(tmp_path, delimited())
    assert (dataset.manifest.format_version, "table_id" in dataset.schema.names) == (1, False)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("1,Stool,train,Two.", "differ in 'name'"),
        ("1,Lamp,test,Two.", "one split"),
        ("1,Lamp,train,One.", "Remove the copy"),
    ],
)
def test_a_repeated_id_must_be_another_text_for_the_same_table(tmp_path, second, message):
    with pytest.raises(InputError, match=f"line 3 repeats the id '1'.*{message}"):
        import_table(tmp_path, f"sku,name,split,description\n1,Lamp,train,One.\n{second}\n", id_column="sku")


def test_references_survive_an_export_and_an_import(tmp_path):
    dataset = import_e2e(tmp_path)
    boxscribe.export("jsonl", dataset, tmp_path / "export")
    again = boxscribe.import_dataset(
        "table", tmp_path / "export", tmp_path / "again", lang="en", text_column="sentence"
    )
    for split in SPLITS:
        ours, theirs = ([[row.id for row in one.rows] for one in each.examples(split)] for each in (dataset, again))
        assert ours == theirs


def test_training_uses_each_reference_and_decodes_each_table_once(tmp_path, caplog):
    dataset = import_e2e(tmp_path)
    boxscribe.check(dataset)
    run = boxscribe.train(dataset, tmp_path / "run", model="bifocal", preset="tiny", settings={"epochs": 1})
    assert "on 72 rows" in caplog.text
    evaluation = boxscribe.evaluate(run, dataset)
    lines = list(map(json.loads, evaluation.predictions.read_bytes().splitlines()))
    assert (evaluation.rows, [len(line["references"]) for line in lines]) == (8, [3] * 8)
    assert boxscribe.score(evaluation.predictions, dataset).scores == evaluation.scores
    assert "official_bleu" in evaluation.scores
    assert boxscribe.evaluate(run, dataset, max_rows=3).rows == 3

    row = next(dataset.rows("test"))
    given = {"name": row.title, "eatType": "pub", "food": "Cuban", "customer rating": "5 out of 5"}
    typed, stored = boxscribe.describe(run, [given, row])
    assert typed.attention.fields == stored.attention.fields
    published = boxscribe.describe(run, tmp_path / "source" / "testset_w_refs.csv")
    assert published[0].attention.fields == stored.attention.fields

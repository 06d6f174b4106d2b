"""A planner and a realizer, used together from the command line."""

import json

import pytest
import safetensors.torch
import torch

import boxscribe
from boxscribe.cli.display import plan_line
from boxscribe.pipelines.tabular.text import StandardInput, TextFile
from boxscribe.predict.attention_plot import draw
from boxscribe.predict.plan_format import read_plans
from boxscribe.schemas.run_files import MARKER, PACKS, VOCABULARY, WEIGHTS
from boxscribe.storage.location import Location
from boxscribe.training.history import Epoch
from boxscribe.training.inference.run import RunManifest, TrainedOn
from tests.training.people import people, person, write_dataset
from tests.training.specimens import Specimen

ROW = person(0)
TABLE = {field.key: field.value for field in ROW.fields}


@pytest.fixture(scope="module")
def runs(dataset, tmp_path_factory):
    """Fitted without Ray."""
    folder = Location.of(tmp_path_factory.mktemp("runs"))
    torch.set_num_threads(1)
    for name in ("gsc", "realizer"):
        torch.manual_seed(0)
        fitted, run = Specimen.of(name).fit(people(32), steps=80), folder / name
        (run / WEIGHTS).write_bytes(safetensors.torch.save(fitted.model.state_dict()))
        (run / PACKS / "en.toml").write_text(dataset.pack_text())
        fitted.codec.save(run / VOCABULARY)
        RunManifest(
            fingerprint=name,
            model=name,
            preset="tiny",
            settings=fitted.settings.flat(),
            datasets=[TrainedOn(url="", lang="en", fingerprint="")],
            best_epoch=Epoch(number=1, step=80, seconds=0, learning_rate=0, loss=0, valid=None),
        ).write(run / MARKER)
    return (folder / "gsc").url, (folder / "realizer").url


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "tables.json").write_text(json.dumps(TABLE))
    return tmp_path / "tables.json"


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_an_edited_plan_gives_its_sentence(cli, runs, tables, form):
    planner, realizer = runs
    first_name = ROW.sentence_tokens[0]
    edited = tables.with_name("plan")
    edited.write_text(cli("describe", planner, tables, *form).out.replace(first_name, "Zed"))
    assert cli("describe", realizer, edited).out == f"{ROW.sentence.replace(first_name, 'Zed')}\n"


def test_a_chained_sentence_is_traced_to_the_table(cli, runs, tables):
    planner, realizer = runs
    described = json.loads(cli("describe", realizer, tables, "--planner", planner, "--faithful", "--json").out)
    assert described["sentence"] == ROW.sentence
    traced = {at: (word["field"], word["token"]) for at, word in enumerate(described["words"]) if word["key"]}
    assert traced == {mention.position: (mention.field, mention.token) for mention in ROW.plan}
    assert boxscribe.describe(realizer, boxscribe.describe(planner, TABLE))[0].sentence == ROW.sentence


def plans_in(text):
    return read_plans(TextFile.of(StandardInput(text.encode())))


def test_plans_are_read_as_people_write_them():
    steps = [("birth_place", "Paris"), ("birth_place", "France"), ("time", "3:05")]
    assert plans_in(f"{plan_line(steps)}\n\nBirth Place: Paris, France|time: 3:05 |\n") == [steps, [], steps]
    assert plans_in("time:3:05 | birth_place:Paris") == [[steps[2], steps[0]]]
    assert plans_in("birth_place: Paris, France, time: 3:05\nbirth_place: Paris France|time:3:05") == [steps] * 2
    with pytest.raises(boxscribe.InputError, match="'Paris' has no key"):
        plans_in("time: 3:05 | Paris")
    laid_out = json.dumps({"plan": [{"key": key, "text": text} for key, text in steps]}, indent=2)
    assert plans_in(laid_out * 2) == [steps, steps]


def test_the_chain_is_scored_beside_gold_plans_and_its_files_score_alike(cli, runs, tmp_path):
    planner, realizer = runs
    data = write_dataset(tmp_path).location
    chain = json.loads(cli("evaluate", realizer, data, "--planner", planner, "--json").out)
    gold = json.loads(cli("evaluate", realizer, data, "--json").out)
    assert chain.pop("gold_plans") == gold
    assert chain["predictions"] != gold["predictions"]
    assert "with gold plans" in cli("evaluate", realizer, data, "--planner", planner).out
    for evaluation in (chain, json.loads(cli("evaluate", planner, data, "--json").out)):
        assert json.loads(cli("score", evaluation["predictions"], data, "--json").out) == evaluation


def test_of_a_datasets_rows_only_the_tables_are_read(cli, runs, tmp_path):
    data = write_dataset(tmp_path / "data")
    boxscribe.export("jsonl", data, tmp_path / "out")
    (tmp_path / "plans").write_text(cli("describe", runs[0], tmp_path / "out/test.jsonl").out)
    assert boxscribe.score(tmp_path / "plans", data).scores == boxscribe.evaluate(runs[0], data).scores
    assert "Give plans to a realizer" in cli("describe", runs[0], tmp_path / "plans").err
    assert boxscribe.describe(runs[0], [ROW, ROW.table]) == boxscribe.describe(runs[0], [TABLE, TABLE])
    assert boxscribe.describe(runs[1], ROW)[0].sentence == ROW.sentence


def test_unknown_keys_and_markup_are_pointed_out(runs, caplog):
    boxscribe.describe(runs[0], TABLE)
    assert not caplog.text
    boxscribe.describe(runs[0], TABLE | {"ocupation": "[[Poetry|poet]]"})
    assert "ocupation (did you mean occupation?)" in caplog.text
    assert "markup is read as text in ocupation" in caplog.text


def test_the_encoding_may_be_named(cli, runs, tables):
    ebcdic = tables.with_name("ebcdic")
    ebcdic.write_bytes(tables.read_text().encode("cp037"))
    assert cli("describe", runs[0], ebcdic, "--encoding", "cp037").out == cli("describe", runs[0], tables).out != ""
    assert cli("describe", runs[0], tables, "--encoding", "klingon").code == 2


def test_each_table_gets_a_figure(runs, tmp_path):
    plans = [r"article_title: $\nocommand$ 漢字", ""]
    boxscribe.describe(runs[1], plans, attention=tmp_path / "look.png")
    assert {file.name: file.read_bytes()[1:4] for file in tmp_path.iterdir()} == {
        "look-1.png": b"PNG",
        "look-2.png": b"PNG",
    }


def test_the_figure_shows_where_each_word_came_from(runs):
    [prediction] = boxscribe.describe(runs[1], TABLE, planner=runs[0])
    fields = draw(prediction).axes[0]
    keys, field_MT = [label.get_text() for label in fields.get_yticklabels()], fields.images[0].get_array().data
    assert field_MT.sum(0) == pytest.approx(1, abs=1e-5)
    assert [keys[row] for row in field_MT.argmax(0)[:2]] == ["article_title"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{realizer}", "add --planner"),
        ("{realizer} --planner {realizer}", "makes no plans"),
        ("{planner} --planner {planner}", "reads no plans"),
        ("{planner} --faithful", "Leave out --faithful"),
        ("{planner} --attention look.png", "how a sentence is written"),
        ("{realizer} --planner {planner} --attention look.doc", ".png, .svg"),
    ],
)
def test_options_that_do_not_fit_the_run_are_refused(cli, runs, tables, arguments, message):
    result = cli("describe", *arguments.format(planner=runs[0], realizer=runs[1]).split(), tables)
    assert result.code == 2
    assert message in result.err

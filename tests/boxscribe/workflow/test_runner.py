import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import boxscribe
from tests.pipelines.dumps.writing import biography, dump_xml

MANUAL = (Path(__file__).parents[3] / "docs" / "commands.md").read_text(encoding="utf-8")


def example(kind):
    return re.findall(rf"```{kind}\n(.*?)```", MANUAL, re.S)[0]


def stamps(registry):
    files = (file for kind in ("datasets", "models") for file in (registry / kind).rglob("*") if file.is_file())
    return {file: file.stat().st_mtime_ns for file in files}


def test_the_manuals_config_runs_once_and_then_does_nothing(cli, cluster, dump, tmp_path):
    shutil.copy(dump, tmp_path)
    config = tmp_path / "config.toml"
    config.write_text(example("toml"))
    first = cli("run", config)
    summary = json.loads(first.out)
    assert (first.code, sum(summary["datasets"]["en"]["rows"].values())) == (0, 60)
    assert summary["models"]["writer"]["scores"]["en"].keys() >= {"bleu", "nist", "rouge4"}

    before = stamps(tmp_path / "out")
    second = cli("run", config)
    assert (second.code, json.loads(second.out)["models"]["writer"]["outcome"]) == (0, "unchanged")
    assert stamps(tmp_path / "out") == before


def test_a_model_is_fine_tuned_from_one_above_it_or_on_the_command_line(cli, dump, tmp_path):
    shutil.copy(dump, tmp_path)
    tuned = '[models.tuned]\ninit-from = "writer"\ndatasets = "en"\nmax-rows = 5\ninfobox = "*"\n'
    settings = "set = { epochs = 1, learning_rate = 1e-4 }"
    (tmp_path / "config.toml").write_text(example("toml").replace("workers = 2", "") + tuned + settings)
    assert cli("run", tmp_path / "config.toml").code == 0

    models = tmp_path / "out" / "models"
    command = ["train", tmp_path / "out/datasets/en", "--init-from", models / "writer", "--out", models / "tuned/1"]
    command += ["--set", "learning_rate=1e-4"]
    assert cli(*command, "--infobox", "*", "--max-rows", 5, "--set", "epochs=1").code == 0
    assert "a registry's versions" in cli(*command, "--max-rows", 6, "--set", "epochs=1").err
    assert "leave no training row" in cli(*command, "--exclude-infobox", "*").err


def test_the_manuals_program_runs(dump, tmp_path, monkeypatch, capsys):
    shutil.copy(dump, tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(example("python"), {})
    assert capsys.readouterr().out.startswith("True {'bleu': ")


def test_a_dataset_that_fails_is_not_trained_on(cli, tmp_path):
    twins = [replace(biography(1), page_id=number) for number in range(1, 40)]
    (tmp_path / "enwiki.xml.bz2").write_bytes(dump_xml(twins))
    (tmp_path / "config.toml").write_text(example("toml"))
    result = cli("run", tmp_path / "config.toml")
    assert (result.code, json.loads(result.out)["models"]["writer"]["outcome"]) == (1, "skipped")
    assert "split_leakage" in result.err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("preset", "prest", "unknown setting 'models.writer.prest'. Did you mean 'preset'?"),
        ("epochs", "epoks", "Did you mean 'epochs'?"),
        ('["en"]', '["fr"]', "there is no dataset 'fr'"),
        ("hole_in_sentence", "holes", "[datasets.en.thresholds] There is no check named 'holes'"),
        ('model = "bifocal"', "", "[models.writer] Give a --model"),
        ('model = "bifocal"', 'init_from = "writer"', "must name a model above it"),
        ('model = "bifocal"', 'init_from = "old"', "old is not a finished run"),
        ("epochs = 6", 'vectors = "glove.txt"', "glove.txt: no such file"),
        ("workers = 2", "gate.minimum.dld = 50", "[models.writer] gate: this model has no metric 'dld'"),
        ("workers = 2", "gate.max_rows = -1", "models.writer.gate.max_rows = -1"),
        ("[models.writer]", "[models.current]", "Choose another name"),
        ("version = 1", "version = 2", "upgrade"),
        ("[datasets.en]", '[datasets."../en"]', "../en"),
    ],
)
def test_a_mistake_in_the_config_is_found_before_any_work(dump, tmp_path, old, new, message):
    shutil.copy(dump, tmp_path)
    (tmp_path / "config.toml").write_text(example("toml").replace(old, new))
    with pytest.raises(boxscribe.InputError, match=re.escape(message)):
        boxscribe.run(tmp_path / "config.toml")
    assert not (tmp_path / "out").exists()


def test_the_demo_and_its_models(cli, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("boxscribe.cli.demo.PEOPLE", 60)
    demo = cli("demo", "--out", tmp_path / "demo")
    assert (demo.code, demo.out.count("synthetic"), demo.out.count("writer: ")) == (0, 2, 3)

    writer, planner = (tmp_path / "demo" / "models" / name for name in ("writer", "planner"))
    tables = tmp_path / "tables.jsonl"
    tables.write_text('{"name": "Una Marl", "occupation": "poet"}\n{"name": "Ott Rell", "occupation": "judge"}\n')
    sentences = cli("describe", writer, tables, "--lang", "en").out.splitlines()
    assert [sentence.split()[0] for sentence in sentences] == ["Una", "Ott"]
    plan = json.loads(cli("describe", planner, tables, "--lang", "en", "--json").out.splitlines()[0])["plan"]
    assert plan[0] == {"field": 0, "token": 0, "key": "article_title", "text": "Una"}
    assert "--lang" in cli("describe", writer, tables).err

    scores = json.loads(cli("evaluate", planner, tmp_path / "demo" / "datasets" / "fr", "--json").out)
    assert min(scores["precision"], scores["recall"], scores["dld"]) > 50

"""Users' text in a result never acts on the terminal."""

import json
import unicodedata
from dataclasses import replace

import pytest

from boxscribe.cli import display
from boxscribe.registry.history import Event
from boxscribe.registry.lineage import Lineage
from boxscribe.registry.store import VersionStore
from boxscribe.registry.versions import add_version
from boxscribe.schemas.check_results import Finding, Verdict
from boxscribe.schemas.manifest import Damage
from boxscribe.schemas.rows import Field, Mention
from boxscribe.schemas.run_files import MARKER, VOCABULARY, WEIGHTS
from boxscribe.storage.location import Location
from boxscribe.training.evaluation.report import Evaluation, Group
from boxscribe.training.predictions import PlanStep, Prediction, Word
from tests.schemas.datasets import edit_manifest, invented_row, write_dataset

TEXT = "Una\x1b[2J\x9b2J\r[bold]Marl"
SHOWN = "Una [2J 2J [bold]Marl"


def controls(text):
    return {character for character in text if unicodedata.category(character) == "Cc"} - {"\n"}


def test_a_row(capsys):
    row = invented_row(1)
    fields = [Field(TEXT, TEXT, [TEXT, TEXT]), *row.fields[1:]]
    display.print_row(replace(row, title=TEXT, infobox=TEXT, sentence=TEXT, fields=fields, flags=[TEXT]))
    out = capsys.readouterr().out
    assert (controls(out), out.startswith(SHOWN)) == (set(), True)


def test_each_word_is_shown_with_its_field(capsys):
    row = invented_row(1)
    display.print_row(replace(row, plan=[*row.plan, Mention(1, 0, 8, "exact")]))
    credit = "[Mara Quill1 → article_title] (born [1920 → birth_date]) is a [poet → occupation, birth_date]."
    assert f"\ncredit: {credit}\n" in capsys.readouterr().out


def test_a_datasets_path_and_damage(tmp_path, capsys):
    dataset = write_dataset(tmp_path / TEXT, [])
    display.print_dataset(edit_manifest(dataset, damage=[Damage(url=TEXT, place=TEXT, problem=TEXT)]))
    out = capsys.readouterr().out
    assert (controls(out), out.count(SHOWN)) == (set(), 4)


def test_an_evaluations_types_and_path(capsys):
    groups = dict.fromkeys([TEXT, "poet"], Group(1, {"dld": 50}))
    display.print_evaluation(Evaluation({"dld": 50}, {"dld": (0, 100)}, None, 2, groups, "", Location(TEXT)))
    out = capsys.readouterr().out
    assert (controls(out), out.count(SHOWN)) == (set(), 2)


@pytest.mark.parametrize(
    ("prediction", "line"),
    [
        (Prediction([TEXT], f"{TEXT}\nhttps://a.example/?b", words=[Word(TEXT)]), f"{SHOWN} https://a.example/?b"),
        (Prediction([TEXT], plan=[PlanStep(0, 0, "name", TEXT)]), f"name: {SHOWN}"),
    ],
)
def test_a_prediction_is_one_line_and_its_json_loses_nothing(prediction, line):
    assert display.prediction_line(prediction) == line
    as_json = display.prediction_json(prediction)
    assert controls(as_json) == set()
    assert json.loads(as_json)["words" if prediction.words else "plan"][0]["text"] == TEXT


def test_a_registrys_names_and_reasons(cli, tmp_path):
    registry, run = Location.of(tmp_path / "out"), Location.of(tmp_path / "run")
    for name in (WEIGHTS, VOCABULARY, MARKER):
        (run / name).write_text('{"format_version": 1, "settings": {}}')
    names = dict.fromkeys(["request", "token", "boxscribe", "model", "preset", "init_from"], "")
    lineage = Lineage(**names, settings={}, weights_sha256=(run / WEIGHTS).sha256(), datasets={}, scores={})
    store = VersionStore.of(registry, "models", TEXT)
    for _ in range(2):
        add_version(store, run, lineage)
    store.record(lambda _: Event(action="promoted", version=1, reason=TEXT))

    table, as_json = cli("models", "list", registry).out, cli("models", "list", registry, "--json").out
    paths = cli("models", "promote", registry, TEXT, 2).out + cli("models", "rollback", registry).out
    assert controls(table + as_json + paths) == set()
    assert (table.count(SHOWN), paths.count(SHOWN), json.loads(as_json)[0]["reason"]) == (3, 2, TEXT)


@pytest.mark.parametrize(
    ("name", "share", "heading", "last"),
    [
        ("tooling_changed", 0.44, "4 differences", "Changed: a, b, c, d"),
        ("drift_in_fields", 0.0000066, "a shift of 0.00066%", "Largest: a, b, c"),
        ("rows_added", 0.000004, "4 (0.00040%)", "Examples: a, b, c"),
        ("rows_added", 0.25, "4 (25.00%)", "Examples: a, b, c"),
    ],
)
def test_a_finding_is_shown_with_the_figures_that_mean_something_for_it(capsys, name, share, heading, last):
    finding = Finding(name=name, severity="warning", count=4, share=share, examples=list("abcd"), meaning="", remedy="")
    verdict = Verdict(passed=True, findings=[finding], rows=9, manifest_sha256="", thresholds={}, checks_version=1)
    display.print_verdict(verdict)
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[3].strip()) == (f"warning {name}: {heading}", last)

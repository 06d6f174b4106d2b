"""The two promises: programs written against a release keep working, and the files that it stored still open."""

import json
import tarfile
from pathlib import Path

import pytest

import boxscribe
from tests.compatibility import interface, stored
from tests.real import SHARED


@pytest.fixture(params=sorted(folder.name for folder in stored.RELEASES.iterdir()))
def release(request, tmp_path, monkeypatch):
    """A release's record. Its stored files are in the working directory."""
    stored.unpack(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return stored.RELEASES / request.param


def results(release, kind):
    return json.loads((release / "results.json").read_text(encoding="utf-8"))[kind]


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_names_arguments_flags_and_json_keys_are_all_there(release):
    keys = (key for command in interface.JSON_COMMANDS for key in interface.json_keys(command))
    offered = {*interface.python_interface(), *interface.command_line(), *keys}
    assert set((release / "interface.txt").read_text(encoding="utf-8").splitlines()) - offered == set()


def test_exit_codes():
    errors = (boxscribe.CheckFailedError, boxscribe.InputError, boxscribe.InfrastructureError)
    assert [error.exit_code for error in errors] == [1, 2, 3]


@pytest.mark.parametrize("name", stored.DATASETS)
def test_a_dataset_opens_whole_and_is_kept_when_made_again(release, name):
    before = contents(name)
    assert stored.rows_digest(name) == results(release, "rows")[name]
    assert stored.DATASETS[name](name).verdict().passed
    assert contents(name) == before
    assert boxscribe.check(name).passed


@pytest.mark.parametrize("name", stored.RUNS)
def test_a_run_writes_the_same_and_is_kept_when_trained_again(release, name):
    run, before = f"runs/{name}", contents("runs")
    assert stored.outputs(run) == results(release, "outputs")[name]
    assert stored.RUNS[name](run).location == boxscribe.Run.open(run).location
    assert contents("runs") == before


@pytest.mark.parametrize("model", stored.MODELS)
def test_every_setting_can_still_be_set(release, model):
    settings = json.loads(Path(f"runs/{model}/run.json").read_text())["settings"]
    assert stored.RUNS[model](f"runs/{model}", settings=settings).manifest.settings == settings


def test_a_config_finds_its_registry_up_to_date(release):
    summary = boxscribe.run("config.toml")
    assert (summary.datasets["en"].outcome, summary.models["planner"].outcome) == ("unchanged", "unchanged")
    assert [(one.name, one.version, one.status) for one in boxscribe.list_models("registry")] == [
        ("planner", 1, "current")
    ]


def test_packs_load_and_extract(release):
    reports = {pack.stem: pack for pack in Path("packs").iterdir()}
    assert set(reports) >= {"de", "drafted", "en", "fr", "ja", "ru"}
    dump = Path("dump.xml")
    for name, pack in reports.items():
        lang = "en" if name == "drafted" else name
        page = "<page><title>Ada Quill</title><ns>0</ns><id>1</id><revision><text>Ada.</text></revision></page>"
        dump.write_text(f'<mediawiki xml:lang="{lang}">{page}</mediawiki>')
        assert boxscribe.check_pack(dump, pack=pack).funnel["articles"] == 1
    assert boxscribe.check_pack("dump.xml.bz2", pack="packs/en.toml").rows


@pytest.mark.parametrize("folder", sorted(SHARED.glob("released/*/")), ids=lambda folder: folder.name)
def test_the_trained_models_of_a_released_demo_write_the_same(folder, tmp_path):
    with tarfile.open(folder / "demo.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    for name in ("writer", "planner"):
        command = ["describe", str(tmp_path / "demo/models" / name), str(folder / "tables.jsonl"), "--lang", "en"]
        assert interface.CliRunner().invoke(interface.app, command).stdout == (folder / f"{name}.txt").read_text()
    assert boxscribe.status(tmp_path / "demo").passed
    assert {step.action for step in boxscribe.run(tmp_path / "demo/config.toml", dry_run=True).plan} == {"keep"}
    summary = boxscribe.run(tmp_path / "demo/config.toml")
    assert {part.outcome for part in (*summary.datasets.values(), *summary.models.values())} == {"unchanged"}

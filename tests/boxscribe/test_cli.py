import json
import re
import shutil
import subprocess
import sys

import pytest
from rich.console import Console

import boxscribe
from boxscribe.cli import display
from boxscribe.messages import LOGGER


def test_help_imports_no_engine():
    code = "import sys, boxscribe.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"apache_beam", "great_expectations", "pyarrow", "pydantic", "ray", "torch"} & set(modules)


def test_every_public_name_resolves():
    assert [getattr(boxscribe, name).__name__ for name in boxscribe.__all__] == boxscribe.__all__


def test_build_counts_the_pages_and_passes_options_to_beam(cli, dump, tmp_path):
    result = cli("build", dump, "--out", tmp_path, "--limit", 5, "--", "--runner", "FnApiRunner")
    assert (result.code, result.out.split(" from ")[0]) == (0, f"{tmp_path}: 5 rows")


def test_show_paints_a_field_and_its_mention_alike(cli, dataset, monkeypatch):
    row = next(dataset.rows("valid"))
    monkeypatch.setattr(display, "_console", lambda: Console(force_terminal=True, color_system="standard", width=300))
    for wanted in (row.title.upper(), row.id):
        painted = cli("show", dataset.location, wanted).out
        assert painted.count(f"\x1b[1;36m{row.fields[0].tokens[0]}\x1b[0m") == 2


def test_show_prints_a_sample(cli, dataset):
    shown = cli("show", dataset.location, "--sample", 3).out
    assert re.findall(r"\((enwiki:\d+),", shown) == [row.id for row in dataset.sample(3)]
    assert shown.count(" → article_title]") >= 3


def test_show_says_why_a_page_has_no_row(cli, dataset):
    reject = next(dataset.batches(dataset.manifest.reject_shards[0])).to_pylist()[0]
    result = cli("show", dataset.location, reject["title"])
    assert result.code == 2
    assert f"rejected as {reject['reason']}" in result.err


def test_a_failed_check_ends_with_1_and_stops_training(cli, dataset, tmp_path):
    copy = shutil.copytree(dataset.location.path, tmp_path / "copy")
    (copy / dataset.shards()[0].path).unlink()
    result = cli("check", copy, "--json")
    verdict = json.loads(result.out)
    assert (result.code, verdict["passed"], verdict["findings"][0]["name"]) == (1, False, "missing_shard")
    assert cli("train", copy, "--model", "gsc", "--out", tmp_path / "run").code == 1


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("build nowhere.xml.bz2 --out out", "nowhere.xml.bz2"),
        ("build notes.txt --out out", "Give a MediaWiki XML export"),
        ("show DATASET --sample 0", "1 or more"),
        ("show DATASET Ada --sample 2", "one or the other"),
        ("check .", "run `boxscribe build`"),
        ("check DATASET --threshold split_leak=0.1", "Did you mean 'split_leakage'?"),
        ("train DATASET --model bifocal --out out --set epoch=1", "Did you mean 'epochs'?"),
        ("train DATASET --model bifokal --out out", "Did you mean 'bifocal'?"),
        ("describe . notes.txt", "run `boxscribe train`"),
        ("run notes.txt", "isn't valid TOML"),
        ("status .", "is not a registry"),
        ("status . --max-age -1", "0 or more"),
        ("demo --out .", "Choose a new or empty folder"),
    ],
)
def test_bad_input_ends_with_2_and_a_remedy(cli, dataset, tmp_path, monkeypatch, command, remedy):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Buy tin.")
    result = cli(*(dataset.location if word == "DATASET" else word for word in command.split()))
    assert result.code == 2
    assert remedy in result.err
    assert "Traceback" not in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_log_has_timestamps_unless_it_goes_to_a_terminal(cli, capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    stamp = "" if is_terminal else r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ "
    assert re.match(f"{stamp}boxscribe: ", cli("check", "nowhere").err)

    monkeypatch.setattr(LOGGER, "propagate", False)
    LOGGER.warning("The API's log is as it was.")
    assert capsys.readouterr().err == "The API's log is as it was.\n"

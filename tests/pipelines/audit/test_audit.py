import json
import re
from dataclasses import replace
from pathlib import Path

import lxml.html
import pytest
from typer.testing import CliRunner

import boxscribe
from boxscribe.cli import app
from boxscribe.pipelines.audit import drift
from boxscribe.pipelines.audit.profile import Profile
from boxscribe.pipelines.audit.registry import AUDIT_CHECKS
from boxscribe.pipelines.audit.report import example_rows
from boxscribe.pipelines.checks.registry import ROUTINE_CHECKS
from boxscribe.schemas.rows import Field, Mention
from boxscribe.storage.location import Location
from tests.pipelines.audit.rows import PACK, dataset_of, person
from tests.pipelines.checks.test_rows import DAMAGED, UNUSUAL
from tests.schemas.datasets import write_dataset

MARKED_UP = person(1, spouse="[[Noor]]")


def browsed(report):
    return json.loads(lxml.html.parse(report).getroot().get_element_by_id("data").text)


def test_the_command_prints_the_stored_findings_and_exits_by_them(tmp_path):
    dataset = dataset_of(tmp_path / "data", [MARKED_UP])
    files = dataset.location.files()
    command = ["audit", dataset.location.url, "--out", str(tmp_path / "report.html"), "--json"]
    failed = CliRunner().invoke(app, command)
    printed = json.loads(failed.stdout)
    assert (failed.exit_code, printed["passed"], printed["format_version"]) == (1, False, 1)
    assert [(found["name"], found["examples"]) for found in printed["findings"]] == [
        ("markup_in_table", [MARKED_UP.id])
    ]
    assert boxscribe.Audit.read(Location.of(tmp_path / "report.json")).model_dump() == printed
    assert json.loads((tmp_path / "report.validation.json").read_text())["success"] is False
    assert "contradicted_date" in (tmp_path / "report.suite.json").read_text()
    assert CliRunner().invoke(app, [*command, "--threshold", "markup_in_table=0.5"]).exit_code == 0
    assert dataset.location.files() == files


def test_drift_fails_an_audit(tmp_path):
    older, newer = dataset_of(tmp_path / "older", size=9), dataset_of(tmp_path / "newer")
    audit = boxscribe.audit(newer, tmp_path / "report.html", against=older)
    assert (audit.passed, audit.against, audit.findings) == (False, older.source, drift.drift(older, newer))
    results = json.loads((tmp_path / "report.validation.json").read_text())["results"]
    assert [one["expectation_config"]["kwargs"]["column"] for one in results if not one["success"]] == ["rows_removed"]
    assert "Mara1008 Quill1008" in lxml.html.parse(tmp_path / "report.html").find(".//*[@id='changes']").text_content()


@pytest.mark.parametrize("name", ["report.html", "report.json", "report.suite.json"])
def test_a_file_that_is_no_report_is_replaced_only_when_asked(tmp_path, name):
    dataset = dataset_of(tmp_path / "data")
    (tmp_path / name).write_text("mine")
    with pytest.raises(boxscribe.InputError, match="--overwrite"):
        boxscribe.audit(dataset, tmp_path / "report.html")
    assert [file.read_text() for file in tmp_path.glob("report*")] == ["mine"]
    assert boxscribe.audit(dataset, tmp_path / "report.html", overwrite=True).passed
    assert (tmp_path / name).read_text() != "mine"


@pytest.mark.parametrize(
    ("out", "message"),
    [("report.json", "ends in .html"), ("folder.html", "is a folder"), ("data/data/report.html", "only shards")],
)
def test_a_report_needs_a_valid_name(tmp_path, out, message):
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(boxscribe.InputError, match=message):
        boxscribe.audit(dataset_of(tmp_path / "data"), tmp_path / out, overwrite=True)


def test_the_sample_is_bounded_and_holds_examples_with_their_twins_and_defective_fields(tmp_path, monkeypatch):
    monkeypatch.setattr(example_rows, "EVEN_ROWS", 2)
    fields = [*MARKED_UP.fields[:3], *[Field("note", "a", ["a"])] * 500, MARKED_UP.fields[3]]
    dataset = dataset_of(
        tmp_path / "data", [replace(MARKED_UP, fields=fields)], [replace(person(1007), id="x")], size=50
    )
    boxscribe.audit(dataset, tmp_path / "report.html")
    rows = {row["id"]: row for row in browsed(tmp_path / "report.html")}
    assert len(rows) == 5
    assert rows["x"]["twin"] == rows["Mara1007 Quill1007"]["number"]
    shown = rows[MARKED_UP.id]["fields"]
    assert (len(shown), shown[-1]["findings"]) == (example_rows.MAX_FIELDS, ["markup_in_table"])


def test_a_plan_without_positions_is_shown_along_its_sentence(tmp_path):
    given = replace(person(1), plan=[Mention(field, 0, None, "given") for field in (0, 2, 1)])
    boxscribe.audit(write_dataset(tmp_path / "data", [("test", [given])], PACK.text), tmp_path / "report.html")
    assert browsed(tmp_path / "report.html")[0]["links"] == [[0, 0, 0], [2, 0, 4], [1, 0, 6]]


def test_broken_rows_and_shards_are_reported(tmp_path):
    nulls = replace(person(1), id=None, sentence=None, sentence_tokens=[None], coverage=None, infobox=None)
    rows = [*(row for _, row in DAMAGED), *UNUSUAL.values(), nulls]
    dataset = write_dataset(tmp_path / "data", [("valid", [person(2)]), ("train", rows)], PACK.text)
    (dataset.location / dataset.shards()[0].path).write_text("cut")
    audit = boxscribe.audit(dataset, tmp_path / "report.html")
    assert {"unreadable_shard", "dangling_plan", "missing_value"} <= {finding.name for finding in audit.findings}
    assert len(browsed(tmp_path / "report.html")) == len(rows)


def test_a_dataset_with_no_rows_and_no_pack_is_reported(tmp_path):
    empty = write_dataset(tmp_path / "data", [])
    audit = boxscribe.audit(empty, tmp_path / "report.html", against=empty)
    assert (audit.passed, browsed(tmp_path / "report.html")) == (False, [])


def test_the_profile_says_how_often_and_where_a_field_is_mentioned(tmp_path):
    given = replace(person(1), plan=[Mention(2, 0, None, "given"), Mention(0, 0, None, "given")])
    profile = Profile.of(dataset_of(tmp_path, [given, person(2, occupation="critic")]))
    assert (profile.fields["occupation"], profile.mentions["occupation"]) == (7, 6)
    assert profile.positions["occupation"].tolist() == [1, 0, 0, 0, 0, 5, 0, 0, 0, 0]
    assert (profile.words["poet"], profile.copied_words["poet"]) == (7, 5)


def test_the_manual_lists_every_deeper_check_with_its_threshold():
    manual = (Path(__file__).parents[3] / "docs/audit.md").read_text(encoding="utf-8")
    listed = {name: float(share) for name, share in re.findall(r"^\| `(\w+)` \| ([\d.]+) \| [A-Za-z]", manual, re.M)}
    checks = (AUDIT_CHECKS | drift.DRIFT_CHECKS).values()
    assert listed == {check.name: check.threshold for check in checks if check.name not in ROUTINE_CHECKS}

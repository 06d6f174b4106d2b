import datetime
import json
import subprocess
import sys

import pytest

import boxscribe
from boxscribe.storage.location import Location
from boxscribe.workflow.summary import now
from tests.boxscribe.workflow.team import QUICK, snapshot
from tests.compatibility import stored
from tests.schemas.datasets import flip_bit

REFUSED = QUICK.replace("minimum.dld = 0", "minimum.dld = 101")


@pytest.fixture
def team(team):
    team.publish(1, people=100)
    return team


def test_it_says_what_is_current_and_from_which_dump_and_writes_nothing(team):
    team.run()
    before = snapshot(team.folder)
    result = team.cli("status", team.out, "--max-age", 1)
    lines = result.out.splitlines()
    assert (result.code, lines[-1], lines[-2].startswith("Last run: passed, ended")) == (0, "No problems.", True)
    assert lines[2].split()[:3] == ["model", "planner", "1"]
    assert lines[2].endswith("en/1 (dump of 2026-01-01)")
    assert snapshot(team.folder) == before


def test_a_model_that_the_gate_has_kept_grows_stale(team):
    team.run()
    event = team.path("models/planner/history/000001.json")
    event.write_text(json.dumps(json.loads(event.read_text()) | {"at": str(now() - datetime.timedelta(days=50))}))
    assert [team.cli("status", team.out, *flags).code for flags in ([], ["--max-age", 51], ["--max-age", 45])] == [
        0,
        0,
        1,
    ]
    found = json.loads(team.cli("status", team.out, "--max-age", 45, "--json").out)
    assert found["problems"] == ["model planner is stale: version 1 is older than 45 days"]
    assert (found["passed"], round(found["models"]["planner"]["age_days"])) == (False, 50)


def test_a_refusal_is_a_failed_run_with_its_reason(team):
    team.run(model=REFUSED)
    assert boxscribe.status(team.out).problems == ["the last run failed", "model planner has no current version"]
    team.run()
    team.publish(2, people=101)
    team.run(model=REFUSED)
    result = team.cli("status", team.out)
    assert result.code == 1
    for text in ("1 (newest: 2)", "failed with exit 1", "[models.planner] version 2 refused: dld on en is"):
        assert text in result.out


def test_damage_since_the_last_run_is_a_problem(team):
    team.run()
    flip_bit(team.path("models/planner/1/weights.safetensors"))
    team.path("datasets/en/1/data/split=test/part-00000.parquet").unlink()
    team.path("summary.json").write_text("{")
    problems = [problem.partition(":")[0] for problem in boxscribe.status(team.out).problems]
    assert problems == ["the last run left no outcome", "dataset en is damaged", "model planner is damaged"]


def test_a_stored_message_reaches_the_terminal_as_text(team):
    team.run()
    failure = {"section": None, "message": "\x1b[2Jgone", "exit_code": 3}
    team.path("summary.json").write_text(json.dumps({"failures": [failure]}))
    assert [text in team.cli("status", team.out).out for text in ("gone", "\x1b")] == [True, False]


def test_it_reads_a_bucket(team, s3):
    team.out = s3
    team.run()
    assert boxscribe.status(s3, max_age=1).passed
    lease = Location.of(f"{s3}/lock/000001.json")
    lease.write_text(json.dumps(json.loads(lease.read_bytes()) | {"released": False}))
    assert boxscribe.status(s3).last_run.state == "running"


def test_it_reads_a_registry_of_the_first_release_without_torch(tmp_path):
    stored.unpack("97c7055", tmp_path)
    code = "import sys, boxscribe; sys.modules['torch'] = None; print(boxscribe.status('registry').model_dump_json())"
    found = json.loads(
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True).stdout
    )
    assert (found["last_run"]["state"], found["last_run"]["started"]) == ("passed", None)
    assert found["problems"] == []
    assert found["last_run"]["ended"]
    assert found["models"]["planner"]["dumps"][0]["files"] == ["/example/dump.xml.bz2"]

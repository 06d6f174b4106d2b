"""`run --dry-run` foresees what `run` then does, and the preflight needs a cluster only for work."""

import socket

import pytest

import boxscribe
from boxscribe.demo.dump import write_dump
from boxscribe.storage.location import Location
from tests.boxscribe.workflow.team import QUICK, snapshot
from tests.schemas.datasets import flip_bit


def plan(team, *flags, **config):
    """The actions of a dry run, which must have changed nothing. Their reasons are in `team.log`."""
    team.configure(**config)
    before = snapshot(team.folder) | {team.config: None}
    assert team.run("--dry-run", *flags, **config) == (0, None, None)
    assert snapshot(team.folder) | {team.config: None} == before
    return [step["action"] for step in team.summary["plan"]]


@pytest.fixture
def team(team):
    team.publish(1, people=100)
    return team


def test_month_after_month(team):
    assert plan(team) == ["fetch", "build", "train"]
    assert "[datasets.en] would fetch enwiki of 2026-01-01 (1 file" in team.log
    team.run()
    assert plan(team) == ["keep", "keep"]

    assert plan(team, model=QUICK.replace("epochs = 3", "epochs = 4")) == ["keep", "train"]
    assert "would train version 2, as epochs has changed from 3 to 4 since version 1" in team.log

    team.publish(2, people=80)
    assert plan(team) == ["fetch", "build", "train"]
    assert "would build version 2, from that dump" in team.log
    assert team.run() == (1, "drifted", "skipped")
    assert plan(team) == ["stop", "stop"]
    assert plan(team, "--accept-drift") == ["check", "train"]
    assert "as dataset en has changed since version 1" in team.log

    refused = QUICK.replace("minimum.dld = 0", "minimum.dld = 101")
    team.run("--accept-drift", model=refused)
    assert plan(team, model=refused) == ["keep", "gate"]


def test_it_foresees_repairs(team):
    team.run()
    flip_bit(team.path("datasets/en/1/data/split=train/part-00000.parquet"))
    assert plan(team) == ["build", "keep"]
    flip_bit(team.path("models/planner/1/weights.safetensors"))
    assert plan(team) == ["build", "train"]
    assert "would train version 2, as version 1 is damaged" in team.log


def test_a_model_follows_its_parent(team):
    child = '\n[models.child]\ninit_from = "planner"\ndatasets = "en"\ngate.minimum = {}'
    team.run()
    assert plan(team, model=QUICK + child) == ["keep", "keep", "train"]
    assert plan(team, model=QUICK.replace("= 16", "= 17") + child) == ["keep", "train", "train"]
    assert "if a new version of model planner is promoted" in team.log


def test_a_wiki_that_isnt_there_is_a_failure(team):
    assert team.run("--dry-run", top=f'[datasets.fr]\ndumps = "frwiki"\nmirror = "{team.server.url}"')[0] == 2
    assert [failure["section"] for failure in team.summary["failures"]] == ["datasets.fr"]
    assert not team.path("").exists()


@pytest.mark.parametrize(
    ("people", "setting", "action", "reason"),
    [
        (60, "", "keep", "unchanged"),
        (61, "", "build", "the dump has changed since version 1"),
        (60, "limit = 30", "build", "limit has changed since version 1"),
        (60, "thresholds.hole_in_sentence = 0.5", "check", "no verdict"),
    ],
)
def test_why_a_local_dump_would_be_built(tmp_path, people, setting, action, reason):
    config, dump = tmp_path / "config.toml", Location.of(tmp_path / "dump.bz2")
    config.write_text('out = "out"\n[datasets.en]\ndumps = "dump.bz2"\n')
    write_dump(dump, "en", 60)
    boxscribe.run(config)
    write_dump(dump, "en", people)
    config.write_text(config.read_text() + setting)
    (step,) = boxscribe.run(config, dry_run=True).plan
    assert (step.action, reason in step.reason) == (action, True)
    assert boxscribe.run(config).datasets["en"].version == 1 + (action == "build")


@pytest.mark.parametrize(("token", "code"), [(None, 2), ("a" * 64, 3)])
def test_a_cluster_is_needed_before_the_build_and_only_for_work(team, monkeypatch, token, code):
    monkeypatch.setattr("boxscribe.training.ray_train.cluster._is_connected", lambda: False)
    monkeypatch.setenv("HOME", str(team.folder / "home"))
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", token) if token else monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    with socket.socket() as head:
        head.bind(("127.0.0.1", 0))
        if token is None:  # The token is looked for once the head is known to listen.
            head.listen()
        remote = f'{QUICK}\naddress = "127.0.0.1:{head.getsockname()[1]}"'
        assert plan(team, model=remote) == ["fetch", "build", "train"]
        assert team.run(model=remote) == (code, None, None)
        assert not team.path("").exists()

        team.run()
        assert team.run(model=remote) == (0, "unchanged", "unchanged")
        assert "the next training will fail" in team.log

        team.publish(2, people=101)
        assert team.run(model=remote) == (code, None, None)
        assert (team.kept("dumps/enwiki"), boxscribe.status(team.out).last_run.exit_code) == (["2026-01-01"], code)

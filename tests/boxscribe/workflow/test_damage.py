"""`boxscribe run` on a registry with damaged files: it repairs or refuses."""

import json
import shutil

import pytest

import boxscribe
from boxscribe.errors import AccessError
from tests.boxscribe.workflow.team import GOOD, QUICK, WORSE
from tests.schemas.datasets import flip_bit

WARM = f'init_from = "current"\n{QUICK}'
DAMAGE = {
    "flipped weights": lambda version: flip_bit(version / "weights.safetensors"),
    "deleted weights": lambda version: (version / "weights.safetensors").unlink(),
    "flipped vocabulary": lambda version: flip_bit(version / "vocabulary.json"),
    "cut manifest": lambda version: (version / "run.json").write_text("{"),
    "changed setting": lambda version: (version / "run.json").write_text(
        (version / "run.json").read_text().replace('"max_output_tokens": 50', '"max_output_tokens": 10')
    ),
    "cut lineage": lambda version: (version / "lineage.json").write_text("{"),
    "deleted folder": shutil.rmtree,
}


def damage(team, version, name="planner"):
    flip_bit(team.path(f"models/{name}/{version}/weights.safetensors"))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def shard(team, version):
    return team.path(f"datasets/en/{version}/data/split=train/part-00000.parquet")


@pytest.fixture
def team(team):
    team.publish(1, people=100)
    return team


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_current_model_is_trained_again_as_a_new_version(team, kind):
    team.run()
    DAMAGE[kind](team.path("models/planner/1"))
    before = contents(team.path("models/planner/1"))
    assert team.run(top="keep = 3") == (0, "unchanged", "promoted")
    planner = team.summary["models"]["planner"]
    assert "training a new version, as version 1 is damaged" in team.log
    assert "version 1 is damaged, and nothing was left to compare with" in planner["reason"]
    assert (team.served(), planner["baseline"], len(planner["damage"])) == ("2", {}, 1)
    assert contents(team.path("models/planner/1")) == before
    assert team.run() == (0, "unchanged", "unchanged")
    assert team.statuses()[-1] == "current"


def test_the_version_before_a_damaged_one_stands_in_as_parent_and_baseline(team):
    team.run(model=WARM)
    team.publish(2, people=101)
    team.run(model=WARM)
    damage(team, 2)
    team.publish(3, people=102)
    assert team.run(model=WARM) == (0, "accepted", "promoted")
    assert "the current version, 2, is damaged, so the new one starts from version 1" in team.log
    assert "version 1 stood in for it" in team.summary["models"]["planner"]["reason"]
    assert boxscribe.list_models(team.out)[-1].lineage.init_from == str(team.path("models/planner/1"))


def test_a_run_fails_for_as_long_as_a_damaged_model_is_served(team):
    team.run(model=GOOD)
    team.run(model=WORSE)
    boxscribe.promote(team.out, "planner", 2)
    damage(team, 2)
    assert team.run(model=WORSE) == team.run(model=WORSE) == (2, "unchanged", "refused")
    assert "Version 2 is current, and is damaged" in team.summary["failures"][0]["message"]
    assert team.statuses() == ["superseded", "current", "refused"]
    boxscribe.rollback(team.out)
    assert team.run(model=WORSE) == (0, "unchanged", "unchanged")


def test_damage_doesnt_undo_a_rollback(team):
    team.run()
    team.publish(2, people=101)
    team.run()
    boxscribe.rollback(team.out)
    damage(team, 2)
    assert (team.run(), team.served()) == ((0, "unchanged", "unchanged"), "1")
    assert "version 2 is damaged" in team.log
    damage(team, 1)
    assert (team.run(), team.statuses()) == ((2, "unchanged", "unchanged"), ["current", "rolled back"])


def test_a_damaged_candidate_is_never_promoted(team):
    team.run(model=QUICK.replace("minimum.dld = 0", "minimum.dld = 101"))
    damage(team, 1)
    assert (team.run(), team.statuses()) == ((0, "unchanged", "promoted"), ["refused", "current"])


def test_a_training_that_was_damaged_before_it_became_a_version_is_done_again(team, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("boxscribe.workflow.model_stage.add_version", lambda *_: 1 / 0)
        team.run()
    flip_bit(*team.path("work").rglob("weights.safetensors"))
    assert team.run() == (0, "unchanged", "promoted")
    assert "is done again" in team.log


def test_a_store_that_refuses_is_not_taken_for_damage(team, monkeypatch):
    def refuse(_):
        raise AccessError("The bucket refuses these credentials.")

    team.run()
    monkeypatch.setattr(boxscribe.Run, "verify", refuse)
    assert (team.run(), team.statuses()) == ((2, "unchanged", None), ["current"])


def test_a_damaged_model_that_left_the_config_still_fails_the_run(team):
    team.run()
    damage(team, 1)
    team.config.write_text(team.config.read_text().partition("[models")[0])
    assert [(one.section, one.exit_code) for one in boxscribe.run(team.config).failures] == [("models.planner", 2)]


def test_nothing_is_fine_tuned_from_a_damaged_parent(team):
    team.run()
    damage(team, 1)
    assert team.run(model=f'init_from = "out/models/planner/1"\n{QUICK}') == (2, None, None)
    assert "choose another `init_from`" in team.log

    child = '\n[models.child]\ninit_from = "planner"\ndatasets = "en"'
    assert team.run(model=QUICK.replace("minimum.dld = 0", "minimum.dld = 101") + child)[0] == 2
    assert team.summary["models"]["child"]["reason"] == "the current version of model planner is damaged"


@pytest.mark.parametrize("file", ["data/split=train/part-00000.parquet", "manifest.json"])
def test_a_damaged_dataset_is_built_again_and_nothing_is_retrained(team, file):
    team.run()
    file = team.path(f"datasets/en/1/{file}")
    before = file.read_bytes()
    file.write_text("{") if file.suffix == ".json" else flip_bit(file)
    assert team.run() == (0, "unchanged", "unchanged")
    assert file.read_bytes() == before


def test_drift_isnt_measured_against_a_damaged_dataset(team):
    team.run()
    flip_bit(shard(team, 1))
    team.publish(2, people=101)
    assert team.run() == (2, None, "skipped")
    assert "can't be compared with the current version, 1" in team.log
    assert team.run("--accept-drift") == (0, "accepted", "promoted")
    assert "not compared with version 1, which is damaged" in team.log


@pytest.mark.parametrize("content", ["", '{"format_version": 1, "version": 3}'])
def test_a_wrong_pointer_is_reported_and_repaired(team, content):
    team.run()
    team.path("models/planner/current").write_text(content)
    assert "doesn't name version 1" in boxscribe.status(team.path("")).problems[0]
    assert team.run() == (0, "unchanged", "unchanged")
    assert boxscribe.status(team.path("")).passed


def test_a_damaged_lock_expires(team):
    team.run()
    [lease] = team.path("lock").iterdir()
    lease.write_text("")
    assert team.run(top="lock_seconds = 1") == (0, "unchanged", "unchanged")


def test_the_lineage_guards_the_weights_of_a_run_without_checksums(team):
    team.run()
    manifest = team.path("models/planner/1/run.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"checksums": {}}))
    damage(team, 1)
    with pytest.raises(boxscribe.InputError, match="is damaged"):
        boxscribe.describe(team.path("models/planner"), {"name": "Ada Quill"})

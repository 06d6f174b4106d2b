"""`boxscribe run`, month after month, with dumps from a server on loopback."""

import json
from dataclasses import replace

import pytest

import boxscribe
from boxscribe.labels.labeller import Labeller
from boxscribe.pipelines.build import spec
from boxscribe.schemas.lock import locked
from boxscribe.storage.location import Location
from tests.boxscribe.workflow.team import GOOD, QUICK, WORSE
from tests.pipelines.dumps.writing import biography, dump_xml


def break_a_template(xml):
    return xml.replace(b"{{snd}}", b"{{dash of the month}}")


def test_three_months_on_object_storage(team, s3):
    team.out = s3
    warm = 'init_from = "current"\nset = { epochs = 2 }\ngate.tolerance.dld = 5\ngate.minimum = {}'
    team.publish(1, people=100)
    assert team.run(model=warm) == (0, "accepted", "promoted")
    assert team.run(model=warm) == (0, "unchanged", "unchanged")

    team.publish(2, people=105, edit=break_a_template)
    assert team.run(model=warm) == (1, "drifted", "skipped")
    assert "drift_in_rejects" in team.log
    assert "--out drift.html --threshold=drift_in_vocabulary=0.5`" in team.log
    assert team.served() == "1"

    team.publish(3, people=110)
    assert team.run(model=warm) == (0, "accepted", "promoted")
    baseline = team.summary["models"]["planner"]["baseline"]["en"]
    assert json.loads((Location.of(s3) / "summary.json").read_bytes()) == team.summary
    lineage = boxscribe.list_models(s3)[-1].lineage
    assert (team.served(), lineage.init_from) == ("2", f"{s3}/models/planner/1")
    assert (lineage.datasets["en"].version, lineage.settings["epochs"]) == (3, 2)
    assert lineage.datasets["en"].dumps[0].sha256 == Location.of(lineage.datasets["en"].dumps[0].url).sha256()

    assert team.cli("models", "rollback", s3).out == f"{s3}/models/planner/1\n"
    assert team.run(model=warm) == (0, "unchanged", "unchanged")
    assert (team.served(), team.statuses()) == ("1", ["current", "rolled back"])
    assert "no earlier version" in team.cli("models", "rollback", s3).err
    evaluated = json.loads(
        team.cli("evaluate", f"{s3}/models/planner", f"{s3}/datasets/en", "--json", "--split", "valid").out
    )
    assert evaluated["predictions"].startswith(f"{s3}/models/planner/1/")
    assert evaluated["dld"] == baseline["dld"]

    months = [boxscribe.Dataset.open(f"{s3}/datasets/en/{version}") for version in (1, 2, 3)]
    trained, tested = ({row.id for month in months for row in month.rows(split)} for split in ("train", "test"))
    assert tested
    assert not trained & tested


def test_a_dump_that_fails_the_checks_isnt_let_through_as_drift(team):
    team.publish(1, people=60)
    team.run()
    twins = [replace(biography(1), page_id=number) for number in range(1, 40)]
    team.publish(2, people=0, edit=lambda _: dump_xml(twins))
    code, dataset, model = team.run("--accept-drift")
    assert (code, dataset, model, team.served()) == (1, "failed checks", "skipped", "1")


def test_drift_is_accepted_once(team):
    team.publish(1, people=100)
    team.run()
    team.publish(2, people=80)
    assert team.run() == team.run() == (1, "drifted", "skipped")
    assert team.run("--accept-drift") == (0, "accepted", "promoted")
    assert team.run() == (0, "unchanged", "unchanged")
    team.publish(3, people=60)
    assert team.run() == (1, "drifted", "skipped")


def test_a_worse_model_is_refused_until_a_person_promotes_it(team):
    team.publish(1, people=60)
    team.run(model=GOOD)
    assert team.run(model=WORSE) == team.run(model=WORSE) == (1, "unchanged", "refused")
    assert "against the current model's" in team.cli("models", "list", team.out).out
    assert (team.served(), team.statuses()) == ("1", ["current", "refused"])

    assert "Choose from: 1, 2" in team.cli("models", "promote", team.out, "planner", 3).err
    assert "Did you mean 'planner'" in team.cli("models", "promote", team.out, "planer", 2).err
    assert team.cli("models", "promote", team.out, "planner", 2).code == 0
    assert team.run(model=WORSE) == (0, "unchanged", "unchanged")

    (Location.of(team.out) / "models/planner/1/weights.safetensors").write_bytes(b"damaged")
    assert "has changed" in team.cli("models", "rollback", team.out).err
    assert team.statuses() == ["superseded", "current"]


def test_a_new_labeller_neither_stops_the_job_nor_lets_a_worse_planner_through(team, monkeypatch):
    def without_the_name(self, *given, label=Labeller.label, **options):
        row = label(self, *given, **options)
        selection = [[False] * len(row.selection[0]), *row.selection[1:]]
        return replace(row, plan=[step for step in row.plan if step.field], selection=selection)

    team.publish(1, people=60)
    team.run(model=GOOD)
    was = team.summary["datasets"]["en"]["label_version"]
    monkeypatch.setitem(spec.VERSIONS, "labeller", was + 1)
    monkeypatch.setattr(Labeller, "label", without_the_name)
    team.publish(2, people=61)
    assert team.run(model=WORSE) == (1, "accepted", "refused")
    assert "drift_in_mentions" in team.summary["datasets"]["en"]["not_compared"]
    assert "mean over the old and the new labels" in team.summary["models"]["planner"]["reason"]

    assert team.run(model=f"{GOOD}\ngate.tolerance.dld = 10") == (0, "unchanged", "promoted")
    planner = team.summary["models"]["planner"]
    older = planner["older_labels"]["en"]
    assert (older["label_version"], "old and the new labels" in planner["reason"]) == (was, True)
    assert older["baseline"]["dld"] == boxscribe.list_models(team.out)[0].lineage.scores["en"]["dld"]
    for labels, ours, theirs in (
        ("new", planner["scores"]["en"], planner["baseline"]["en"]),
        ("old", older["scores"], older["baseline"]),
    ):
        assert f"on en, {labels} labels: precision {ours['precision']:.2f} vs {theirs['precision']:.2f}" in team.log
    assert f"en/1 (labels {was})" in team.cli("models", "list", team.out).out

    team.cli("models", "rollback", team.out)
    (Location.of(team.out) / "datasets/en/1").remove()
    assert team.run(model=QUICK.replace("gate.minimum.dld = 0", "")) == (1, "unchanged", "refused")
    assert "promote it by hand" in team.summary["models"]["planner"]["reason"]


def test_retention_keeps_what_the_served_models_need(team):
    for month in (1, 2, 3):
        team.publish(month, people=100 + month)
        team.run()
    team.cli("models", "rollback", team.out)
    refused = QUICK.replace("minimum.dld = 0", "minimum.dld = 101")
    for month in (4, 5):
        team.publish(month, people=100 + month)
        assert team.run(model=refused, top="keep = 1") == (1, "accepted", "refused")

    assert team.statuses() == ["superseded", "current", "deleted", "deleted", "refused"]
    assert team.kept("models/planner") == ["1", "2", "5"]
    assert team.kept("datasets/en") == ["1", "2", "4", "5"]  # 4 is the one before the current.
    assert team.kept("dumps/enwiki") == [f"2026-0{month}-01" for month in (1, 2, 4, 5)]
    assert "was deleted" in team.cli("models", "promote", team.out, "planner", 3).err
    assert boxscribe.evaluate(boxscribe.rollback(team.out).path, f"{team.out}/datasets/en/1").rows


def test_retention_keeps_a_version_that_the_config_starts_from(team):
    team.publish(1, people=60)
    team.run()
    for seed in (1, 2, 3):
        pinned = 'init_from = "out/models/planner/1"\n' + QUICK.replace("epochs", f"seed = {seed}, epochs")
        assert team.run(model=pinned, top="keep = 1") == (0, "unchanged", "promoted")
    assert team.kept("models/planner") == ["1", "3", "4"]


@pytest.mark.parametrize("step", ["model_stage.add_version", "promotion.Promotion._incompatibilities"])
def test_a_run_that_crashed_is_finished_by_the_next(team, monkeypatch, step):
    team.publish(1, people=100)
    team.run()
    team.publish(2, people=101)
    with monkeypatch.context() as patch:
        patch.setattr(f"boxscribe.workflow.{step}", lambda *_: 1 / 0)
        assert team.run() == (3, "accepted", None)
    assert (team.summary["failures"][0]["section"], team.served()) == ("models.planner", "1")
    assert team.run() == (0, "unchanged", "promoted")
    assert "Training" not in team.log
    assert team.statuses() == ["superseded", "current"]


def test_a_run_that_overlaps_another_changes_nothing(team):
    team.publish(1, people=60)
    with locked(Location.of(team.out) / "lock", 10):
        assert team.run() == (3, None, None)
    assert "Another run holds" in team.summary["failures"][0]["message"]
    assert Location.of(team.out).files() == ["lock/000001.json"]


def test_one_languages_failure_doesnt_stop_another(team):
    team.publish(1, people=60)
    missing = f'[datasets.fr]\ndumps = "frwiki"\nmirror = "{team.server.url}"'
    assert team.run(top=missing) == (2, "accepted", "promoted")
    assert [failure["section"] for failure in team.summary["failures"]] == ["datasets.fr"]


def test_an_unexpected_failure_shows_no_credential(team, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("no answer from https://una:sesame@store.example/dump")

    team.publish(1, people=1)
    monkeypatch.setattr("boxscribe.workflow.dataset_stage.build", fail)
    assert team.run() == (3, None, "skipped")
    shown = team.log + (Location.of(team.out) / "summary.json").read_bytes().decode()
    assert "store.example" in shown
    assert "sesame" not in shown

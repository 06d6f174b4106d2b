"""The gate's defaults in `boxscribe run`, with real models."""

import json
import shutil

import pytest

import boxscribe
from boxscribe.registry.store import VersionStore
from boxscribe.storage.location import Location
from boxscribe.training.inference.tasks import map_here
from tests.boxscribe.workflow.team import GOOD, QUICK, WORSE


def planner(team):
    return team.summary["models"]["planner"]


def test_a_first_model_that_has_learned_next_to_nothing_is_refused(team):
    team.publish(1, people=60)
    assert team.run(model=WORSE.replace("gate.minimum = {}", "")) == (1, "accepted", "refused")
    assert "under the minimum of 22" in planner(team)["reason"]
    assert not team.path("models/planner/current").exists()
    assert team.run(model=WORSE) == (0, "unchanged", "promoted")


@pytest.mark.parametrize(("setting", "split"), [("", "valid"), ('split = "test"', "test")])
def test_both_models_are_scored_on_one_sample_of_the_split(team, setting, split):
    team.publish(1, people=200)
    team.run(model=f"set = {{ epochs = 2 }}\n{setting}\ngate.max_rows = 12")
    assert team.run(model=f"{WORSE}\n{setting}\ngate.max_rows = 12") == (1, "unchanged", "refused")
    assert (planner(team)["split"], "significantly worse" in planner(team)["reason"]) == (split, True)

    sample = sorted(row.id for row in boxscribe.Dataset.open(team.path("datasets/en")).sample(12, split))
    files = list(team.path("models/planner").glob("*/evaluations/*/predictions.jsonl"))
    assert [sorted(json.loads(line)["id"] for line in file.read_text().splitlines()) for file in files] == [sample] * 2


def test_a_shortfall_is_handed_from_one_promotion_to_the_next(team):
    def model(epochs):
        return f"set = {{ epochs = {epochs} }}\ngate.max_rows = 3"

    team.publish(1, people=60)
    team.run(model=model(4))
    team.path("models/planner/1/gate.json").write_text('{"shortfall": {"en": {"dld": 200}}}')
    assert team.run(model=model(12)) == (0, "unchanged", "promoted")
    gain = planner(team)["scores"]["en"]["dld"] - planner(team)["baseline"]["en"]["dld"]
    stored = json.loads(team.path("models/planner/2/gate.json").read_text())
    assert stored["shortfall"]["en"]["dld"] == pytest.approx(200 - gain)


def test_a_refusal_by_an_earlier_release_stands_until_the_gate_is_loosened(team):
    """The earlier default refused any loss on the test split. Its versions have no gate.json."""
    unlucky = "set = { epochs = 1, learning_rate = 2e-4 }"
    team.publish(1, people=60)
    team.run(model=GOOD)
    team.run(model=f'{unlucky}\nsplit = "test"\ngate = {{ tolerance.dld = 0, minimum = {{}} }}')
    team.path("models/planner/2/gate.json").unlink()
    store = VersionStore.of(Location.of(team.out), "models", "planner")
    before = store.history()

    assert team.run(model=unlucky) == (1, "unchanged", "refused")
    assert (store.history(), planner(team)["split"]) == (before, "test")
    assert team.run(model=f"{unlucky}\ngate.tolerance.dld = 100") == (0, "unchanged", "promoted")


def test_the_gate_decodes_where_the_model_trains_and_a_decided_version_needs_no_workers(team, monkeypatch):
    given = []

    def on_workers(resources):
        return lambda task, items: given.append(resources.wait) or map_here(task, items)

    monkeypatch.setattr("boxscribe.workflow.model_stage.task_map_on", on_workers)
    team.publish(1, people=60)
    team.run(model=f"{QUICK}\nwait = 7")
    shutil.rmtree(team.path("models/planner/1/evaluations"))
    assert team.run() == (0, "unchanged", "unchanged")
    assert (given, "dld" in planner(team)["scores"]["en"]) == ([7], True)


def test_generators_are_tested_on_their_sentences(team):
    def run(epochs):
        config = team.configure(f"set = {{ epochs = {epochs} }}\ngate.minimum = {{}}")
        config.write_text(config.read_text().replace('"gsc"', '"bifocal"'))
        return boxscribe.run(config).models["planner"]

    team.publish(1, people=100)
    run(epochs=5)
    refused = run(epochs=1)
    assert refused.reason.startswith(f"bleu on en is {refused.scores['en']['bleu']:.2f}, against the current model's")
    assert "significantly worse" in refused.reason

"""What a release finished is kept by a later one, with new settings, retuned presets, other labels and other packs."""

import dataclasses
import shutil
from typing import Annotated

import pytest

import boxscribe
from boxscribe.languages import pack
from boxscribe.option_types import Option
from boxscribe.options import TrainOptions
from boxscribe.pipelines.build import spec
from boxscribe.pipelines.imports import importer
from boxscribe.training import presets
from boxscribe.training.models import MODELS
from boxscribe.training.train import run_training
from tests.compatibility import stored


@pytest.fixture(autouse=True)
def first_release(tmp_path, monkeypatch):
    stored.unpack("97c7055", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    def changed_copy(folder, old, new):
        copy = shutil.copytree(str(folder), tmp_path / "upgraded" / folder.name)
        for file in copy.glob("*.toml"):
            file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        return copy

    def apply():
        monkeypatch.setattr(presets, "FOLDER", changed_copy(presets.FOLDER, "batch_size = 16", "batch_size = 24"))
        monkeypatch.setattr(pack, "_SHIPPED", changed_copy(pack._SHIPPED, "\nlang = ", "\n# Improved.\nlang = "))
        for versions in (spec.VERSIONS, importer.VERSIONS):
            monkeypatch.setitem(versions, "labeller", versions["labeller"] + 1)
        for model in (MODELS["gsc"], MODELS["bifocal"]):
            grown = dataclasses.make_dataclass(
                "Config", [("novel", bool, False)], bases=(model.config_type,), frozen=True
            )
            monkeypatch.setattr(model, "config_type", grown)

    return apply


@pytest.mark.parametrize("name", stored.DATASETS)
def test_a_released_dataset_is_kept(upgrade, name):
    before = boxscribe.Dataset.open(name)
    upgrade()
    assert stored.DATASETS[name](name) == before


def test_a_kept_dataset_says_how_to_make_it_again(upgrade, caplog):
    upgrade()
    kept = stored.DATASETS["built"]("built")
    assert "--overwrite makes it again" in caplog.text
    assert "# Improved." not in kept.pack_text()
    assert "# Improved." in stored.DATASETS["built"]("built", overwrite=True).pack_text()


def test_a_dataset_of_other_options_is_still_refused(upgrade):
    boxscribe.build("dump.xml.bz2", "custom", pack="pack.toml")
    upgrade()
    for out, options in [
        ("built", {"entities": "all"}),
        ("built", {"pack": "pack.toml"}),
        ("limited", {"entities": "all", "limit": 9}),
        ("custom", {}),
    ]:
        with pytest.raises(boxscribe.InputError, match="other input or settings"):
            boxscribe.build("dump.xml.bz2", out, **options)
    with pytest.raises(boxscribe.InputError, match="other input or settings"):
        stored.DATASETS["imported"]("imported", lang="fr")


@pytest.mark.parametrize("name", ["gsc", "bifocal", "tuned"])
def test_a_released_run_is_kept(upgrade, name):
    upgrade()
    assert stored.RUNS[name](f"runs/{name}").settings.optimization.batch_size == 16


@pytest.mark.parametrize(
    "change", [{"settings": {}}, {"settings": stored.SETTINGS | {"batch_size": 24}}, {"preset": "cpu"}, {"max_rows": 9}]
)
def test_a_run_of_other_options_is_still_refused(upgrade, change):
    upgrade()
    with pytest.raises(boxscribe.InputError, match="other input or settings"):
        stored.RUNS["gsc"]("runs/gsc", **change)


def test_a_run_of_this_release_is_kept_and_resumes_with_the_preset_it_began_with(upgrade):
    options = TrainOptions("built", "new", model="gsc", preset="tiny", settings=stored.SETTINGS)
    first = run_training(options)
    upgrade()
    assert run_training(options).manifest == first.manifest
    (first.location / "run.json").remove()
    assert run_training(options).settings.optimization.batch_size == 16
    assert run_training(dataclasses.replace(options, overwrite=True)).settings.optimization.batch_size == 24


def test_a_later_option_of_train_counts_only_when_it_is_given():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class LaterOptions(TrainOptions):
        novel: Annotated[float | None, Option("X", "A later release's option.")] = None

    options = LaterOptions("built", "runs/gsc", model="gsc", preset="tiny", settings=stored.SETTINGS, workers=3)
    assert run_training(options).model_name == "gsc"
    with pytest.raises(boxscribe.InputError, match="other input or settings"):
        run_training(dataclasses.replace(options, novel=0.5))


def test_a_released_registry_is_up_to_date(upgrade):
    upgrade()
    summary = boxscribe.run("config.toml")
    assert (summary.datasets["en"].outcome, summary.models["planner"].outcome) == ("unchanged", "unchanged")


def test_a_released_dataset_keeps_its_labels(upgrade):
    upgrade()
    before = list(boxscribe.Dataset.open("built").rows())
    boxscribe.audit("built", "report.html")
    assert boxscribe.check("built").passed
    for dataset in boxscribe.Dataset.open("built"), boxscribe.filter_dataset("built", "copy", min_coverage=0):
        assert (dataset.label_version, list(dataset.rows())) == (2, before)


def test_only_models_that_use_labels_warn_of_other_ones(upgrade, caplog):
    def warns(call, *arguments, **options):
        caplog.clear()
        call(*arguments, **options)
        return " of the labels" in caplog.text

    def train(datasets, out, **options):
        options = TrainOptions(datasets, out, preset="tiny", settings=stored.SETTINGS, unchecked=True, **options)
        return run_training(options)

    upgrade()
    assert stored.DATASETS["built"]("newer").label_version > 2
    scored = [warns(boxscribe.evaluate, f"runs/{name}", "newer") for name in ("gsc", "realizer", "bifocal")]
    assert scored == [True, True, False]
    assert not warns(boxscribe.evaluate, "runs/gsc", "built")
    assert warns(train, ["built", "newer"], "mixed", model="gsc")
    assert not warns(train, ["built", "newer"], "writer", model="seq2seq")
    assert warns(train, "newer", "tuned", init_from="runs/gsc")
    assert not warns(boxscribe.evaluate, "tuned", "newer")
    assert warns(boxscribe.describe, "runs/realizer", stored.TABLE, planner="tuned")
    assert not warns(boxscribe.describe, "runs/realizer", stored.TABLE, planner="runs/gsc")

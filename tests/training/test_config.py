import dataclasses
import tomllib

import pytest

from boxscribe.errors import InputError
from boxscribe.training import presets
from boxscribe.training.config import parse_settings, resolve_settings
from boxscribe.training.models import MODELS


@pytest.mark.parametrize("preset", ["tiny", "cpu", "paper"])
@pytest.mark.parametrize("model", MODELS)
def test_presets_survive_being_stored_and_no_two_components_share_a_key(model, preset):
    settings = resolve_settings(model, preset, None)
    assert parse_settings(model, settings.flat(), "a run") == settings
    parts = [part for part in vars(settings).values() if dataclasses.is_dataclass(part)]
    assert len(settings.flat()) == sum(len(vars(part)) for part in parts)


@pytest.mark.parametrize("preset", ["tiny", "cpu", "paper"])
def test_every_key_of_a_preset_is_some_models_setting(preset):
    tables = tomllib.loads((presets.FOLDER / f"{preset}.toml").read_text())
    for table, values in tables.items():
        models = [name for name, model in MODELS.items() if table in (name, model.task)] or [f"{table}:any"]
        assert set(values) <= {key for name in models for key in resolve_settings(name).flat()}


def test_an_override_beats_the_preset():
    settings = resolve_settings("bifocal", "tiny", {"epochs": 2, "learning_rate": 1, "copying": False})
    assert (settings.optimization.epochs, settings.optimization.learning_rate) == (2, 1.0)
    assert (settings.architecture.copying, settings.architecture.word_size) == (False, 32)


@pytest.mark.parametrize(
    ("model", "preset", "overrides", "message"),
    [
        ("bifocl", "cpu", {}, "Did you mean 'bifocal'"),
        ("gsc", "tpu", {}, "cpu, gpu, paper, tiny"),
        ("gsc", "cpu", {"epoch": 1}, "Did you mean 'epochs'"),
        ("gsc", "cpu", {"copying": True}, "unknown setting 'copying'"),
        ("gsc", "cpu", {"epochs": 0}, "epochs = 0"),
        ("gsc", "cpu", {"epochs": True}, "epochs = True"),
        ("gsc", "cpu", {"dropout": 1}, "less than 1"),
        ("gsc", "cpu", {"learning_rate": float("inf")}, "finite"),
        ("gsc", "cpu", {"norm": "group"}, "'layer' or 'batch'"),
        ("gsc", "cpu", {"heads": 7}, "multiple of heads"),
    ],
)
def test_a_mistake_is_named(model, preset, overrides, message):
    with pytest.raises(InputError, match=message):
        resolve_settings(model, preset, overrides)

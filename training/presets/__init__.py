"""Presets: each TOML file here holds one's departures from the settings' defaults.

A model takes the settings that it has from the table of its task, `[sentence]` or `[plan]`, and then those of the table
with its own name, if there is one.
"""

import tomllib
from collections.abc import Container
from importlib.resources import files
from typing import Any

from boxscribe.errors import InputError
from boxscribe.messages import suggest

FOLDER = files(__package__)


def read_preset(name: str, model: str, task: str, keys: Container[str]) -> dict[str, Any]:
    """The values that a preset gives a model, whose settings are `keys`."""
    names = [file.name.removesuffix(".toml") for file in FOLDER.iterdir() if file.name.endswith(".toml")]
    if name not in names:
        raise InputError(f"Unknown preset '{name}'. {suggest(name, names)}")
    tables = tomllib.loads((FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    return {**{key: value for key, value in tables[task].items() if key in keys}, **tables.get(model, {})}

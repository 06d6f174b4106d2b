"""Decide whether a folder holds the run that is asked for, although presets and settings change between releases.

A run keeps the values that its preset had when it began, and a request for its folder is read against those. So a
retuned preset leaves it alone, and so does a new setting, whose default must be the behaviour from before it existed.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from boxscribe.schemas.base import VersionedJson, fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.output_marker import OUTPUT_MARKER, OutputMarker
from boxscribe.schemas.run_files import PRESET
from boxscribe.storage.location import Location
from boxscribe.training.config import Settings, SettingsRequest, load_preset

_FIRST_PRESETS = files("boxscribe.training.presets") / "first_release.json"
"""The presets of the first release, whose runs don't hold their own. Never edit it."""


class StoredPreset(VersionedJson):
    """Every setting that the model had when the run began, with its value under the preset."""

    model: str
    name: str
    values: dict[str, Any]
    vocabulary_sha256: str | None = None
    """The checksum of the vocabulary, until the manifest holds it."""


@dataclass(frozen=True)
class Identity:
    """The settings of a run, and the hash of all that decides its weights."""

    preset: StoredPreset
    settings: Settings
    fingerprint: str

    @classmethod
    def find(
        cls, request: SettingsRequest, datasets: Sequence[Dataset], others: Mapping[str, Any], out: Location | None
    ) -> "Identity":
        """The identity of the run in `out`, if the request is for that run, and else that of a new one.

        `others` is all else that decides the weights, such as the checksums of the files that they start from.
        """

        def under(values: dict[str, Any]) -> "Identity":
            settings, keys = request.resolve(values), {*values, *request.overrides}
            known = {key: value for key, value in settings.flat().items() if key in keys}
            data = [dataset.manifest.fingerprint for dataset in datasets]
            preset = StoredPreset(model=request.model, name=request.preset, values=values)
            return cls(preset, settings, fingerprint([request.model, {**known, **others}, data]))

        if out and (values := _earlier_values(out, request)):
            earlier = under(values)
            if earlier.fingerprint == OutputMarker.read(out / OUTPUT_MARKER).fingerprint:
                return earlier
        return under(load_preset(request.model, request.preset))


def _earlier_values(out: Location, request: SettingsRequest) -> dict[str, Any] | None:
    """The values of the requested preset when the run in `out` began, if there is one that may be of this preset."""
    if not (out / OUTPUT_MARKER).is_file():
        return None
    if (out / PRESET).is_file():
        stored = StoredPreset.read(out / PRESET)
        return stored.values if (stored.model, stored.name) == (request.model, request.preset) else None
    first: dict[str, dict[str, Any]] = json.loads(_FIRST_PRESETS.read_text(encoding="utf-8"))
    return first.get(f"{request.model} {request.preset}")

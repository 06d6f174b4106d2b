"""The provenance of a model version. The record outlives the weights, the datasets and the dumps."""

from typing import Any, Self

from pydantic import ConfigDict

from boxscribe.schemas.base import StrictModel, VersionedJson
from boxscribe.schemas.dataset import FIRST_LABELS, Dataset
from boxscribe.schemas.manifest import InputFile
from boxscribe.schemas.run_files import LINEAGE, MARKER, VOCABULARY, WEIGHTS
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location


class DatasetLineage(StrictModel):
    version: int
    fingerprint: str
    dumps: list[InputFile]
    settings: dict[str, Any]
    versions: dict[str, int]

    @property
    def label_version(self) -> int:
        return self.versions.get("labeller", FIRST_LABELS)

    @classmethod
    def of(cls, version: int, dataset: Dataset) -> Self:
        manifest = dataset.manifest
        return cls(
            version=version,
            fingerprint=manifest.fingerprint,
            dumps=manifest.inputs,
            settings=manifest.settings,
            versions=manifest.versions,
        )


class Lineage(VersionedJson):
    request: str
    """A hash of the config's options and of the data. While it is unchanged, there is nothing new to train."""
    token: str
    """A random id, which tells apart two runs that race for the same version number."""
    boxscribe: str
    model: str
    preset: str
    settings: dict[str, Any]
    weights_sha256: str
    init_from: str | None
    datasets: dict[str, DatasetLineage]
    scores: dict[str, dict[str, float]]
    """The scores on each dataset's held-out rows, by dataset and then by metric."""


class _RunSettings(VersionedJson):
    model_config = ConfigDict(extra="ignore")

    settings: dict[str, Any]


def version_damage(version: Location) -> str | None:
    """Say what is wrong, unless the folder of a model's version has the weights and settings of its lineage."""
    for name in (LINEAGE, WEIGHTS, MARKER, VOCABULARY):
        if not (version / name).is_file():
            return f"{version / name} is missing"
    with noting_damage() as found:
        lineage = Lineage.read(version / LINEAGE)
        if (version / WEIGHTS).sha256() != lineage.weights_sha256:
            return f"{version / WEIGHTS} has changed"
        if _RunSettings.read(version / MARKER).settings != lineage.settings:
            return f"{version / MARKER} has changed"
    return found.damage

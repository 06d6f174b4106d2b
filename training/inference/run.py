"""A finished training run, opened for use. Loading one needs neither Ray nor pickle."""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import safetensors
import safetensors.torch
from pydantic import ConfigDict

from boxscribe.errors import InputError
from boxscribe.option_types import PathLike
from boxscribe.options import Device
from boxscribe.schemas.base import StrictModel, VersionedJson, fingerprint
from boxscribe.schemas.current_version import follow
from boxscribe.schemas.dataset import FIRST_LABELS, Dataset
from boxscribe.schemas.rows import Row, Table
from boxscribe.schemas.run_files import CALIBRATION, LINEAGE, MARKER, PACKS, VOCABULARY, WEIGHTS
from boxscribe.storage.location import Location
from boxscribe.support.checker import Checker
from boxscribe.training.config import Settings, parse_settings
from boxscribe.training.data.codec import Reads, Task
from boxscribe.training.data.plan_table import plan_table
from boxscribe.training.history import Epoch
from boxscribe.training.inference.confidence import Calibration
from boxscribe.training.inference.predictor import Predictor, chained
from boxscribe.training.optim.gpus import SMALLER_DECODING, choose_device, within_gpu_memory
from boxscribe.training.predictions import Prediction

_REMEDY = "Restore it, or train again with --overwrite."


class TrainedOn(StrictModel):
    """A dataset that a run has learned from."""

    url: str
    lang: str
    fingerprint: str
    label_version: int = FIRST_LABELS

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(**vars(dataset.source), lang=dataset.manifest.lang, label_version=dataset.label_version)


class _Registered(VersionedJson):
    """The one checksum that the first release recorded, for a run in a registry."""

    model_config = ConfigDict(extra="ignore")

    weights_sha256: str


class RunManifest(VersionedJson):
    """What a run was trained on, and how. It is written last."""

    fingerprint: str
    """A hash of the model, its settings, `origins` and the datasets' fingerprints."""
    model: str
    preset: str
    settings: dict[str, Any]
    datasets: list[TrainedOn]
    """Its datasets, after those of the run that it was fine-tuned from."""
    origins: dict[str, str] = {}
    """The checksums of what the first weights came from: `init_from` and `vectors`."""
    filters: dict[str, Any] = {}
    best_epoch: Epoch
    """The epoch whose weights were kept."""
    checksums: dict[str, str] = {}
    """The SHA-256 of each file that the model is loaded from, by its path. The first release stored none.

    That of this file is `own_checksum`.
    """

    def own_checksum(self) -> str:
        """A hash of what decides the model's output."""
        return fingerprint([self.model, self.settings, [dataset.lang for dataset in self.datasets]])


@dataclass(frozen=True)
class Run:
    """A trained model in its folder.

    Attributes:
        location: The folder.
        manifest: The model, preset, settings and datasets, and the epoch that was kept.
        settings: The manifest's settings, by component.
        device: "cpu" or "cuda", or None for a GPU where there is one.
    """

    location: Location
    manifest: RunManifest
    settings: Settings = dataclasses.field(repr=False)
    device: Device | None = dataclasses.field(default=None, repr=False)

    @classmethod
    def open(cls, where: "PathLike | Run") -> "Run":
        """Open a run's folder or URL, or a registry's `models/NAME`. Raise `InputError` if no finished run is there."""
        if isinstance(where, Run):
            return where
        location = follow(Location.of(where))
        if not (location / MARKER).is_file():
            raise InputError(
                f"{location} is not a finished run: it has no {MARKER}. "
                "Check the path, or run `boxscribe train` to make or finish it."
            )
        manifest = RunManifest.read(location / MARKER)
        if manifest.checksums.get(MARKER) not in (None, manifest.own_checksum()):
            raise InputError(f"{location / MARKER} was edited or is damaged. {_REMEDY} To decode otherwise, use --set.")
        return cls(location, manifest, parse_settings(manifest.model, manifest.settings, location / MARKER))

    @property
    def model_name(self) -> str:
        return self.manifest.model

    @property
    def task(self) -> Task:
        """What the model writes: "sentence" or "plan"."""
        return self.settings.model_type.task

    @property
    def reads(self) -> Reads:
        """What the model is given: "table" or "plan"."""
        return self.settings.model_type.reads

    @property
    def langs(self) -> list[str]:
        """The languages that it was trained on."""
        return list(dict.fromkeys(dataset.lang for dataset in self.manifest.datasets))

    def label_version(self, lang: str) -> int | None:
        """The version of the labels that it learned last in `lang`. None if it learned none, as most generators do."""
        learned = [dataset.label_version for dataset in self.manifest.datasets if dataset.lang == lang]
        return learned[-1] if learned and self.settings.uses_labels else None

    def require_lang(self, lang: str) -> None:
        """Raise `InputError` unless it was trained on this language."""
        if lang not in self.langs:
            raise InputError(
                f"{self.location} was trained on {', '.join(self.langs)}, not on '{lang}'. "
                f"Use a run that was trained on a dataset in '{lang}'."
            )

    def pack_text(self, lang: str) -> str:
        """The language pack with which the training data was built."""
        self.require_lang(lang)
        return self._read(f"{PACKS}/{lang}.toml").decode()

    def weights_sha256(self) -> str:
        return self._file(WEIGHTS).sha256()

    def verify(self) -> dict[str, str]:
        """Return the checksums of the model's files. Raise `InputError` if one is missing or has changed."""
        names = [name for name in self.manifest.checksums if name != MARKER] or model_files(self.location, self.langs)
        return {name: hashlib.sha256(self._read(name)).hexdigest() for name in names}

    def require_options(self, planner: "Run | None", faithful: bool) -> None:
        """Raise `InputError` for a planner or for faithful decoding, where its model has no use for them."""
        what = f"{self.location} is a run of {self.model_name}"
        if planner and self.reads != "plan":
            raise InputError(f"{what}, which reads no plans. Leave out --planner, or use a run of realizer.")
        if planner and planner.task != "plan":
            raise InputError(
                f"{planner.location} is a run of {planner.model_name}, which makes no plans. "
                "Give --planner the run of a planner, such as gsc."
            )
        if faithful and self.task == "plan":
            raise InputError(f"{what}, whose plans hold only the table's tokens. Leave out --faithful.")

    def decoding_with(self, settings: Mapping[str, Any] | None) -> "Run":
        """The same run with other decoding settings, such as `beam_size`. Raise `InputError` for any other setting."""
        return dataclasses.replace(self, settings=self.settings.decoding_with(settings)) if settings else self

    def on(self, device: Device | None) -> "Run":
        """The same run, with its model on "cpu" or "cuda". Raise `InputError` if no GPU can be used for the latter."""
        if device is None or device == self.device:
            return self
        choose_device(device)
        return self._on_device.setdefault(device, dataclasses.replace(self, device=device))

    @cached_property
    def _on_device(self) -> dict[Device, "Run"]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        """A pickled run leaves its loaded model behind."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def source(self, row: Row) -> Table:
        """What the model is given of a row: its table, or for a realizer, its plan."""
        return self.predictor.codec.source(row)

    def predict(
        self, tables: Iterable[Table], planner: "Run | None" = None, faithful: bool = False, candidates: int = 0
    ) -> Iterator[Prediction]:
        """Write or plan a sentence for each table.

        Args:
            tables: Tables in the run's languages. A realizer without a planner takes them to be plans.
            planner: The run whose plans a realizer is given.
            faithful: Forbid numbers and names that the table lacks.
            candidates: How many sentences to list in each prediction's `candidates`.

        Returns:
            One prediction for each table, in order. That of a table without tokens is empty.

        Raises:
            InputError: An option doesn't suit the model, a language is unknown to it, or a file of it is damaged.
        """
        self.require_options(planner, faithful)
        predict = dataclasses.replace(self.predictor, faithful=faithful, candidates=candidates)
        known = map(self._known, tables)
        if planner is None:
            return predict(known)
        given, ahead = itertools.tee(known)
        planned, kept = itertools.tee(planner.predict(ahead))
        plans = (
            plan_table(table.lang, ((step.key, step.text) for step in prediction.plan or ()))
            for table, prediction in zip(given, planned, strict=True)
        )
        return map(chained, kept, predict(plans))

    def _known(self, table: Table) -> Table:
        self.require_lang(table.lang)
        return table

    @cached_property
    def predictor(self) -> Predictor:
        """The model with its codec, loaded on first use."""
        for name in self.manifest.checksums.keys() & {VOCABULARY, CALIBRATION}:
            self._read(name)
        codec = self.settings.load_codec(self._file(VOCABULARY))
        model = self.settings.make_model(codec.sizes)
        try:
            model.load_state_dict(safetensors.torch.load(self._read(WEIGHTS)))
        except (safetensors.SafetensorError, RuntimeError) as error:
            raise InputError(f"{self.location / WEIGHTS} is damaged, or doesn't fit {MARKER}. {_REMEDY}") from error
        with within_gpu_memory(SMALLER_DECODING):
            model.to(choose_device(self.device))
        checkers = {lang: Checker.of(self.pack_text(lang)) for lang in self.langs} if self.task == "sentence" else {}
        stored = self.location / CALIBRATION
        return Predictor(
            model, codec, self.settings.search, checkers, Calibration.read(stored) if stored.is_file() else None
        )

    def _read(self, name: str) -> bytes:
        content, expected = self._file(name).read_bytes(), self.manifest.checksums.get(name)
        if not expected and name == WEIGHTS and (self.location / LINEAGE).is_file():
            expected = _Registered.read(self.location / LINEAGE).weights_sha256
        if expected and hashlib.sha256(content).hexdigest() != expected:
            raise InputError(f"{self.location / name} is damaged: its checksum isn't the recorded one. {_REMEDY}")
        return content

    def _file(self, name: str) -> Location:
        if not (self.location / name).is_file():
            raise InputError(f"{self.location / name} is missing. {_REMEDY}")
        return self.location / name


def model_files(folder: Location, langs: Iterable[str]) -> list[str]:
    """The paths of the files that a run's model is loaded from."""
    optional = [CALIBRATION] if (folder / CALIBRATION).is_file() else []
    return [WEIGHTS, VOCABULARY, *(f"{PACKS}/{lang}.toml" for lang in langs), *optional]

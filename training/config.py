"""The settings of a training run: the flat keys of `--set`, validated and split among the components' configs."""

import dataclasses
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Any, Self

from pydantic import Field, create_model

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.options import MOST_CANDIDATES, PRETRAINED
from boxscribe.schemas.base import StrictModel
from boxscribe.schemas.rows import Row
from boxscribe.storage.location import Location
from boxscribe.training.data.codec import Codec, CodecSpec
from boxscribe.training.data.truncation import Limits
from boxscribe.training.data.word_codec import WordCodec
from boxscribe.training.models import MODELS
from boxscribe.training.models.base import Model
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.optim.step import Optimization
from boxscribe.training.presets import read_preset

DEFAULT_PRESET = "cpu"
DECODING_KEYS = (*vars(SearchConfig()), "max_fields", "max_field_tokens", "max_table_tokens")
_MOST = {"beam_size": MOST_CANDIDATES, "max_output_tokens": 1000}


@dataclass(frozen=True)
class Settings:
    """The configs of a run's components. No two have a field of the same name."""

    model: str
    architecture: Any
    """An instance of the model's `config_type`."""
    vocabulary: Any
    """An instance of the `config_type` of the model's codec."""
    limits: Limits
    optimization: Optimization
    search: SearchConfig

    @property
    def model_type(self) -> type[Model]:
        return model_type(self.model)

    @property
    def uses_labels(self) -> bool:
        """Whether the model learns a dataset's plans, to write them or to read them."""
        return "plan" in (self.model_type.task, self.model_type.reads)

    def flat(self) -> dict[str, Any]:
        parts = (self.architecture, self.vocabulary, self.limits, self.optimization, self.search)
        return {key: value for part in parts for key, value in vars(part).items()}

    def decoding_with(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings, with changes to those that a trained model allows."""
        for key in changes.keys() - DECODING_KEYS:
            reason = "it is fixed by training" if key in self.flat() else "unknown setting"
            raise InputError(f"--set {key}: {reason}. {suggest(key, DECODING_KEYS)}")
        changed = parse_settings(self.model, self.flat() | dict(changes), "--set")
        for key, most in _MOST.items():
            if key in changes and changes[key] > most:
                raise InputError(f"--set {key}={changes[key]}: give at most {most:,}.")
        return changed

    def fit_codec(self, rows: Iterable[Row]) -> Codec[Any, Any]:
        return codec_type(self.model).fit(rows, self.codec_spec)

    def load_codec(self, file: Location) -> Codec[Any, Any]:
        return codec_type(self.model).load(file, self.codec_spec)

    @property
    def codec_spec(self) -> CodecSpec:
        return CodecSpec(self.vocabulary, self.limits, self.model_type.task, self.model_type.reads, self.model)

    def make_model(self, sizes: Any) -> Model:
        return self.model_type(self.architecture, sizes)

    def shapes(self, sizes: Any) -> dict[str, tuple[int, ...]]:
        return {name: tuple(weight.shape) for name, weight in self.make_model(sizes).state_dict().items()}


@dataclass(frozen=True)
class SettingsRequest:
    """What a user asks for: a model, a preset, changes to it, and perhaps the settings of a run to fine-tune."""

    model: str
    preset: str
    overrides: Mapping[str, Any]
    parent: Settings | None

    @classmethod
    def of(
        cls, model: str | None, preset: str, overrides: Mapping[str, Any] | None, parent: Settings | None = None
    ) -> Self:
        if parent and model not in (None, parent.model):
            raise InputError(f"--model {model}: the run of --init-from is a {parent.model}. Leave out --model.")
        if not (model := parent.model if parent else model):
            raise InputError(
                f"Give a --model, or a run to --init-from. The models are {', '.join(MODELS)}, and {PRETRAINED}NAME."
            )
        return cls(model, preset, overrides or {}, parent)

    def resolve(self, preset_values: Mapping[str, Any] | None = None) -> Settings:
        """Apply the defaults, then the preset, what is inherited from the parent, and the overrides.

        A fine-tuned model is built, reads and decodes as its parent does. The preset says only how it is trained.
        """
        parent, preset_values = self.parent, preset_values or load_preset(self.model, self.preset)
        inherited = {**vars(parent.architecture), **vars(parent.limits), **vars(parent.search)} if parent else {}
        # Whoever asks for a number of epochs means it, however long they take.
        unbudgeted = {"step_budget": 0} if "epochs" in self.overrides else {}
        values = {**preset_values, **inherited, **unbudgeted, **self.overrides}
        settings = parse_settings(self.model, values, f"Settings of {self.model}")
        sizes = codec_type(self.model).example_sizes
        if (
            parent
            and vars(settings.architecture) != vars(parent.architecture)
            and settings.shapes(sizes) != parent.shapes(sizes)
        ):
            changed = [key for key, value in vars(settings.architecture).items() if value != inherited[key]]
            raise InputError(
                f"The run of --init-from has {', '.join(f'{key}={inherited[key]}' for key in changed)}, and its "
                "weights don't fit your settings. Leave these as they are, or train without --init-from."
            )
        return settings


def resolve_settings(model: str, preset: str = DEFAULT_PRESET, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The settings of a model that is trained from scratch."""
    return SettingsRequest.of(model, preset, overrides).resolve()


def load_preset(model: str, preset: str) -> dict[str, Any]:
    """Every setting of a model, with its value under a preset."""
    defaults = parse_settings(model, {}, model).flat()
    return defaults | read_preset(preset, model.partition(":")[0], model_type(model).task, defaults)


def parse_settings(model: str, values: Mapping[str, Any], source: object) -> Settings:
    """Validate flat settings, of which a missing one takes its default. `source` is named in an error."""
    architecture, vocabulary = model_type(model).config_type, codec_type(model).config_type
    parts: list[type[Any]] = [architecture, vocabulary, Limits, Optimization, SearchConfig]
    fields: dict[str, Any] = {key: field for part in parts for key, field in _validated_fields(part).items()}
    flat = vars(create_model("Flat", __base__=StrictModel, **fields).parse(dict(values), source))
    try:
        configs = [part(**{field.name: flat[field.name] for field in dataclasses.fields(part)}) for part in parts]
    except ValueError as error:
        raise InputError(f"{source}: {error}. Change one of them.") from None
    return Settings(model, *configs)


def codec_type(model: str) -> type[Codec[Any, Any]]:
    return model_type(model).codec_type or WordCodec


def model_type(model: str) -> type[Model]:
    if model.startswith(PRETRAINED):
        return _pretrained_type()
    if model not in MODELS:
        raise InputError(f"Unknown model '{model}'. {suggest(model, [*MODELS, f'{PRETRAINED}NAME'])}")
    return MODELS[model]


def _pretrained_type() -> type[Model]:
    if not find_spec("transformers"):
        raise InputError(
            f"A model named {PRETRAINED}NAME needs transformers. In the checkout, run `pip install '.[hf]'`."
        )
    from boxscribe.training.pretrained.model import Pretrained

    return Pretrained


def _validated_fields(config_type: type[Any]) -> dict[str, Any]:
    """A dataclass's fields as pydantic's, with the bounds of `bounds.py`."""
    hints = typing.get_type_hints(config_type, include_extras=True)
    fields = {}
    for field in dataclasses.fields(config_type):
        kind, bounds = hints[field.name], {}
        if typing.get_origin(kind) is Annotated:
            kind, bounds = typing.get_args(kind)
            bounds = {**bounds, "strict": True, "allow_inf_nan": False if kind is float else None}
        fields[field.name] = (kind, Field(field.default, **bounds))
    return fields

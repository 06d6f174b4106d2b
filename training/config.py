"""A training's settings: the flat keys of `--set`, validated and dealt out to the components that declare them."""

import dataclasses
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, create_model

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.schemas.base import StrictModel
from boxscribe.training.data.encoding import Numbering
from boxscribe.training.data.truncation import Limits
from boxscribe.training.data.vocabulary import Sizes, Vocabulary, VocabularyConfig
from boxscribe.training.models import MODELS
from boxscribe.training.models.base import Model
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.optim.step import Optimization


@dataclass(frozen=True)
class Settings:
    model: str
    architecture: Any
    """An instance of the model's `config_type`."""
    vocabulary: VocabularyConfig
    limits: Limits
    optimization: Optimization
    search: SearchConfig

    def flat(self) -> dict[str, Any]:
        parts = (self.architecture, self.vocabulary, self.limits, self.optimization, self.search)
        return {key: value for part in parts for key, value in vars(part).items()}

    def make_numbering(self, vocabulary: Vocabulary) -> Numbering:
        return Numbering(vocabulary, self.limits, MODELS[self.model].reads)

    def make_model(self, sizes: Sizes) -> Model:
        return MODELS[self.model](self.architecture, sizes)

    def shapes(self, sizes: Sizes) -> dict[str, tuple[int, ...]]:
        return {name: tuple(weight.shape) for name, weight in self.make_model(sizes).state_dict().items()}


def resolve_settings(model: str, preset: str = "cpu", overrides: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, then the preset, then the overrides."""
    presets = _model_type(model).presets
    if preset not in presets:
        raise InputError(f"Unknown preset '{preset}'. {suggest(preset, presets)}")
    overrides = overrides or {}
    # Whoever asks for a number of epochs means it, however long they take.
    unbudgeted = {"step_budget": 0} if "epochs" in overrides else {}
    return parse_settings(model, {**presets[preset], **unbudgeted, **overrides}, f"Settings of {model}")


def inherit_settings(
    parent: Settings | None, model: str | None, preset: str, overrides: Mapping[str, Any] | None
) -> Settings:
    """A fine-tuned model is built, reads and decodes as its parent does. The preset says only how it is trained."""
    if parent is None:
        if model is None:
            raise InputError(f"Give a --model, or a run to --init-from. The models are {', '.join(MODELS)}.")
        return resolve_settings(model, preset, overrides)
    if model not in (None, parent.model):
        raise InputError(f"--model {model}: the run of --init-from is a {parent.model}. Leave out --model.")
    inherited = {**vars(parent.architecture), **vars(parent.limits), **vars(parent.search)}
    settings = resolve_settings(parent.model, preset, {**inherited, **(overrides or {})})
    sizes = Sizes(langs=1, keys=2, words=2, sayable=2, repeatable=2)
    if settings.shapes(sizes) != parent.shapes(sizes):
        changed = [key for key, value in vars(settings.architecture).items() if value != inherited[key]]
        raise InputError(
            f"The run of --init-from has {', '.join(f'{key}={inherited[key]}' for key in changed)}, and its weights "
            "don't fit your settings. Leave these as they are, or train without --init-from."
        )
    return settings


def parse_settings(model: str, values: Mapping[str, Any], source: object) -> Settings:
    parts: list[type[Any]] = [_model_type(model).config_type, VocabularyConfig, Limits, Optimization, SearchConfig]
    fields: dict[str, Any] = {key: field for part in parts for key, field in _validated_fields(part).items()}
    flat = vars(create_model("Flat", __base__=StrictModel, **fields).parse(dict(values), source))
    try:
        configs = [part(**{field.name: flat[field.name] for field in dataclasses.fields(part)}) for part in parts]
    except ValueError as error:
        raise InputError(f"{source}: {error}. Change one of them.") from None
    return Settings(model, *configs)


def _model_type(model: str) -> type[Model]:
    if model not in MODELS:
        raise InputError(f"Unknown model '{model}'. {suggest(model, MODELS)}")
    return MODELS[model]


def _validated_fields(config_type: type[Any]) -> dict[str, Any]:
    """A dataclass's fields as pydantic's, with the bounds of `boxscribe.training.bounds`."""
    hints = typing.get_type_hints(config_type, include_extras=True)
    fields = {}
    for field in dataclasses.fields(config_type):
        kind, bounds = hints[field.name], {}
        if typing.get_origin(kind) is Annotated:
            kind, bounds = typing.get_args(kind)
            bounds = {**bounds, "strict": True, "allow_inf_nan": False if kind is float else None}
        fields[field.name] = (kind, Field(field.default, **bounds))
    return fields

"""The TOML file of `boxscribe run`. Its keys are the commands' options."""

import datetime
import posixpath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator, model_validator

from boxscribe.messages import suggest
from boxscribe.pipelines.fetch.mirror import check_mirror
from boxscribe.pipelines.fetch.releases import is_wiki_name, parse_date
from boxscribe.schemas.base import StrictModel, parse_toml, read_text
from boxscribe.schemas.current_version import CURRENT
from boxscribe.storage.location import Location
from boxscribe.workflow.gate import Gate

CONFIG_FORMAT = 1

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
OneOrMore = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value), Field(min_length=1)
]


class _Options(StrictModel):
    @model_validator(mode="before")
    @classmethod
    def _accept_hyphens(cls, values: Any) -> Any:
        """`allow-damaged`, as on the command line, is `allow_damaged`."""
        return {key.replace("-", "_"): value for key, value in values.items()} if isinstance(values, dict) else values


class DatasetConfig(_Options):
    dumps: OneOrMore
    date: Annotated[datetime.date, BeforeValidator(parse_date)] | None = None
    mirror: Annotated[str, AfterValidator(check_mirror)] | None = None
    lang: str | None = None
    pack: str | None = None
    entities: Literal["people", "all"] = "people"
    workers: int | None = Field(None, ge=1)
    limit: int | None = Field(None, ge=1)
    allow_damaged: bool = False
    beam_options: list[str] = []
    thresholds: dict[str, float] = {}

    @property
    def wiki(self) -> str | None:
        """The wiki to fetch, if `dumps` names one in place of files."""
        return self.dumps[0] if len(self.dumps) == 1 and is_wiki_name(self.dumps[0]) else None

    @model_validator(mode="after")
    def _has_a_wiki_to_fetch(self) -> Self:
        if (self.date or self.mirror) and not self.wiki:
            raise ValueError('`date` and `mirror` go with a wiki\'s name. Remove them, or write dumps = "frwiki"')
        return self


class ModelConfig(_Options):
    model: str | None = None
    datasets: OneOrMore
    preset: str | None = None
    set: dict[str, Any] = {}
    init_from: str | None = None
    """A run's folder, the name of a model further up in the file, or "current" for this model's own current version."""
    infobox: OneOrMore = []
    exclude_infobox: OneOrMore = []
    max_rows: int | None = Field(None, ge=1)
    workers: int = Field(1, ge=1)
    gpus_per_worker: float | None = None
    address: str | None = None
    min_workers: int | None = Field(None, ge=1)
    accumulate: int = Field(1, ge=1)
    wait: float = Field(600, ge=0)
    backend: Literal["nccl", "gloo"] | None = None
    unchecked: bool = False
    split: Literal["valid", "test"] = "test"
    gate: Gate = Gate()


class Config(_Options):
    version: int = CONFIG_FORMAT
    out: str = Field(min_length=1)
    keep: int | None = Field(None, ge=1)
    """The number of newest versions that stay, besides all that are needed. Without it, nothing is ever deleted."""
    lock_seconds: float = Field(60, ge=1, le=86_400)
    datasets: dict[Name, DatasetConfig] = Field(min_length=1)
    models: dict[Name, ModelConfig] = {}

    @classmethod
    def read(cls, file: Location) -> Self:
        """Relative paths start from the file's folder, so a config means the same wherever it is run from."""
        config = cls.parse(parse_toml(read_text(file), file), file)

        def resolve(path: str) -> str:
            is_absolute = "://" in path or path.startswith(("/", "~"))
            return path if is_absolute else f"{posixpath.dirname(file.url)}/{path}".removesuffix("/.")

        def resolve_dumps(dataset: DatasetConfig) -> list[str]:
            paths = list(map(resolve, dataset.dumps))
            return dataset.dumps if dataset.wiki and not Location.of(paths[0]).exists() else paths

        def resolve_model(model: ModelConfig) -> ModelConfig:
            parent, vectors = model.init_from, model.set.get("vectors")
            files = {"vectors": resolve(vectors)} if vectors and isinstance(vectors, str) else {}
            init_from = resolve(parent) if parent and parent not in (CURRENT, *config.models) else parent
            return model.model_copy(update={"init_from": init_from, "set": model.set | files})

        models = {name: resolve_model(model) for name, model in config.models.items()}
        datasets = {
            name: dataset.model_copy(
                update={"dumps": resolve_dumps(dataset), "pack": dataset.pack and resolve(dataset.pack)}
            )
            for name, dataset in config.datasets.items()
        }
        return config.model_copy(update={"out": resolve(config.out), "datasets": datasets, "models": models})

    @field_validator("version")
    @classmethod
    def _is_readable(cls, version: int) -> int:
        if not 1 <= version <= CONFIG_FORMAT:
            raise ValueError(f"this boxscribe reads configs of version {CONFIG_FORMAT}. Write that, or upgrade")
        return version

    @model_validator(mode="after")
    def _names_hold(self) -> Self:
        if CURRENT in (*self.datasets, *self.models):
            raise ValueError(f"'{CURRENT}' stands for a current version. Choose another name")
        for name, model in self.models.items():
            for unknown in set(model.datasets) - set(self.datasets):
                raise ValueError(f"models.{name}: there is no dataset '{unknown}'. {suggest(unknown, self.datasets)}")
            if model.init_from in list(self.models)[list(self.models).index(name) :]:
                remedy = f'Write "{CURRENT}"' if model.init_from == name else f"Move '{model.init_from}' up"
                raise ValueError(f"models.{name}: `init_from` must name a model above it. {remedy}")
        return self

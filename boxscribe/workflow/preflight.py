"""Find a config's mistakes now, and not after hours of building."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields

from boxscribe.errors import InputError
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.schemas.current_version import CURRENT
from boxscribe.workflow.config import Config, ModelConfig
from boxscribe.workflow.dataset_stage import split_thresholds


def validate_config(config: Config) -> None:
    for name, dataset in config.datasets.items():
        with _section(f"datasets.{name}.thresholds"):
            split_thresholds(dataset.thresholds)
        with _section(f"datasets.{name}"):
            if dataset.wiki is None:
                find_dumps(dataset.dumps)
    if config.models:
        _refuse_bad_models(config.models)


def _refuse_bad_models(models: Mapping[str, ModelConfig]) -> None:
    from boxscribe.training.config import Settings, inherit_settings
    from boxscribe.training.engine.warm_start import WarmStart
    from boxscribe.training.inference.run import Run
    from boxscribe.training.models import MODELS
    from boxscribe.training.resources import Resources

    resolved: dict[str, Settings] = {}
    for name, model in models.items():
        with _section(f"models.{name}"):
            parent = None
            if model.init_from and model.init_from != CURRENT:
                parent = resolved.get(model.init_from) or Run.open(model.init_from).settings
            resolved[name] = inherit_settings(parent, model.model, model.preset or "cpu", model.set)
            if vectors := WarmStart(resolved[name]).vectors:
                vectors.check()
            model.gate.require_metrics_of(MODELS[resolved[name].model].task)
            Resources(**model.model_dump(include={field.name for field in fields(Resources)})).check()


@contextmanager
def _section(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"[{key}] {error}") from None

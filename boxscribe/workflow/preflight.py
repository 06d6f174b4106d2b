"""Validate a config before any stage runs, so that a mistake doesn't show only after hours of building."""

from collections.abc import Mapping

from boxscribe.option_types import listed
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.schemas.current_version import CURRENT
from boxscribe.storage.location import Location
from boxscribe.workflow.config import Config, ModelConfig, section
from boxscribe.workflow.dataset_stage import split_thresholds


def validate_config(config: Config) -> None:
    """Raise `InputError` for a threshold, suite, file, setting or gate that a later stage would refuse."""
    for name, dataset in config.datasets.items():
        with section(f"datasets.{name}.thresholds"):
            split_thresholds(dataset.check.thresholds or {})
        with section(f"datasets.{name}"):
            if dataset.fetch is None:
                find_dumps(listed(dataset.build.dumps))
        if dataset.check.suite:
            with section(f"datasets.{name}.suite"):
                _validate_suite(Location.of(dataset.check.suite))
    if config.models:
        _validate_models(config.models)


def _validate_suite(file: Location) -> None:
    from boxscribe.pipelines.checks.user_suite import UserSuite  # The import takes seconds.

    UserSuite(file)


def _validate_models(models: Mapping[str, ModelConfig]) -> None:
    from boxscribe.training.config import DEFAULT_PRESET, Settings, SettingsRequest
    from boxscribe.training.engine.warm_start import WarmStart
    from boxscribe.training.inference.run import Run
    from boxscribe.training.optim.gpus import check_gpus

    resolved: dict[str, Settings] = {}
    for name, model in models.items():
        with section(f"models.{name}"):
            train, parent = model.train, None
            if train.init_from and train.init_from != CURRENT:
                parent = resolved.get(str(train.init_from)) or Run.open(train.init_from).settings
            request = SettingsRequest.of(train.model, train.preset or DEFAULT_PRESET, train.settings, parent)
            resolved[name] = request.resolve()
            if vectors := WarmStart(resolved[name]).vectors:
                vectors.check()
            model.gate.require_metrics_of(resolved[name].model_type.task)
            check_gpus(train)

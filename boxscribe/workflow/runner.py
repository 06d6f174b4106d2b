"""Bring a registry up to date with a config. One dataset's or model's failure doesn't stop the others."""

import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from boxscribe.errors import BoxscribeError
from boxscribe.option_types import PathLike, listed
from boxscribe.registry.retention import prune
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.lock import Lock, locked
from boxscribe.storage.location import Location, writing
from boxscribe.workflow.config import Config
from boxscribe.workflow.dataset_stage import Updated, update_dataset
from boxscribe.workflow.preflight import validate_config
from boxscribe.workflow.summary import Failure, ModelSummary, Summary

_log = logging.getLogger(__name__)

LOCK = "lock"
SUMMARY = "summary.json"


def run(config: PathLike, *, accept_drift: bool = False) -> Summary:
    """Build, check, train, evaluate and promote what a config describes, and skip what is already done.

    Args:
        config: A TOML file.
        accept_drift: Accept the newest datasets although they have drifted.

    Returns:
        The outcome of each dataset and model. Once the work has begun, errors are in its `failures`.

    Raises:
        InputError: The config has a mistake.
        InfrastructureError: Another run holds the registry.
    """
    workflow = Config.read(config)
    validate_config(workflow)
    registry = workflow.registry
    with writing(registry, "Choose another `out`."), locked(registry / LOCK, workflow.lock_seconds) as lock:
        summary = _update(workflow, lock, accept_drift)
        lock.confirm()
        summary.write(registry / SUMMARY)
    return summary


def _update(config: Config, lock: Lock, accept_drift: bool) -> Summary:
    failures: list[Failure] = []

    @contextmanager
    def section(key: str) -> Iterator[None]:
        lock.confirm()
        try:
            yield
        except Exception as error:
            if not isinstance(error, BoxscribeError | OSError):
                _log.error(traceback.format_exc().rstrip())
            failures.append(Failure.of(error, key))
            _log.error(f"boxscribe: [{key}] {failures[-1].message}")

    datasets: dict[str, Updated] = {}
    for name, dataset in config.datasets.items():
        with section(f"datasets.{name}"):
            datasets[name] = update_dataset(config.registry, name, dataset, accept_drift)

    models: dict[str, ModelSummary] = {}
    for name in config.models:
        with section(f"models.{name}"):
            models[name] = _update_model(config, name, datasets, lock)

    deleted: list[Location] = []
    if config.keep and not failures:
        with section("keep"):
            init_from = (model.train.init_from for model in config.models.values())
            parents = [Location.of(path) for path in init_from if isinstance(path, str)]
            deleted = prune(config.registry, config.keep, config.models, config.datasets, pinned=parents)
    summaries = {name: updated.summary for name, updated in datasets.items()}
    return Summary(datasets=summaries, models=models, failures=failures, deleted=list(map(str, deleted)))


def _update_model(config: Config, name: str, datasets: Mapping[str, Updated], lock: Lock) -> ModelSummary:
    from boxscribe.workflow.model_stage import ModelUpdate  # It imports PyTorch.

    model = config.models[name]
    sources, init_from = listed(model.train.datasets), str(model.train.init_from or "")
    usable = {source for source, updated in datasets.items() if updated.summary.passed or model.train.unchecked}
    obstacles = [f"dataset {source} wasn't accepted" for source in sources if source not in usable]
    if init_from in config.models:
        parent = VersionStore.of(config.registry, "models", init_from)
        obstacles += [] if parent.history().current else [f"model {init_from} has no current version"]
        model = replace(model, train=replace(model.train, init_from=parent.location))
    if reason := "; ".join(obstacles):
        _log.warning(f"{name}: not trained, as {reason}")
        current = VersionStore.of(config.registry, "models", name).history().current
        return ModelSummary(outcome="skipped", reason=reason, current=current)
    return ModelUpdate(config.registry, name, model, {source: datasets[source] for source in sources}, lock).run()

"""Bring a registry up to date with a config. One dataset's or model's failure doesn't stop the others."""

import datetime
import logging
from collections.abc import Mapping
from contextlib import suppress

from boxscribe.errors import BoxscribeError, InputError
from boxscribe.option_types import PathLike, listed
from boxscribe.registry.lineage import version_damage
from boxscribe.registry.retention import prune
from boxscribe.registry.store import VersionStore
from boxscribe.schemas.lock import Lock
from boxscribe.storage.location import Location
from boxscribe.workflow.config import LOCK_SECONDS, Config, registry_named_in
from boxscribe.workflow.dataset_stage import Updated, update_dataset
from boxscribe.workflow.dry_run import dry_run_summary
from boxscribe.workflow.preflight import require_clusters, validate_config
from boxscribe.workflow.run_record import RunRecord, is_registry, recording
from boxscribe.workflow.summary import Failure, ModelSummary, Summary, now
from boxscribe.workflow.termination import unwinding_on_sigterm

_log = logging.getLogger(__name__)


def run(config: PathLike, *, accept_drift: bool = False, dry_run: bool = False) -> Summary:
    """Build, check, train, evaluate and promote what a config describes, and skip what is already done.

    Args:
        config: A TOML file.
        accept_drift: Accept the newest datasets although they have drifted.
        dry_run: Only say what would be fetched, built and trained, and why, in the summary's `plan`.

    Returns:
        The outcome of each dataset and model. Once the work has begun, errors are in its `failures`.

    Raises:
        InputError: The config has a mistake, or a cluster refuses Ray's token.
        InfrastructureError: Another run holds the registry, or a cluster that is needed can't be reached.
    """
    started = now()
    if dry_run:
        workflow = Config.read(config)
        validate_config(workflow)
        return dry_run_summary(workflow, accept_drift, started)
    with unwinding_on_sigterm():
        workflow = _read(config, started)
        # A mistake makes no registry, but one that exists must not go on showing the last run's success.
        if is_new := not is_registry(workflow.registry):
            _preflight(workflow, accept_drift)
        with recording(workflow.registry, workflow.lock_seconds, started) as record:
            if not is_new:
                _preflight(workflow, accept_drift)
            _update(workflow, record, accept_drift)
    return record.summary


def _read(config: PathLike, started: datetime.datetime) -> Config:
    """Read a config. Its mistake is also stored in the registry that it names, unless another run holds that."""
    try:
        return Config.read(config)
    except InputError as error:
        with suppress(OSError, BoxscribeError):
            if (registry := registry_named_in(config)) and is_registry(registry):
                with recording(registry, LOCK_SECONDS, started) as record:
                    record.failures.append(Failure.of(error))
        raise


def _preflight(config: Config, accept_drift: bool) -> None:
    validate_config(config)
    require_clusters(config, accept_drift)


def _update(config: Config, record: RunRecord, accept_drift: bool) -> None:
    datasets: dict[str, Updated] = {}
    for name, dataset in config.datasets.items():
        with record.section(f"datasets.{name}"):
            datasets[name] = update_dataset(config.registry, name, dataset, accept_drift)
            record.datasets[name] = datasets[name].summary

    for name in config.models:
        with record.section(f"models.{name}"):
            record.models[name] = _update_model(config, name, datasets, record.lock)

    for name, store in VersionStore.all_of(config.registry, "models").items():
        with record.section(f"models.{name}"):
            _require_intact(store, is_in_config=name in config.models)

    if config.keep and not record.failures:
        with record.section("keep"):
            init_from = (model.train.init_from for model in config.models.values())
            parents = [Location.of(path) for path in init_from if isinstance(path, str)]
            deleted = prune(config.registry, config.keep, config.models, config.datasets, pinned=parents)
            record.deleted.extend(map(str, deleted))


def _update_model(config: Config, name: str, datasets: Mapping[str, Updated], lock: Lock) -> ModelSummary:
    from boxscribe.workflow.model_request import ModelRequest, parent_obstacles  # These import PyTorch.
    from boxscribe.workflow.model_stage import update_model

    train = config.models[name].train
    usable = {source for source, updated in datasets.items() if updated.summary.passed or train.unchecked}
    obstacles = [f"dataset {source} wasn't accepted" for source in listed(train.datasets) if source not in usable]
    if reason := "; ".join([*obstacles, *parent_obstacles(config, name)]):
        _log.warning(f"{name}: not trained, as {reason}")
        current = VersionStore.of(config.registry, "models", name).history().current
        return ModelSummary(outcome="skipped", reason=reason, current=current)
    return update_model(ModelRequest.of(config, name, {one: datasets[one].dataset for one in usable}), lock)


def _require_intact(store: VersionStore, is_in_config: bool) -> None:
    """Raise `InputError` if the version that is served is damaged. Without models, a config needs no PyTorch."""
    if not (current := store.history().current):
        return
    if is_in_config:
        from boxscribe.workflow.model_versions import run_damage
    if damage := (run_damage if is_in_config else version_damage)(store.folder(current)):
        raise InputError(
            f"Version {current} is current, and is damaged: {damage}. Restore it, or serve another with "
            "`boxscribe models rollback` or `boxscribe models promote`."
        )

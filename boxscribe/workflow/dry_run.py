"""Say what `boxscribe run` would do, and why. Nothing here writes, takes the lock or joins a cluster."""

import datetime
import logging
from collections.abc import Collection, Mapping

from boxscribe.option_types import listed
from boxscribe.registry.store import VersionStore
from boxscribe.workflow.config import Config
from boxscribe.workflow.dataset_plan import DatasetPlan, plan_dataset
from boxscribe.workflow.run_record import logged_failure
from boxscribe.workflow.summary import Action, Step, Summary, now

_log = logging.getLogger(__name__)


def dry_run_summary(config: Config, accept_drift: bool, started: datetime.datetime) -> Summary:
    steps, errors = _plan(config, accept_drift)
    for step in steps:
        _log.info(f"[{step.section}] would {step.action}{':' * (step.action == 'stop')} {step.reason}")
    failures = [logged_failure(error, key) for key, error in errors.items()]
    return Summary(failures=failures, started=started, ended=now(), dry_run=True, plan=steps)


def needs_workers(config: Config, models: Collection[str], accept_drift: bool) -> bool:
    """Whether a run may train one of these models, or decode with it for the gate."""
    steps, errors = _plan(config, accept_drift)
    busy = {step.section for step in steps if step.action in ("train", "gate")}
    return bool(errors) or any(f"models.{name}" in busy for name in models)


def _plan(config: Config, accept_drift: bool) -> tuple[list[Step], dict[str, Exception]]:
    """The steps of a run, and the error of each table of the config that would fail."""
    steps: list[Step] = []
    errors: dict[str, Exception] = {}
    datasets: dict[str, DatasetPlan] = {}
    for name, dataset in config.datasets.items():
        try:
            datasets[name] = plan_dataset(VersionStore.of(config.registry, "datasets", name), dataset, accept_drift)
        except Exception as error:
            errors[f"datasets.{name}"] = error
        else:
            steps += [Step(section=f"datasets.{name}", action=what, reason=why) for what, why in datasets[name].steps]
    actions: dict[str, Action] = {}
    for name in config.models:
        try:
            actions[name], why = _plan_model(config, name, datasets, actions)
        except Exception as error:
            errors[f"models.{name}"] = error
        else:
            steps.append(Step(section=f"models.{name}", action=actions[name], reason=why))
    return steps, errors


def _plan_model(
    config: Config, name: str, datasets: Mapping[str, DatasetPlan], above: Mapping[str, Action]
) -> tuple[Action, str]:
    from boxscribe.workflow.model_request import ModelRequest, parent_obstacles  # It imports PyTorch.

    train, store = config.models[name].train, VersionStore.of(config.registry, "models", name)
    sources, parent, history = listed(train.datasets), str(train.init_from), store.history()
    for source in sources:
        if source not in datasets or (datasets[source].is_stopped and not train.unchecked):
            return "stop", f"dataset {source} wouldn't be accepted"
    parent_may_change = above.get(parent) in ("train", "gate")
    if not parent_may_change and (obstacles := "; ".join(parent_obstacles(config, name))):
        return "stop", obstacles

    new = f"version {store.next_version()}"
    built = {source: dataset for source in sources if (dataset := datasets[source].dataset)}
    if unbuilt := [source for source in sources if source not in built]:
        return "train", f"{new}, if the new data of {', '.join(unbuilt)} is accepted"
    if parent_may_change:
        return "train", f"{new}, if a new version of model {parent} is promoted"
    request = ModelRequest.of(config, name, built)
    if reason := request.reason_to_train():
        return "train", f"{new}, as {reason}"
    newest, current = max(history.stored), history.current
    if history.is_undecided(newest):
        was = history.latest[newest]
        return "gate", f"version {newest}" + (f" again, which was refused: {was.reason}" if was.reason else "")
    if current and (damage := request.versions.damage(current)):
        return "stop", f"version {current} is current, and is damaged: {damage}"
    return "keep", f"version {current}, as its datasets and options are unchanged"

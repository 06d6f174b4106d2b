"""The model stage of `boxscribe run`: train a new version if needed, and put it through the gate."""

import logging
import uuid
from dataclasses import replace
from importlib.metadata import version as installed_version

from boxscribe.errors import OutputConflictError
from boxscribe.registry.lineage import DatasetLineage, Lineage
from boxscribe.registry.versions import add_version
from boxscribe.schemas.current_version import CURRENT
from boxscribe.schemas.lock import Lock
from boxscribe.schemas.run_files import MARKER
from boxscribe.storage.damage import noting_damage
from boxscribe.training.inference.run import Run
from boxscribe.training.ray_train.placement import task_map_on
from boxscribe.training.train import run_training
from boxscribe.workflow.gate_scores import GateScores
from boxscribe.workflow.model_request import ModelRequest
from boxscribe.workflow.promotion import DEFAULT_SPLIT, Promotion
from boxscribe.workflow.summary import ModelSummary

_log = logging.getLogger(__name__)

_WORK = "work"


def update_model(request: ModelRequest, lock: Lock) -> ModelSummary:
    request.store.prepare()
    config = request.config
    scores = GateScores(request, config.split or DEFAULT_SPLIT, config.gate.max_rows, task_map_on(config.train))
    if reason := request.reason_to_train():
        _log.info(f"{request.name}: training a new version, as {reason}")
        version = _train(request, scores, lock)
    else:
        version = max(request.store.history().stored)
    lock.confirm()
    (request.registry / _WORK / request.name).remove()
    return Promotion.of(request, version, scores, lock).summarize()


def _train(request: ModelRequest, scores: GateScores, lock: Lock) -> int:
    parent, current = request.parent(), request.store.history().current
    if request.config.train.init_from == CURRENT and current and request.versions.damage(current):
        start = f"from version {parent.location.name}" if parent else "from scratch"
        _log.warning(f"{request.name}: the current version, {current}, is damaged, so the new one starts {start}")
    out = request.registry / _WORK / request.name / request.hash[:16]
    with noting_damage() as found:
        if (out / MARKER).is_file():
            Run.open(out).verify()
    if found.damage:
        _log.warning(f"{request.name}: the training that an earlier run finished is done again: {found.damage}")
        out.remove()
    options = replace(request.config.train, datasets=list(request.datasets.values()), out=out, init_from=parent)
    try:
        run = run_training(options)
    except OutputConflictError:  # The unfinished run started from a version that is no longer current.
        run = run_training(replace(options, overwrite=True))
    lineage = Lineage(
        request=request.hash,
        token=uuid.uuid4().hex,
        boxscribe=installed_version("boxscribe"),
        model=run.manifest.model,
        preset=run.manifest.preset,
        settings=run.manifest.settings,
        weights_sha256=run.weights_sha256(),
        init_from=str(parent.location) if parent else None,
        datasets={name: DatasetLineage.of(int(one.location.name), one) for name, one in request.datasets.items()},
        scores=scores.of(run),
    )
    lock.confirm()
    return add_version(request.store, run.location, lineage)

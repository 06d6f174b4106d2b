"""Run the training loop on several workers with Ray Train, and restart it from the last checkpoint when one fails.

Each attempt is a fixed-size `TorchTrainer`. The restart loop is ours because Ray's never resets its failure count,
retries bad input, and waits for capacity without limit. Its elastic mode resizes on a timer and not at a checkpoint,
and holds a killed driver's resources for three minutes.
"""

import logging
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import ray
import ray.train
from pyarrow.fs import FSSpecHandler, PyFileSystem
from ray.train import FailureConfig, RunConfig, ScalingConfig
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchTrainer, get_device

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.options import Backend, Resources
from boxscribe.schemas.dataset import MANIFEST
from boxscribe.schemas.run_files import CHECKPOINTS, VOCABULARY
from boxscribe.storage.location import Location
from boxscribe.training.data.loader import Worker
from boxscribe.training.engine.checkpoint import CHECKPOINT, Checkpoint
from boxscribe.training.engine.checkpoint_files import last_checkpoint, prune_checkpoints, ray_checkpoints
from boxscribe.training.engine.loop import Loop
from boxscribe.training.engine.metrics_log import record
from boxscribe.training.engine.single_process import open_loop
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.ray_train import capacity
from boxscribe.training.ray_train.capacity import Bundle, PendingWorkers
from boxscribe.training.ray_train.cluster import is_private
from boxscribe.training.ray_train.head_watch import is_head_lost, require_head
from boxscribe.training.ray_train.rendezvous import torch_config
from boxscribe.training.ray_train.worker_errors import WorkersFailedError, explain, recording_errors

_log = logging.getLogger(__name__)

_MAX_RESTARTS = 2
"""The most restarts in a row without a new checkpoint."""

_RAYS_LIST = f"{CHECKPOINTS}/checkpoint_manager_snapshot.json"
"""Ray's list of a run's checkpoints. No attempt inherits it, as we find and prune them ourselves.

Ray refuses to start if a kill has cut the list short, or if the list names a checkpoint that is gone.
"""


def fit(spec: TrainSpec, out: Location, resources: Resources) -> Checkpoint:
    """Train to the end, from the last checkpoint in `out` if it has one."""
    deadline = time.monotonic() + resources.wait
    bundle, failures = capacity.worker_resources(resources, deadline), 0
    while True:
        workers = capacity.wait_for_workers(resources, bundle, deadline)
        if not is_private():
            _log.info(f"  starting {capacity.describe_workers(workers, bundle)}")
        before = ray_checkpoints(out).keys()
        try:
            with _pending_workers(bundle, resources.workers - workers) as pending:
                work = partial(_train_worker, spec, out, resources.accumulate, pending)
                result = run_workers(work, out, workers, bundle, resources.backend)
            if result.return_value is None:
                _log.info("  the cluster has capacity for more workers")
            elif (last := last_checkpoint(out)) and last.state.step == result.return_value:
                return last
            else:
                raise InfrastructureError(f"The last checkpoint in {out} is damaged. The same command trains it again.")
        except WorkersFailedError as error:
            failures = 1 if ray_checkpoints(out).keys() - before else failures + 1
            if failures > _MAX_RESTARTS:
                raise
            _log.warning(f"  a worker failed, so training goes back to its last checkpoint: {error.cause}")
        deadline = time.monotonic() + resources.wait


def run_workers(
    work: Callable[[], object], out: Location, workers: int, bundle: Bundle, backend: Backend | None = None
) -> "ray.train.Result":
    # NCCL refuses two workers on one GPU.
    backend = backend or ("nccl" if bundle.get("GPU") == 1 else "gloo")
    (out / _RAYS_LIST).remove()
    trainer = TorchTrainer(
        lambda: recording_errors(work),
        torch_config=torch_config(backend),
        scaling_config=ScalingConfig(num_workers=workers, use_gpu="GPU" in bundle, resources_per_worker=dict(bundle)),
        run_config=RunConfig(
            name=CHECKPOINTS,
            storage_path=out.path,
            storage_filesystem=None if out.is_local else PyFileSystem(FSSpecHandler(out.filesystem)),
            failure_config=FailureConfig(max_failures=0, controller_failure_limit=0, max_preemption_failures=0),
        ),
    )
    try:
        with _interruptible():
            return trainer.fit()
    except (ray.train.TrainingFailedError, ray.exceptions.RayError) as error:
        require_head()
        raise explain(error, out) from None


@contextmanager
def _pending_workers(bundle: Bundle, count: int) -> Iterator[PendingWorkers]:
    pending = PendingWorkers(bundle, count)
    try:
        yield pending
    finally:
        if not is_head_lost():
            pending.close()


def _train_worker(spec: TrainSpec, out: Location, accumulate: int, pending: PendingWorkers) -> int | None:
    """Train to the end and return the last step, or stop at the first checkpoint at which more workers could join."""
    _require_shared_storage(spec, out)
    context = ray.train.get_context()
    worker = Worker(context.get_world_rank(), context.get_world_size())
    loop = open_loop(spec, worker, get_device(), out, accumulate)
    if worker.rank == 0:
        pending.open()
    for _ in loop.run():
        _report(loop, out)
        if pending.count and broadcast_from_rank_zero(worker.rank == 0 and pending.granted() > 0):
            break
    return loop.state.step if loop.is_done() else None


def _require_shared_storage(spec: TrainSpec, out: Location) -> None:
    for folder, file in [(out, VOCABULARY), *((dataset.location, MANIFEST) for dataset in spec.datasets)]:
        if not (folder / file).is_file():
            raise InputError(
                f"The worker on {socket.gethostname()} can't find {folder}. "
                "Keep it in object storage, or on a disk that every node has under that path."
            )


def _report(loop: Loop, out: Location) -> None:
    if loop.worker.rank > 0:
        ray.train.report({})
        return
    if loop.state.history.epochs:
        record(loop.state.history, out)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / CHECKPOINT).write_bytes(loop.checkpoint().to_bytes())
        # A checkpoint is named by its step, so that one which is lost and written again doesn't count as progress.
        step = loop.state.step
        ray.train.report({"step": step}, ray.train.Checkpoint.from_directory(folder), f"step-{step}")
    prune_checkpoints(out, step)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Turn the exit of Ray's Ctrl-C handler into `KeyboardInterrupt`, and restore the handler that Ray replaces."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit:
        raise KeyboardInterrupt from None
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)

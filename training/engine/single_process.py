"""Run the training loop in this process. One local worker needs no cluster, which takes many seconds to start."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from boxscribe.options import Resources
from boxscribe.storage.location import Location
from boxscribe.training.data.loader import Worker
from boxscribe.training.engine.checkpoint import Checkpoint
from boxscribe.training.engine.checkpoint_files import last_checkpoint, save_checkpoint
from boxscribe.training.engine.loop import Loop
from boxscribe.training.engine.metrics_log import record, step_recorder
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.optim.gpus import choose_device

MAX_THREADS = 8
"""The most threads of a worker on a CPU. The models' operations are too small for more."""


def open_loop(spec: TrainSpec, worker: Worker, device: torch.device, out: Location, accumulate: int) -> Loop:
    loop = Loop(spec, worker, device, accumulate)
    if worker.rank == 0:
        loop.on_step = step_recorder(out)
    if checkpoint := last_checkpoint(out):
        loop.restore(checkpoint)
    return loop


def fit_in_process(spec: TrainSpec, out: Location, resources: Resources) -> Checkpoint:
    """Train to the end, from the last checkpoint in `out` if it has one."""
    device = choose_device(resources.device)
    with _as_a_worker(device):
        return _run(open_loop(spec, Worker(), device, out, resources.accumulate), out)


def _run(loop: Loop, out: Location) -> Checkpoint:
    for history in loop.run():
        if history.epochs:
            record(history, out)
        save_checkpoint(loop.checkpoint(), out)
    return loop.checkpoint()


@contextmanager
def _as_a_worker(device: torch.device) -> Iterator[None]:
    """Use the threads that a Ray worker would, and give back the program's threads, random state and GPU memory."""
    threads = torch.get_num_threads()
    torch.set_num_threads(min(threads, MAX_THREADS))
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        torch.cuda.empty_cache()

"""Run the training loop in this process. Many short runs would spend most of their time on starting Ray."""

import torch

from boxscribe.schemas.run_files import CHECKPOINTS
from boxscribe.storage.location import Location
from boxscribe.training.data.loader import Worker
from boxscribe.training.engine.checkpoint import CHECKPOINT, Checkpoint
from boxscribe.training.engine.loop import Loop, TrainSpec
from boxscribe.training.engine.metrics_log import record

STARTING_POINT = f"{CHECKPOINTS}/{CHECKPOINT}"
"""Where every worker starts, unless Ray has a checkpoint of its own."""


def open_loop(spec: TrainSpec, worker: Worker, device: torch.device, out: Location, accumulate: int) -> Loop:
    loop = Loop(spec, worker, device, accumulate)
    if (out / STARTING_POINT).is_file():
        loop.restore(Checkpoint.from_bytes((out / STARTING_POINT).read_bytes()))
    return loop


def fit_in_process(spec: TrainSpec, out: Location, accumulate: int = 1) -> Checkpoint:
    """Train to the end, from where an earlier call left off."""
    loop = open_loop(spec, Worker(), torch.device("cuda" if torch.cuda.is_available() else "cpu"), out, accumulate)
    for history in loop.run():
        if history.epochs:
            record(history, out)
        (out / STARTING_POINT).write_bytes(loop.checkpoint().to_bytes())
    return loop.checkpoint()

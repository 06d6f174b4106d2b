"""Log a training run's metrics. The first worker writes the history to the run folder, and the driver follows it."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from boxscribe.errors import InputError
from boxscribe.schemas.run_files import HISTORY, STEP, TENSORBOARD
from boxscribe.storage.location import Location
from boxscribe.training.engine.spec import TrainSpec
from boxscribe.training.history import Epoch, History

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_STEP_SECONDS = 5
_SILENT_SECONDS = 30


def record(history: History, run: Location) -> None:
    """Write the history, and the last epoch's own TensorBoard file, as object storage can't append to one."""
    epoch = history.epochs[-1]
    scalars = {"train/loss": epoch.loss, "train/learning_rate": epoch.learning_rate, "train/seconds": epoch.seconds}
    if epoch.valid:
        scalars |= {"valid/loss": epoch.valid.loss, f"valid/{epoch.valid.metric}": epoch.valid.score}
    summary = Summary(value=[Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()])
    with (run / TENSORBOARD / f"events.out.tfevents.{epoch.number:06}").create() as file:
        RecordWriter(file).write(Event(wall_time=time.time(), step=epoch.step, summary=summary).SerializeToString())
    history.write(run / HISTORY)


def step_recorder(run: Location) -> Callable[[int], None]:
    """Return a function that is given each step's number, and writes one to the run folder every few seconds."""
    written = -math.inf

    def record_step(step: int) -> None:
        nonlocal written
        if time.monotonic() - written > _STEP_SECONDS:
            (run / STEP).write_text(str(step))
            written = time.monotonic()

    return record_step


@contextmanager
def following(run: Location, spec: TrainSpec) -> Iterator[None]:
    """Log a line for each epoch that ends during the block, and the step that a long one has reached."""
    shown = len(_epochs(run))
    if shown:
        _log.info(f"  resuming after epoch {shown}")
    (run / STEP).remove()
    stop = threading.Event()

    def follow(shown: int) -> None:
        stopped, logged = False, time.monotonic()
        while not stopped:
            stopped = stop.wait(_POLL_SECONDS)
            for epoch in _epochs(run)[shown:]:
                _log.info(_line(epoch, spec.epochs))
                shown, logged = epoch.number, time.monotonic()
            if time.monotonic() - logged > _SILENT_SECONDS:
                _log.info(_step_line(run, spec))
                logged = time.monotonic()

    thread = threading.Thread(target=follow, args=(shown,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _epochs(run: Location) -> tuple[Epoch, ...]:
    """The finished epochs, or none while the history is missing or out of reach, which must not end the run."""
    with suppress(OSError, InputError):
        return History.read(run / HISTORY).epochs
    return ()


def _step_line(run: Location, spec: TrainSpec) -> str:
    with suppress(OSError, InputError):
        return f"  step {int((run / STEP).read_bytes()):,} of {spec.epochs * spec.epoch_steps:,}"
    return "  waiting for the workers"


def _line(epoch: Epoch, epochs: int) -> str:
    line = f"  epoch {epoch.number:{len(str(epochs))}}/{epochs}  loss {epoch.loss:6.3f}"
    if epoch.valid:
        line += f"  valid loss {epoch.valid.loss:6.3f}  {epoch.valid.metric.upper()} {epoch.valid.score:5.1f}"
    return f"{line}  {epoch.seconds:4.0f} s"

"""Log a training run's metrics. The first worker writes the history to the run folder, and the driver follows it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from boxscribe.errors import InputError
from boxscribe.schemas.run_files import HISTORY, TENSORBOARD
from boxscribe.storage.location import Location
from boxscribe.training.history import Epoch, History

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5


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


@contextmanager
def following(run: Location, epochs: int) -> Iterator[None]:
    """Log a line for each epoch that ends during the block."""
    shown = len(_epochs(run))
    if shown:
        _log.info(f"  resuming after epoch {shown}")
    stop = threading.Event()

    def follow(shown: int) -> None:
        stopped = False
        while not stopped:
            stopped = stop.wait(_POLL_SECONDS)
            for epoch in _epochs(run)[shown:]:
                _log.info(_line(epoch, epochs))
                shown = epoch.number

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


def _line(epoch: Epoch, epochs: int) -> str:
    line = f"  epoch {epoch.number:{len(str(epochs))}}/{epochs}  loss {epoch.loss:6.3f}"
    if epoch.valid:
        line += f"  valid loss {epoch.valid.loss:6.3f}  {epoch.valid.metric.upper()} {epoch.valid.score:5.1f}"
    return f"{line}  {epoch.seconds:4.0f} s"

"""Find the checkpoint from which a run resumes, whether Ray Train or a lone process wrote it."""

import logging
import re

from boxscribe.errors import InputError
from boxscribe.schemas.run_files import CHECKPOINTS
from boxscribe.storage.location import Location
from boxscribe.training.engine.checkpoint import CHECKPOINT, Checkpoint

_log = logging.getLogger(__name__)

STARTING_POINT = f"{CHECKPOINTS}/{CHECKPOINT}"
"""The first weights, and then a lone process's last checkpoint. Any checkpoint of Ray's beside it is newer."""

_OF_RAY = re.compile(rf"step-(\d+)/{re.escape(CHECKPOINT)}")


def last_checkpoint(out: Location) -> Checkpoint | None:
    """The newest checkpoint that is whole, or None if the run has none."""
    for file in reversed(ray_checkpoints(out).values()):
        try:
            return Checkpoint.from_bytes(file.read_bytes())
        except InputError:  # Ray doesn't write atomically.
            _log.warning(f"  {file} is damaged, so training goes further back")
    return Checkpoint.from_bytes((out / STARTING_POINT).read_bytes()) if (out / STARTING_POINT).is_file() else None


def save_checkpoint(checkpoint: Checkpoint, out: Location) -> None:
    """Write a lone process's checkpoint, and delete the older ones of Ray."""
    (out / STARTING_POINT).write_bytes(checkpoint.to_bytes())
    for name in {name.partition("/")[0] for name in (out / CHECKPOINTS).files()} - {CHECKPOINT}:
        (out / CHECKPOINTS / name).remove()


def prune_checkpoints(out: Location, newest: int) -> None:
    """Of Ray's checkpoints from before the step `newest`, keep only the last."""
    for file in [file for step, file in ray_checkpoints(out).items() if step < newest][:-1]:
        file.parent.remove()


def ray_checkpoints(out: Location) -> dict[int, Location]:
    """The files of Ray's checkpoints by their steps, the oldest first."""
    steps = sorted((int(found[1]), name) for name in (out / CHECKPOINTS).files() if (found := _OF_RAY.fullmatch(name)))
    return {step: out / CHECKPOINTS / name for step, name in steps}

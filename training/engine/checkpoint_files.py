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
    steps = sorted((int(found[1]), name) for name in (out / CHECKPOINTS).files() if (found := _OF_RAY.fullmatch(name)))
    for _, name in reversed(steps):
        try:
            return Checkpoint.from_bytes((out / CHECKPOINTS / name).read_bytes())
        except InputError:  # Ray doesn't write atomically.
            _log.warning(f"  {out / CHECKPOINTS / name} is damaged, so training goes further back")
    return Checkpoint.from_bytes((out / STARTING_POINT).read_bytes()) if (out / STARTING_POINT).is_file() else None


def save_checkpoint(checkpoint: Checkpoint, out: Location) -> None:
    """Write a lone process's checkpoint, and delete the older ones of Ray."""
    (out / STARTING_POINT).write_bytes(checkpoint.to_bytes())
    for name in {name.partition("/")[0] for name in (out / CHECKPOINTS).files()} - {CHECKPOINT}:
        (out / CHECKPOINTS / name).remove()

"""Tell a training run that has learned from one that has diverged or stood still."""

from collections.abc import Mapping

from boxscribe.errors import CheckFailedError, InputError
from boxscribe.schemas.rows import Split
from boxscribe.training.history import History

_DIVERGED = 2.0
"""A loss has diverged if it has grown to this many times what it was, and by `_LEAST_RISE`."""
_LEAST_RISE = 1.0
_IMPROVED = 0.999


def require_progress(history: History, losses: Mapping[Split, float]) -> None:
    """Raise an error unless training has learned. `losses` are the last or the kept weights', if lower."""
    last = history.epochs[-1].loss
    before = min(history.start.get("train", last), *(epoch.loss for epoch in history.epochs))
    if last > max(_DIVERGED * before, before + _LEAST_RISE):
        raise InputError(
            f"Training diverged: the loss rose from {before:.3g} to {last:.3g}. "
            "Set a lower learning_rate, and add --overwrite."
        )
    if history.start and not any(losses[split] < _IMPROVED * loss for split, loss in history.start.items()):
        raise CheckFailedError(
            f"Training ended no better than it began: the loss went from {history.start['train']:.3f} to "
            f"{losses['train']:.3f}, so no model was kept. Change learning_rate or epochs, and add --overwrite."
        )

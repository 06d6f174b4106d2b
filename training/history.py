"""The history of a training run: each epoch's loss and validation scores."""

from boxscribe.schemas.base import StrictModel, VersionedJson
from boxscribe.schemas.rows import Split


class Validation(StrictModel):
    loss: float
    metric: str
    score: float


class Epoch(StrictModel):
    number: int
    """The epoch's number, from 1."""
    step: int
    seconds: float
    learning_rate: float
    loss: float
    valid: Validation | None
    """The results on the valid split, or None if it has no rows."""


class History(VersionedJson):
    epochs: tuple[Epoch, ...] = ()
    start: dict[Split, float] = {}
    """The loss of the first weights on a sample of each split. Runs of earlier releases lack it."""

    @property
    def best(self) -> Epoch:
        """The best epoch by validation score, then by loss. Without validation, it is the last."""
        return max(self.epochs, key=lambda e: (e.valid.score, -e.valid.loss) if e.valid else (e.number, 0))

    def has_stalled(self, patience: int) -> bool:
        """Whether neither the score nor the loss has improved in the last `patience` epochs.

        Either alone would mislead: the loss worsens before the score does, and the score of a few rows is noisy.
        """
        results = [epoch.valid for epoch in self.epochs if epoch.valid]
        before, recent = results[:-patience], results[-patience:]
        return bool(before) and (
            max(result.score for result in recent) <= max(result.score for result in before)
            and min(result.loss for result in recent) >= min(result.loss for result in before)
        )

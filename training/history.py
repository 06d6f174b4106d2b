"""How far a training has come, and what each epoch gave."""

from collections.abc import Sequence

from boxscribe.schemas.base import StrictModel, VersionedJson


class Validation(StrictModel):
    loss: float
    metric: str
    score: float


class Epoch(StrictModel):
    number: int
    """From 1."""
    step: int
    seconds: float
    learning_rate: float
    loss: float
    valid: Validation | None
    """None where there are no rows to validate on."""


class History(VersionedJson):
    epochs: tuple[Epoch, ...] = ()

    @property
    def best(self) -> Epoch:
        """By score, then by loss. Without validation, the last."""
        return max(self.epochs, key=lambda e: (e.valid.score, -e.valid.loss) if e.valid else (e.number, 0))

    def has_stalled(self, patience: int) -> bool:
        """Whether neither the score nor the loss has improved for so many epochs.

        Either alone would mislead: the loss turns before the score does, and the score of a few rows is noise.
        """
        results: Sequence[Validation] = [epoch.valid for epoch in self.epochs if epoch.valid]
        before, recent = results[:-patience], results[-patience:]
        return bool(before) and (
            max(result.score for result in recent) <= max(result.score for result in before)
            and min(result.loss for result in recent) >= min(result.loss for result in before)
        )

"""A model's output for one table: a sentence or a plan."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boxscribe.schemas.rows import Field
from boxscribe.schemas.spans import Claim, Span


@dataclass(frozen=True)
class PlanStep:
    """One step of a plan: token `token` of the table's field `field`."""

    field: int
    token: int
    key: str
    text: str


@dataclass(frozen=True)
class Word:
    """One token of a sentence. If it came from the table, it is token `token` of field `field`."""

    text: str
    field: int | None = None
    token: int | None = None
    key: str | None = None
    unsupported: Claim | None = None


@dataclass(frozen=True)
class Attention:
    """A generator's attention over the table's tokens, at each word that it wrote."""

    fields: Sequence[Field]
    place_W2: NDArray[np.int32]
    """The field and the position in it of each token that was read."""
    weight_TW: NDArray[np.float32]


@dataclass(frozen=True)
class Prediction:
    """A generator's sentence, a planner's plan, or both if a planner was chained to a realizer.

    Attributes:
        tokens: The tokens of the sentence, or of the plan where there is none.
        sentence: The detokenized text.
        plan: The table's tokens to mention, in order.
        words: Each token of the sentence, with the field that it came from, and why the table doesn't support it.
        attention: The generator's attention at each word.
        unsupported: The spans of the sentence's tokens that the table doesn't support.
        confidence: The estimated chance that the sentence is true, or None if the run has no calibration.
        candidates: If they were asked for, the best sentences, of which the first is this one.
        is_withheld: Whether the sentence is empty because its confidence was too low.
        truncated: The keys of the fields that the model didn't read to their end.
    """

    tokens: Sequence[str]
    sentence: str | None = None
    plan: Sequence[PlanStep] | None = None
    words: Sequence[Word] | None = None
    attention: Attention | None = dataclasses.field(default=None, compare=False, repr=False)
    unsupported: Sequence[Span] = ()
    confidence: float | None = dataclasses.field(default=None, compare=False)
    candidates: Sequence["Prediction"] = ()
    is_withheld: bool = False
    truncated: Sequence[str] = ()

    @property
    def text(self) -> str:
        """The sentence, or else the tokens with spaces between them."""
        return " ".join(self.tokens) if self.sentence is None else self.sentence

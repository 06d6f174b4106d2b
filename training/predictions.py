"""What a model makes of a table, in words."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from boxscribe.schemas.rows import Field

Claim = Literal["name", "number"]


@dataclass(frozen=True)
class PlanStep:
    """Token `token` of the table's field `field`."""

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
    """Where a generator looked as it wrote each word."""

    fields: Sequence[Field]
    place_W2: NDArray[np.int32]
    """The field and the place in it of each token that was read."""
    weight_TW: NDArray[np.float32]


@dataclass(frozen=True)
class Prediction:
    """A generator's sentence, a planner's plan, or both if they were chained. `tokens` are those of the last."""

    tokens: Sequence[str]
    sentence: str | None = None
    plan: Sequence[PlanStep] | None = None
    words: Sequence[Word] | None = None
    attention: Attention | None = dataclasses.field(default=None, compare=False, repr=False)

"""What raters answered, wherever it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass

from boxscribe.rating.criteria import Criterion


@dataclass(frozen=True)
class Rating:
    rater: str
    table: str
    system: str
    criterion: str
    value: float


@dataclass(frozen=True)
class Comment:
    """What a rater wrote beside a system's sentence."""

    rater: str
    table: str
    system: str
    text: str


@dataclass(frozen=True)
class Study:
    systems: Sequence[str]
    criteria: Sequence[Criterion]
    ratings: Sequence[Rating]
    comments: Sequence[Comment]

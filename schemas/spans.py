"""The parts of a sentence that its table doesn't support."""

from dataclasses import dataclass
from typing import Literal

Claim = Literal["name", "number", "word", "role"]
"""What is unsupported: a name, a number or another word that the table lacks, or one that it has in another role."""


@dataclass(frozen=True)
class Span:
    """The tokens from `start` up to `end`, which the table doesn't support."""

    start: int
    end: int
    kind: Claim

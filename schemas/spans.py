"""The parts of a sentence that its table doesn't support."""

from collections.abc import Sequence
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


def token_offsets(text: str, tokens: Sequence[str]) -> dict[int, tuple[int, int]]:
    """Where each token starts and ends in the text, by its index. One that the text lacks is left out."""
    spans, end = {}, 0
    for index, token in enumerate(tokens):
        if (start := text.find(token, end)) >= 0:
            end = start + len(token)
            spans[index] = start, end
    return spans

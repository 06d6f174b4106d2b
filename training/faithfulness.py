"""The rule of `--faithful`: which numbers and names of a vocabulary a table lacks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import fold
from boxscribe.schemas.writing_systems import ascii_digits

_NUMBER = re.compile(r"0*(\d+(?:[.,]\d+)*)")


def numbers(tokens: Iterable[str]) -> set[str]:
    """The runs of digits, with their inner separators and without leading zeros: 44th and 44.0 hold 44."""
    return {number.removesuffix(".0") for number in _NUMBER.findall(ascii_digits(" ".join(tokens)))}


@dataclass(frozen=True)
class TableFacts:
    """The numbers and the folded words of one table."""

    numbers: set[str]
    words: set[str]

    @classmethod
    def of(cls, fields: Sequence[Field]) -> "TableFacts":
        tokens = [token for field in fields for token in field.tokens]
        return cls(numbers(tokens), set(map(fold, tokens)))


class FactWords:
    """The numbers and names of an output vocabulary. They state a fact, and so need the table's support."""

    def __init__(self, output_words: Iterable[str], names: Iterable[str]) -> None:
        self._numbers = {word: found for word in output_words if (found := numbers([word]))}
        self._names = {word: fold(word) for word in names if word not in self._numbers}

    def unsupported(self, facts: TableFacts) -> list[str]:
        """The numbers and names that a table lacks."""
        numbers = (word for word, found in self._numbers.items() if not found <= facts.numbers)
        return [*numbers, *(word for word, folded in self._names.items() if folded not in facts.words)]

"""Which numbers and names a table supports."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import fold
from boxscribe.schemas.writing_systems import ascii_digits
from boxscribe.training.data.vocabulary import Vocabulary
from boxscribe.training.predictions import Claim

_NUMBER = re.compile(r"0*(\d+(?:[.,]\d+)*)")


def numbers(tokens: Iterable[str]) -> set[str]:
    """The runs of digits, with their inner separators and without leading zeros: 44th holds 44."""
    return set(_NUMBER.findall(ascii_digits(" ".join(tokens))))


@dataclass(frozen=True)
class TableFacts:
    """What one table holds."""

    numbers: set[str]
    words: set[str]

    @classmethod
    def of(cls, fields: Sequence[Field]) -> "TableFacts":
        tokens = [token for field in fields for token in field.tokens]
        return cls(numbers(tokens), set(map(fold, tokens)))


@dataclass(frozen=True)
class FactWords:
    """The words of a vocabulary that state a fact, and so need a table's support. Other words can only be copied."""

    vocabulary: Vocabulary
    lang: str

    def unsupported(self, word: str, support: TableFacts) -> Claim | None:
        if held := self._numbers.get(word):
            return None if held <= support.numbers else "number"
        return "name" if word in self._names and self._names[word] not in support.words else None

    def forbidden(self, support: TableFacts) -> NDArray[np.bool_]:
        """Over the sayable words."""
        forbidden_V = np.zeros(self.vocabulary.sayable, np.bool_)
        words = [word for word, held in self._numbers.items() if not held <= support.numbers]
        words += [word for word, folded in self._names.items() if folded not in support.words]
        forbidden_V[self.vocabulary.word_numbers(words)] = True
        return forbidden_V

    @cached_property
    def _numbers(self) -> dict[str, set[str]]:
        return {word: held for word in self.vocabulary.words[: self.vocabulary.sayable] if (held := numbers([word]))}

    @cached_property
    def _names(self) -> dict[str, str]:
        return {word: fold(word) for word in self.vocabulary.names.get(self.lang, ()) if word not in self._numbers}

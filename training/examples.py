"""A row in numbers. `training.batches` has the legend of the shapes.

A *word* is a number with an embedding. A *symbol* is a number that a generator can choose: a sayable word, or past
those, the first place in the table at which some other word stands. So equal spellings have equal symbols.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from schemas.rows import Field, Mention, Row, Table
from schemas.scripts import lower
from training.plans import gold_plan_table
from training.ranges import Count
from training.traits import traits
from training.vocabulary import END, UNKNOWN, Vocabulary, owners

Numbers = NDArray[np.int32]
Reads = Literal["table", "plan"]

_BLANK = Field(key="", value="", tokens=[""])
"""Stands in for an empty table, as attention needs something to attend to."""


@dataclass(frozen=True)
class Limits:
    """How much of a row a model reads."""

    max_fields: Count = 100
    max_field_tokens: Count = 50
    max_table_tokens: Count = 500
    max_target_tokens: Count = 100
    sort_fields: bool = False
    """Whether fields are read in the alphabetical order of their keys."""


@dataclass(frozen=True)
class Example:
    lang: int
    key_M: Numbers
    owner_M2: Numbers
    """Each field's entity and group as keys, or END where it has none."""
    length_M: Numbers
    word_W: Numbers
    symbol_W: Numbers
    trait_WK: NDArray[np.bool_]
    place_W2: Numbers
    """Each token's field and place in the table as it was given."""
    sentence_T: Numbers
    """Symbols, then END."""
    capital_T: NDArray[np.bool_]
    plan_T: Numbers
    """1 + each mentioned token's index, then END."""


@dataclass(frozen=True)
class Numbering:
    """Turns tables and rows into examples."""

    vocabulary: Vocabulary
    limits: Limits
    reads: Reads = "table"

    def source(self, row: Row) -> Table:
        """What the model is given of a row."""
        return gold_plan_table(row) if self.reads == "plan" else row.table

    def row(self, row: Row) -> Example:
        return self.table(self.source(row), row.sentence_tokens, row.plan if self.reads == "table" else ())

    def table(self, table: Table, sentence: Sequence[str] = (), plan: Sequence[Mention] = ()) -> Example:
        vocabulary, longest = self.vocabulary, self.limits.max_target_tokens
        filled = [(index, field) for index, field in enumerate(table.fields) if field.tokens]
        fields = dict(filled[: self.limits.max_fields]) or {0: _BLANK}
        if self.limits.sort_fields:
            fields = dict(sorted(fields.items(), key=lambda item: item[1].key))
        lengths = _shorten([len(field.tokens) for field in fields.values()], self.limits)
        shown = [field.tokens[:length] for field, length in zip(fields.values(), lengths, strict=True)]
        words = [lower(token) for tokens in shown for token in tokens]
        numbers, sayable = vocabulary.word_numbers(words), vocabulary.sayable

        symbols: dict[str, int] = {}
        for index, (word, number) in enumerate(zip(words, numbers, strict=True)):
            symbols.setdefault(word, number if UNKNOWN < number < sayable else sayable + index)
        said = [lower(token) for token in sentence[:longest]]
        unshown = [number if number < sayable else UNKNOWN for number in vocabulary.word_numbers(said)]

        places = [(index, token) for index, length in zip(fields, lengths, strict=True) for token in range(length)]
        pointers = dict(zip(places, count(1)))
        mentioned = dict.fromkeys((mention.field, mention.token) for mention in plan)
        return Example(
            lang=vocabulary.langs.index(table.lang),
            key_M=_array([vocabulary.key_number(field.key) for field in fields.values()]),
            owner_M2=np.array(
                [[vocabulary.key_number(name) if name else END for name in owners(field)] for field in fields.values()],
                np.int32,
            ),
            length_M=_array(lengths),
            word_W=_array(numbers),
            symbol_W=_array([symbols[word] for word in words]),
            trait_WK=traits(list(fields.values()), lengths, words),
            place_W2=_array(list(chain.from_iterable(places))).reshape(-1, 2),
            sentence_T=_array([*map(symbols.get, said, unshown), END]),
            capital_T=np.array([*(token != token.lower() for token in sentence[:longest]), False]),
            plan_T=_array([*[pointers[place] for place in mentioned if place in pointers][:longest], END]),
        )


def _shorten(lengths: Sequence[int], limits: Limits) -> list[int]:
    """Cut the longest fields until the table fits, so that where a field stands doesn't decide its fate."""
    cap = min(max(lengths), limits.max_field_tokens)
    while cap > 1 and sum(min(length, cap) for length in lengths) > limits.max_table_tokens:
        cap -= 1
    return [min(length, cap) for length in lengths]


def _array(numbers: Sequence[int]) -> Numbers:
    return np.array(numbers, np.int32)

"""A row in numbers. `boxscribe.training.data.batch` has the legend of the shapes.

A *word* is a number with an embedding. A *symbol* is a number that a generator can choose: a sayable word, or past
those, the first place in the table at which some other word stands. So equal spellings have equal symbols.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from boxscribe.schemas.ragged import Integers, split
from boxscribe.schemas.rows import Field, Mention, Row, Table, rows_from_arrow
from boxscribe.training.data.columnar import ColumnarRows
from boxscribe.training.data.plan_table import gold_plan_table
from boxscribe.training.data.token_features import traits
from boxscribe.training.data.truncation import Limits, TruncatedTables
from boxscribe.training.data.vocabulary import END, UNKNOWN, Vocabulary, owners

Numbers = NDArray[np.int32]
Reads = Literal["table", "plan"]

_BLANK = Field(key="", value="", tokens=[""])
"""Stands in for an empty table, as attention needs something to attend to."""


@dataclass(frozen=True)
class EncodedRow:
    lang: int
    key_M: Numbers
    owner_M2: Numbers
    """Each field's entity and group as keys, or END where it has none."""
    length_M: Numbers
    word_W: Numbers
    extended_id_W: Numbers
    feature_WK: NDArray[np.bool_]
    place_W2: Numbers
    """Each token's field and place in the table as it was given."""
    sentence_T: Numbers
    """Symbols, then END."""
    capital_T: NDArray[np.bool_]
    plan_T: Numbers
    """1 + each mentioned token's index, then END."""


@dataclass(frozen=True)
class Numbering:
    """Turns tables and rows into examples. A call has a fixed cost of several rows, so give it many."""

    vocabulary: Vocabulary
    limits: Limits
    reads: Reads = "table"

    def source(self, row: Row) -> Table:
        """What the model is given of a row."""
        return gold_plan_table(row) if self.reads == "plan" else row.table

    def arrow(self, rows: pa.Table) -> list[EncodedRow]:
        """As `rows`, but about three times as fast where the tables can be read as they are stored."""
        if self.reads == "table" and not (columns := ColumnarRows.from_arrow(rows)).has_empty_table:
            return self._examples(columns)
        return self.rows(rows_from_arrow(rows))

    def rows(self, rows: Sequence[Row]) -> list[EncodedRow]:
        tables, sentences = [_filled(self.source(row)) for row in rows], [row.sentence_tokens for row in rows]
        plans = [row.plan if self.reads == "table" else () for row in rows]
        return self._examples(ColumnarRows.of(tables, sentences, plans))

    def tables(self, tables: Sequence[Table]) -> list[EncodedRow]:
        nothing = [()] * len(tables)
        return self._examples(ColumnarRows.of(list(map(_filled, tables)), nothing, nothing))

    def row(self, row: Row) -> EncodedRow:
        return self.rows([row])[0]

    def table(self, table: Table, sentence: Sequence[str] = (), plan: Sequence[Mention] = ()) -> EncodedRow:
        return self._examples(ColumnarRows.of([_filled(table)], [sentence], [plan]))[0]

    def _examples(self, columns: ColumnarRows) -> list[EncodedRow]:
        if not columns.lang_B:
            return []
        view, vocabulary = TruncatedTables(columns, self.limits), self.vocabulary
        word_D = _array(vocabulary.word_numbers(view.word_D))
        word_W = word_D[view.tokens.value_N]
        is_sayable_W = (word_W > UNKNOWN) & (word_W < vocabulary.sayable)
        extended_id_W = np.where(is_sayable_W, word_W, vocabulary.sayable + view.tables.position_N[view.first_W])
        field_W = columns.keys.position_N[view.fields.value_N][view.tokens.list_N]

        of_fields = {
            "key_M": _array(list(map(vocabulary.key_number, columns.keys.value_N[view.fields.value_N]))),
            "owner_M2": self._owners(view),
            "length_M": _array(view.tokens.length_L),
        }
        of_tokens = {
            "word_W": word_W,
            "extended_id_W": _array(extended_id_W),
            "feature_WK": traits(view),
            "place_W2": _array(np.column_stack([field_W, view.tokens.position_N])),
        }
        parts: dict[str, Sequence[Any]] = {
            "lang": list(map(vocabulary.langs.index, columns.lang_B)),
            **{name: split(part, view.fields.length_L) for name, part in of_fields.items()},
            **{name: split(part, view.tables.length_L) for name, part in of_tokens.items()},
            **self._sentences(view, word_D, extended_id_W),
            "plan_T": self._plans(view),
        }
        return [EncodedRow(**dict(zip(parts, row, strict=True))) for row in zip(*parts.values(), strict=True)]

    def _owners(self, view: TruncatedTables) -> Numbers:
        fields, number = view.fields.value_N, self.vocabulary.key_number
        pairs = list(zip(view.columns.entity_M[fields], view.columns.group_M[fields], strict=True))
        numbers = {pair: [number(name) if name else END for name in owners(*pair)] for pair in set(pairs)}
        return _array([numbers[pair] for pair in pairs])

    def _sentences(
        self, view: TruncatedTables, word_D: Numbers, extended_id_W: Integers
    ) -> dict[str, list[NDArray[Any]]]:
        whole = view.columns.sentences
        length_B = whole.length_L.clip(max=self.limits.max_target_tokens)
        said = whole.take(np.arange(len(length_B)), length_B)
        word_N, found_N = word_D[said.value_N], view.find_words(said)
        unshown_N = np.where(word_N < self.vocabulary.sayable, word_N, UNKNOWN)
        extended_id_N = _array(np.where(found_N >= 0, extended_id_W[found_N], unshown_N))
        capital_N = np.array([token != token.lower() for token in view.columns.spelling_D])[said.value_N]
        ends = length_B.cumsum()
        return {
            "sentence_T": split(np.insert(extended_id_N, ends, END), length_B + 1),
            "capital_T": split(np.insert(capital_N, ends, False), length_B + 1),
        }

    def _plans(self, view: TruncatedTables) -> list[Numbers]:
        """A token counts where it is first mentioned, and only if it is read."""
        fields, tokens = view.columns.mentioned_fields, view.columns.mentioned_tokens
        found_N = view.find_tokens(view.columns.keys.find(fields.list_N, fields.value_N), tokens.value_N)
        pointer_N = np.where(found_N >= 0, 1 + view.tables.position_N[found_N], END)
        plans = (dict.fromkeys(filter(None, plan.tolist())) for plan in split(pointer_N, fields.length_L))
        return [_array([*islice(plan, self.limits.max_target_tokens), END]) for plan in plans]


def _filled(table: Table) -> Table:
    return table if any(field.tokens for field in table.fields) else Table(table.lang, [_BLANK])


def _array(numbers: ArrayLike) -> Numbers:
    return np.asarray(numbers, np.int32)

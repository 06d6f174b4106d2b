"""Rows as word ids. `batch.py` has the legend of the shapes.

A *word id* has an embedding. An *extended id* is what a generator chooses, as in a pointer-generator network: a word of
the output vocabulary, or past those, the first position in the table of any other word. So equal words have equal ids.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from boxscribe.schemas.ragged import Integers, split
from boxscribe.schemas.rows import Field, Mention, Table
from boxscribe.training.data.columnar import ColumnarRows
from boxscribe.training.data.token_features import token_features
from boxscribe.training.data.truncation import Limits, TruncatedTables
from boxscribe.training.data.vocabulary import END, UNKNOWN, Vocabulary
from boxscribe.training.data.word_counts import owners

Ids = NDArray[np.int32]

_BLANK = Field(key="", value="", tokens=[""])
"""Stands in for an empty table, as attention needs something to attend to."""


@dataclass(frozen=True)
class EncodedRow:
    lang: int
    key_M: Ids
    owner_M2: Ids
    """Each field's entity and group as keys, or END where it has none."""
    length_M: Ids
    word_W: Ids
    extended_id_W: Ids
    feature_WK: NDArray[np.bool_]
    place_W2: Ids
    """Each token's field and position in the table before it was truncated."""
    sentence_T: Ids
    """The sentence's extended ids, then END."""
    capital_T: NDArray[np.bool_]
    plan_T: Ids
    """1 + each mentioned token's index, then END."""

    def __len__(self) -> int:
        return len(self.word_W)


@dataclass(frozen=True)
class Choice:
    """One decoded step: the vocabulary's word `word`, or where that is None, the table's token `source`."""

    source: int
    word: int | None = None
    capital: bool = False
    attention_W: NDArray[np.float32] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class RowEncoder:
    """Truncates tables, and looks up their words. A call has a fixed cost of several rows, so give it many."""

    vocabulary: Vocabulary
    limits: Limits

    def encode(
        self, tables: Sequence[Table], sentences: Sequence[Sequence[str]], plans: Sequence[Sequence[Mention]]
    ) -> list[EncodedRow]:
        return self.encode_columns(ColumnarRows.of(list(map(_filled, tables)), sentences, plans))

    def encode_one(self, table: Table, sentence: Sequence[str] = (), plan: Sequence[Mention] = ()) -> EncodedRow:
        return self.encode([table], [sentence], [plan])[0]

    def encode_columns(self, columns: ColumnarRows) -> list[EncodedRow]:
        """Encode rows of which none has an empty table."""
        if not columns.lang_B:
            return []
        kept, vocabulary = TruncatedTables(columns, self.limits), self.vocabulary
        word_D = _array(vocabulary.word_ids(kept.word_D))
        word_W = word_D[kept.tokens.value_N]
        is_output_W = (word_W > UNKNOWN) & (word_W < vocabulary.output_size)
        extended_id_W = np.where(is_output_W, word_W, vocabulary.output_size + kept.tables.position_N[kept.first_W])
        field_W = columns.keys.position_N[kept.fields.value_N][kept.tokens.list_N]

        of_fields = {
            "key_M": _array(list(map(vocabulary.key_id, columns.keys.value_N[kept.fields.value_N]))),
            "owner_M2": self._owners(kept),
            "length_M": _array(kept.tokens.length_L),
        }
        of_tokens = {
            "word_W": word_W,
            "extended_id_W": _array(extended_id_W),
            "feature_WK": token_features(kept),
            "place_W2": _array(np.column_stack([field_W, kept.tokens.position_N])),
        }
        parts: dict[str, Sequence[Any]] = {
            "lang": list(map(vocabulary.langs.index, columns.lang_B)),
            **{name: split(part, kept.fields.length_L) for name, part in of_fields.items()},
            **{name: split(part, kept.tables.length_L) for name, part in of_tokens.items()},
            **self._sentences(kept, word_D, extended_id_W),
            "plan_T": self._plans(kept),
        }
        return [EncodedRow(**dict(zip(parts, row, strict=True))) for row in zip(*parts.values(), strict=True)]

    def _owners(self, kept: TruncatedTables) -> Ids:
        fields, key_id = kept.fields.value_N, self.vocabulary.key_id
        pairs = list(zip(kept.columns.entity_M[fields], kept.columns.group_M[fields], strict=True))
        ids = {pair: [key_id(name) if name else END for name in owners(*pair)] for pair in set(pairs)}
        return _array([ids[pair] for pair in pairs])

    def _sentences(self, kept: TruncatedTables, word_D: Ids, extended_id_W: Integers) -> dict[str, list[NDArray[Any]]]:
        whole = kept.columns.sentences
        length_B = whole.length_L.clip(max=self.limits.max_target_tokens)
        targets = whole.take(np.arange(len(length_B)), length_B)
        word_N, found_N = word_D[targets.value_N], kept.find_words(targets)
        output_word_N = np.where(word_N < self.vocabulary.output_size, word_N, UNKNOWN)
        extended_id_N = _array(np.where(found_N >= 0, extended_id_W[found_N], output_word_N))
        capital_N = np.array([token != token.lower() for token in kept.columns.spelling_D])[targets.value_N]
        ends = length_B.cumsum()
        return {
            "sentence_T": split(np.insert(extended_id_N, ends, END), length_B + 1),
            "capital_T": split(np.insert(capital_N, ends, False), length_B + 1),
        }

    def _plans(self, kept: TruncatedTables) -> list[Ids]:
        """Encode the plans. A token counts where it is first mentioned, and only if truncation has kept it."""
        fields, tokens = kept.columns.mentioned_fields, kept.columns.mentioned_tokens
        found_N = kept.find_tokens(kept.columns.keys.find(fields.list_N, fields.value_N), tokens.value_N)
        pointer_N = np.where(found_N >= 0, 1 + kept.tables.position_N[found_N], END)
        plans = (dict.fromkeys(filter(None, plan.tolist())) for plan in split(pointer_N, fields.length_L))
        return [_array([*islice(plan, self.limits.max_target_tokens), END]) for plan in plans]


def _filled(table: Table) -> Table:
    return table if any(field.tokens for field in table.fields) else Table(table.lang, [_BLANK])


def _array(ids: ArrayLike) -> Ids:
    return np.asarray(ids, np.int32)

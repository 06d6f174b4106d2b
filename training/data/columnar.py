"""Several rows as flat arrays. Making an object of each field would take longer than encoding it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscribe.schemas.ragged import Ragged
from boxscribe.schemas.rows import Mention, Table


@dataclass(frozen=True)
class ColumnarRows:
    """The model's inputs and targets. M runs over all rows' fields, and a token is an index into D, the spellings."""

    lang_B: Sequence[str]
    spelling_D: Sequence[str]
    # A list for each row:
    keys: Ragged
    sentences: Ragged
    mentioned_fields: Ragged
    mentioned_tokens: Ragged
    # A list or a value for each field:
    tokens: Ragged
    item_starts: Ragged
    entity_M: NDArray[np.object_]
    group_M: NDArray[np.object_]

    @classmethod
    def of(
        cls, tables: Sequence[Table], sentences: Sequence[Sequence[str]], plans: Sequence[Sequence[Mention]]
    ) -> Self:
        fields = [field for table in tables for field in table.fields]
        tokens = [field.tokens for field in fields]
        indices = dict(zip(dict.fromkeys(chain(*tokens, *sentences)), count()))
        return cls(
            lang_B=[table.lang for table in tables],
            spelling_D=list(indices),
            keys=Ragged.of([[field.key for field in table.fields] for table in tables], object),
            sentences=Ragged.of([[indices[token] for token in sentence] for sentence in sentences]),
            mentioned_fields=Ragged.of([[mention.field for mention in plan] for plan in plans]),
            mentioned_tokens=Ragged.of([[mention.token for mention in plan] for plan in plans]),
            tokens=Ragged.of([[indices[token] for token in field] for field in tokens]),
            item_starts=Ragged.of([field.item_starts for field in fields]),
            entity_M=np.array([field.entity for field in fields], object),
            group_M=np.array([field.group for field in fields], object),
        )

    @classmethod
    def from_arrow(cls, rows: pa.Table) -> Self:
        tables, sentences, plans = (rows[name].combine_chunks() for name in ("fields", "sentence_tokens", "plan"))
        fields, mentions = tables.flatten(), plans.flatten()
        of_tables, of_sentences = fields.field("tokens").flatten(), sentences.flatten()
        tokens = pa.concat_arrays([of_tables, of_sentences]).dictionary_encode()
        return cls(
            lang_B=rows["lang"].to_pylist(),
            spelling_D=tokens.dictionary.to_pylist(),
            keys=Ragged.from_arrow(tables, fields.field("key")),
            sentences=Ragged.from_arrow(sentences, tokens.indices[len(of_tables) :]),
            mentioned_fields=Ragged.from_arrow(plans, mentions.field("field").fill_null(-1)),
            mentioned_tokens=Ragged.from_arrow(plans, mentions.field("token").fill_null(-1)),
            tokens=Ragged.from_arrow(fields.field("tokens"), tokens.indices[: len(of_tables)]),
            item_starts=Ragged.from_arrow(fields.field("item_starts")),
            entity_M=fields.field("entity").to_numpy(zero_copy_only=False),
            group_M=fields.field("group").to_numpy(zero_copy_only=False),
        )

    @property
    def has_empty_table(self) -> bool:
        return len(np.unique(self.keys.list_N[self.tokens.length_L > 0])) < len(self.lang_B)

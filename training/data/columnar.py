"""Several rows as flat arrays. Making an object of each field would take longer than encoding it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscribe.schemas.ragged import Ragged
from boxscribe.schemas.rows import ROW_SCHEMA, Mention, Table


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
        records = [
            {"lang": table.lang, "fields": list(map(vars, table.fields)), "sentence_tokens": sentence, "plan": plan}
            for table, sentence, plan in zip(tables, sentences, (list(map(vars, plan)) for plan in plans), strict=True)
        ]
        return cls.from_arrow(pa.Table.from_pylist(records, ROW_SCHEMA))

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

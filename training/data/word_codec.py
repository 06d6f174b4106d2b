"""The codec of whole words, with an extended vocabulary for copying from the table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pyarrow as pa
import torch
from pydantic import ConfigDict
from rapidfuzz import fuzz, process
from torch import Tensor

from boxscribe.schemas.base import VersionedJson
from boxscribe.schemas.rows import Field, Row, Table, rows_from_arrow
from boxscribe.schemas.tokenizer import detokenize, fold
from boxscribe.storage.location import Location
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.codec import Codec, CodecSpec
from boxscribe.training.data.columnar import ColumnarRows
from boxscribe.training.data.encoding import Choice, EncodedRow, RowEncoder
from boxscribe.training.data.vocabulary import UNKNOWN, Sizes, Vocabulary, VocabularyConfig, ids_among
from boxscribe.training.faithfulness import FactWords, TableFacts
from boxscribe.training.predictions import Attention, PlanStep, Prediction, Word


class StoredVocabulary(VersionedJson):
    # In the file, `output_size` has the name that format 1 gave it.
    model_config = ConfigDict(
        alias_generator=lambda name: "sayable" if name == "output_size" else name, serialize_by_alias=True
    )

    vocabulary: Vocabulary


@dataclass(frozen=True)
class WordCodec(Codec[EncodedRow, Sequence[Choice]]):
    config_type = VocabularyConfig
    example_sizes = Sizes(langs=1, keys=2, words=2, output_size=2, repeatable=2)

    vocabulary: Vocabulary

    @classmethod
    def fit(cls, rows: Iterable[Row], spec: CodecSpec) -> Self:
        return cls(spec, Vocabulary.count(rows, spec.config))

    def save(self, file: Location) -> None:
        StoredVocabulary(vocabulary=self.vocabulary).write(file)

    @classmethod
    def load(cls, file: Location, spec: CodecSpec) -> Self:
        return cls(spec, StoredVocabulary.read(file).vocabulary)

    @property
    def sizes(self) -> Sizes:
        return self.vocabulary.sizes

    @cached_property
    def encoder(self) -> RowEncoder:
        return RowEncoder(self.vocabulary, self.spec.limits)

    def encode(self, rows: Sequence[Row]) -> list[EncodedRow]:
        plans = [row.plan if self.spec.reads == "table" else () for row in rows]
        return self.encoder.encode(list(map(self.source, rows)), [row.sentence_tokens for row in rows], plans)

    def encode_tables(self, tables: Sequence[Table]) -> list[EncodedRow]:
        return self.encoder.encode(tables, [()] * len(tables), [()] * len(tables))

    def encode_arrow(self, rows: pa.Table) -> list[EncodedRow]:
        """About three times as fast as `encode`, where the tables can be read as they are stored."""
        if self.spec.reads == "table" and not (columns := ColumnarRows.from_arrow(rows)).has_empty_table:
            return self.encoder.encode_columns(columns)
        return self.encode(rows_from_arrow(rows))

    def collate(self, rows: Sequence[EncodedRow]) -> Batch:
        return Batch.of(rows)

    def decode(self, table: Table, encoded: EncodedRow, output: Sequence[Choice]) -> Prediction:
        choices = output if any(field.tokens for field in table.fields) else []
        places = encoded.place_W2[[choice.source for choice in choices]].tolist()
        steps = tuple(PlanStep(m, w, table.fields[m].key, table.fields[m].tokens[w]) for m, w in places)
        read_M = np.bincount(encoded.place_W2[:, 0], minlength=len(table.fields))
        truncated = tuple(one.key for one, read in zip(table.fields, read_M, strict=False) if read < len(one.tokens))
        if self.spec.task == "plan":
            return Prediction(tuple(step.text for step in steps), plan=steps, truncated=truncated)

        words: list[Word] = []
        for choice, step in zip(choices, steps, strict=True):
            capital = choice.capital or not words
            if choice.word is not None:
                words.append(Word(self._cased(self.vocabulary.words[choice.word], capital)))
            else:
                text = self._cased(step.text, capital)
                words.append(Word(text, step.field, step.token, step.key) if fold(text) else Word(text))
        weights = [choice.attention_W[: len(encoded)] for choice in choices if choice.attention_W is not None]
        return Prediction(
            tuple(word.text for word in words),
            sentence=detokenize(list(join_compounds(words, table.fields)), table.lang),
            words=tuple(words),
            attention=Attention(table.fields, encoded.place_W2, np.stack(weights)) if weights else None,
            truncated=truncated,
        )

    def extended(self, rows: Iterable[Row], spec: CodecSpec) -> tuple[Self, Mapping[str, Sequence[int]]]:
        old, new = self.vocabulary, self.vocabulary.extended(Vocabulary.count(rows, spec.config))
        new_ids = {name: ids_among(getattr(old, name), getattr(new, name)) for name in ("langs", "keys", "words")}
        return type(self)(spec, new), new_ids | {"output_size": new_ids["words"][: old.output_size]}

    def unknown_keys(self, keys: Iterable[str]) -> dict[str, str | None]:
        similar = partial(process.extractOne, choices=self.vocabulary.keys, scorer=fuzz.ratio, score_cutoff=80)
        return {key: (found := similar(key)) and found[0] for key in keys if self.vocabulary.key_id(key) == UNKNOWN}

    def forbidden(self, tables: Sequence[Table]) -> Tensor:
        forbidden_BV = torch.zeros(len(tables), self.vocabulary.output_size, dtype=torch.bool)
        for forbidden_V, table in zip(forbidden_BV, tables, strict=True):
            words = self._fact_words[table.lang].unsupported(TableFacts.of(table.fields))
            forbidden_V[self.vocabulary.word_ids(words)] = True
        return forbidden_BV

    @cached_property
    def _fact_words(self) -> dict[str, FactWords]:
        output_words, names = self.vocabulary.words[: self.vocabulary.output_size], self.vocabulary.names
        return {lang: FactWords(output_words, names.get(lang, ())) for lang in self.vocabulary.langs}

    def _cased(self, text: str, capital: bool) -> str:
        if not capital:
            return text.lower()
        return self.vocabulary.capitals.get(text, text.capitalize()) if text == text.lower() else text


def join_compounds(words: Sequence[Word], fields: Sequence[Field]) -> Iterator[str]:
    """The words' texts, joined where their field writes them without spaces: R&B, 1950-05-02."""
    start = 0
    while start < len(words):
        field, end = words[start].field, start + 1
        value = "" if field is None else fields[field].value.lower()
        # A word, a punctuation mark, a word, and so on.
        while end + 1 < len(words) and not fold(words[end].text) and fold(words[end + 1].text):
            if "".join(word.text for word in words[start : end + 2]).lower() not in value:
                break
            end += 2
        yield "".join(word.text for word in words[start:end])
        start = end

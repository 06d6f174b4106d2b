"""The codec of a pretrained model: a table as one line of text, in the model's own subwords."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, PreTrainedTokenizerFast

from boxscribe.errors import InputError
from boxscribe.schemas.base import VersionedJson
from boxscribe.schemas.rows import Field, Row, Table
from boxscribe.schemas.tokenizer import detokenize, fold, tokenize
from boxscribe.storage.location import Location
from boxscribe.training.data.codec import Codec, CodecSpec, Tensors
from boxscribe.training.data.truncation import kept_lengths
from boxscribe.training.predictions import Prediction
from boxscribe.training.pretrained import source
from boxscribe.training.pretrained.spelling import Speller

IGNORED = -100
"""The label of a step that has no loss."""
SUBWORDS_PER_TOKEN = 2
"""The limits on a sentence count words. A model may take so many subwords for each."""

_SAMPLE_ROWS = 500
_MOST_LOST = 0.02
"""The share of the sentences' own words, which no table can restore, that a tokenizer may be unable to spell."""
_POSITIONS = 512


@dataclass(frozen=True)
class SubwordConfig:
    """The vocabulary is the pretrained model's, and has no settings."""


@dataclass(frozen=True)
class Subwords:
    source_W: list[int]
    target_T: list[int]
    truncated: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.source_W)


@dataclass(frozen=True)
class SubwordBatch(Tensors):
    source_BW: Tensor
    """Padded at the end for an encoder, and at the start for a decoder, which goes on from it."""
    mask_BW: Tensor
    target_BT: Tensor


class Description(VersionedJson):
    """All of a pretrained model but its weights, so that a run needs neither the hub nor the folder again."""

    config: dict[str, Any]
    tokenizer: str
    special_tokens: dict[str, str]


@dataclass(frozen=True)
class SubwordCodec(Codec[Subwords, Sequence[int]]):
    config_type = SubwordConfig

    description: Description

    @classmethod
    def fit(cls, rows: Iterable[Row], spec: CodecSpec) -> Self:
        config, tokenizer = source.load_description(spec.model)
        special = {name: token for name, token in tokenizer.special_tokens_map.items() if isinstance(token, str)}
        special.setdefault("pad_token", tokenizer.eos_token)
        codec = cls(
            spec, Description(config=config, tokenizer=tokenizer.backend_tokenizer.to_str(), special_tokens=special)
        )
        codec._require_letters(rows)
        return codec

    def save(self, file: Location) -> None:
        self.description.write(file)

    @classmethod
    def load(cls, file: Location, spec: CodecSpec) -> Self:
        return cls(spec, Description.read(file))

    def __getstate__(self) -> dict[str, Any]:
        return {"spec": self.spec, "description": self.description}

    @cached_property
    def sizes(self) -> Any:
        """The network's config."""
        config = AutoConfig.for_model(**self.description.config)
        config.eos_token_id, config.pad_token_id = self.tokenizer.eos_token_id, self.tokenizer.pad_token_id
        return config

    @cached_property
    def tokenizer(self) -> Any:
        backend = Tokenizer.from_str(self.description.tokenizer)
        # The tokenizer that is exported ends a table as `_encode` does.
        end = self.description.special_tokens["eos_token"]
        backend.post_processor = TemplateProcessing(
            single=["$A", end], special_tokens=[(end, backend.token_to_id(end))]
        )
        # A table's "</s>" is text.
        options = {"split_special_tokens": True, "clean_up_tokenization_spaces": False}
        return PreTrainedTokenizerFast(tokenizer_object=backend, **self.description.special_tokens, **options)

    def extended(self, rows: Iterable[Row], spec: CodecSpec) -> tuple[Self, Mapping[str, Sequence[int]]]:
        self._require_letters(rows)
        return super().extended(rows, spec)

    def first_weights(self) -> dict[str, Tensor]:
        from boxscribe.training.pretrained.model import Pretrained

        return Pretrained.weights_of(source.load_network(self.spec.model, self.sizes))

    def export(self, model: Any, folder: Location) -> None:
        with tempfile.TemporaryDirectory() as local:
            model.network.save_pretrained(local)
            self.tokenizer.save_pretrained(local)
            for file in Path(local).iterdir():
                (folder / file.name).write_bytes(file.read_bytes())

    def encode(self, rows: Sequence[Row]) -> list[Subwords]:
        return [self._encode(row.table, row.sentence) for row in rows]

    def encode_tables(self, tables: Sequence[Table]) -> list[Subwords]:
        return [self._encode(table, "") for table in tables]

    def collate(self, rows: Sequence[Subwords]) -> SubwordBatch:
        sources, side = (
            [torch.tensor(row.source_W) for row in rows],
            "right" if self.sizes.is_encoder_decoder else "left",
        )
        return SubwordBatch(
            pad_sequence(sources, True, self.tokenizer.pad_token_id, side),
            pad_sequence(list(map(torch.ones_like, sources)), True, 0, side),
            pad_sequence([torch.tensor(row.target_T) for row in rows], True, IGNORED),
        )

    def decode(self, table: Table, encoded: Subwords, output: Sequence[int]) -> Prediction:
        text = (
            self.tokenizer.decode(output, skip_special_tokens=True) if any(one.tokens for one in table.fields) else ""
        )
        sentence = " ".join(self._speller.restore(text, (field.value for field in table.fields)).split())
        return Prediction(tuple(tokenize(sentence)), sentence, truncated=encoded.truncated)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.tokenizer)

    def _encode(self, table: Table, sentence: str) -> Subwords:
        """Encode `key: value | key: value`. The limits count words, and the network's positions count subwords."""
        limits, is_seq2seq = self.spec.limits, self.sizes.is_encoder_decoder
        longest = SUBWORDS_PER_TOKEN * limits.max_target_tokens
        positions = getattr(self.sizes, "max_position_embeddings", None) or _POSITIONS
        room = positions - 2 if is_seq2seq else max(positions // 2, positions - longest - 2)
        source_W: list[int] = []
        whole = set()
        keys, lengths = [field.key for field in table.fields], [len(field.tokens) for field in table.fields]
        for number, length in kept_lengths(range(len(keys)), keys, lengths, limits).items():
            field = table.fields[number]
            source_W += self._ids(f"{' | ' if source_W else ''}{_text(field, length, table.lang)}")
            if length == len(field.tokens) and len(source_W) <= room:
                whole.add(number)
        truncated = tuple(one.key for number, one in enumerate(table.fields) if one.tokens and number not in whole)
        end = [self.tokenizer.eos_token_id]
        target_T = self._ids(sentence)[: min(longest, positions - 2 if is_seq2seq else positions - room - 2)]
        return Subwords(source_W[:room] + end, target_T + end, truncated)

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(self._speller.spell(text), add_special_tokens=False))

    def _require_letters(self, rows: Iterable[Row]) -> None:
        own = []
        for row in islice(rows, _SAMPLE_ROWS):
            in_table = {token for field in row.fields for token in field.tokens}
            own += [token for token in row.sentence_tokens if token.islower() and fold(token) and token not in in_table]
        if len(lost := [word for word in own if self._speller.spell(word) != word]) > _MOST_LOST * len(own):
            raise InputError(
                f"The tokenizer of {self.spec.model} can't spell {len(lost) / len(own):.0%} of the sentences' words, "
                f"such as '{lost[0]}'. Use a model that was made for their language."
            )


def _text(field: Field, length: int, lang: str) -> str:
    value = field.value if length == len(field.tokens) else detokenize(field.tokens[:length], lang)
    return f"{field.key.replace('_', ' ')}: {value}"

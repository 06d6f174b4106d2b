"""The table-conditioned neural language model with copy actions (Lebret et al. 2016).

It is a feed-forward network over the last few words, so training takes all steps at once.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from boxscribe.training.bounds import Count
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.token_features import TOKEN_FEATURES
from boxscribe.training.data.vocabulary import END, UNKNOWN, Sizes
from boxscribe.training.models.generators.base import DecoderStep, Generator, GeneratorConfig, Source
from boxscribe.training.models.layers.embedding import rows_at

_POSITIONS = 10


@dataclass(frozen=True)
class LebretConfig(GeneratorConfig):
    word_size: Count = 64
    key_size: Count = 128
    context_words: Count = 10
    place_size: Count = 64
    """Size of the embedding of a field and a position in it."""
    hidden_size: Count = 256


class Conditions(NamedTuple):
    table_BH: Tensor
    """What the table's fields and words add to the hidden layer."""
    copy_BWH: Tensor
    mask_BW: Tensor


class Window(NamedTuple):
    input_BTE: Tensor
    """The inputs before the last one, with zeros before the sentence's start."""


def pool_by_id(value_BWE: Tensor, extended_id_BW: Tensor, wanted_BT: Tensor) -> Tensor:
    """Max-pool over the table's tokens that have each wanted id. The result is zero if none has it."""
    first_BW = (extended_id_BW[..., None] == extended_id_BW[:, None]).byte().argmax(-1)
    pooled_BWE = value_BWE.scatter_reduce(
        1, first_BW[..., None].expand_as(value_BWE), value_BWE, "amax", include_self=False
    )
    found_BT, place_BT = (wanted_BT[..., None] == extended_id_BW[:, None]).max(-1)
    return rows_at(pooled_BWE, place_BT) * (found_BT & (wanted_BT != END))[..., None]


def add_copy_scores(word_score_NV: Tensor, token_score_NW: Tensor, extended_id_NW: Tensor) -> Tensor:
    """Score each extended id: its word's score, or the unknown word's, plus its best token's copy score."""
    output_size, tokens = word_score_NV.shape[1], extended_id_NW.shape[1]
    own_NW = extended_id_NW == output_size + torch.arange(tokens, device=extended_id_NW.device)
    score_NS = torch.cat([word_score_NV, torch.where(own_NW, word_score_NV[:, UNKNOWN, None], -math.inf)], 1)
    token_score_NW = token_score_NW.masked_fill(extended_id_NW == END, 0)
    copy_NS = token_score_NW.new_zeros(score_NS.shape)
    return score_NS + copy_NS.scatter_reduce(1, extended_id_NW, token_score_NW, "amax", include_self=False)


class Lebret(Generator[Conditions, Window]):
    config_type = LebretConfig

    def __init__(self, config: LebretConfig, sizes: Sizes) -> None:
        token_size = 2 * config.place_size + TOKEN_FEATURES * config.traits
        super().__init__(config, sizes, token_size, feature_size=config.hidden_size)
        self.config = config
        self.input_size = config.word_size + token_size
        self.embedding.freeze_positions()
        self.places = nn.Linear(config.key_size, 2 * _POSITIONS * config.place_size)
        self.local = nn.Linear(config.context_words * self.input_size, config.hidden_size)
        self.table = nn.Linear(config.key_size + config.word_size, config.hidden_size, bias=False)
        self.copy = nn.Sequential(nn.Linear(token_size, config.hidden_size), nn.Tanh())

    def encode(self, batch: Batch) -> tuple[Tensor, Conditions, Window]:
        word_BWE, key_BME, _ = self.embedding(batch)
        # Each field has an embedding for every position from its start, and then for every position from its end.
        place_BNE = self.places(key_BME).view(len(key_BME), -1, self.config.place_size)
        first_BW = 2 * _POSITIONS * batch.field_of_BW
        parts = [
            rows_at(place_BNE, first_BW + batch.position_BW.clamp(max=_POSITIONS - 1)),
            rows_at(place_BNE, first_BW + _POSITIONS + batch.position_from_end_BW.clamp(max=_POSITIONS - 1)),
        ]
        token_BWH = torch.cat([*parts, batch.feature_BWK] if self.config.traits else parts, -1)
        table_BE = torch.cat([_max(key_BME, batch.field_mask_BM), _max(word_BWE, batch.token_mask_BW)], -1)
        conditions = Conditions(self.table(self.dropout(table_BE)), self.copy(token_BWH), batch.token_mask_BW)
        window = Window(word_BWE.new_zeros(len(word_BWE), self.config.context_words - 1, self.input_size))
        return token_BWH, conditions, window

    def unroll(self, input_BTE: Tensor, memory: Conditions, state: Window) -> tuple[Tensor, Tensor]:
        context_BTE = torch.cat([state.input_BTE, input_BTE], 1).unfold(1, self.config.context_words, 1).mT.flatten(2)
        hidden_BTH = (self.local(context_BTE) + memory.table_BH[:, None]).tanh()
        score_BTW = hidden_BTH @ memory.copy_BWH.mT
        return hidden_BTH, score_BTW.masked_fill(~memory.mask_BW[:, None], -math.inf)

    def step(self, input_BE: Tensor, memory: Conditions, state: Window) -> tuple[DecoderStep, Window]:
        hidden_B1H, score_B1W = self.unroll(input_BE[:, None], memory, state)
        window = Window(torch.cat([state.input_BTE, input_BE[:, None]], 1)[:, 1:])
        return DecoderStep(hidden_B1H[:, 0], score_B1W[:, 0]), window

    def _inputs(self, last_BT: Tensor, source: Source) -> Tensor:
        place_BTE = pool_by_id(source.token_BWH, source.extended_id_BW, last_BT)
        return torch.cat([super()._inputs(last_BT, source), place_BTE], -1)

    def _log_probabilities(self, readout_NE: Tensor, token_score_NW: Tensor, extended_id_NW: Tensor) -> Tensor:
        if self.copying:
            return super()._log_probabilities(readout_NE, token_score_NW, extended_id_NW)
        return add_copy_scores(self._word_scores(readout_NE), token_score_NW, extended_id_NW).log_softmax(-1)

    def _log_likelihood(
        self, target_N: Tensor, readout_NE: Tensor, token_score_NW: Tensor, extended_id_NW: Tensor
    ) -> Tensor:
        if self.copying:
            return super()._log_likelihood(target_N, readout_NE, token_score_NW, extended_id_NW)
        return self._log_probabilities(readout_NE, token_score_NW, extended_id_NW).gather(1, target_N[:, None])


def _max(value_BWE: Tensor, mask_BW: Tensor) -> Tensor:
    return value_BWE.masked_fill(~mask_BW[..., None], -math.inf).amax(1)

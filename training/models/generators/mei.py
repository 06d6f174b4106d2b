"""The coarse-to-fine aligner (Mei et al. 2016). Its records are a table's fields, and it attends to nothing finer."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from boxscribe.training.bounds import Positive
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import UNKNOWN, Sizes
from boxscribe.training.models.generators.base import DecoderStep, Generator, LstmState, RecurrentConfig
from boxscribe.training.models.layers.attention import AdditiveAttention, AttentionMemory
from boxscribe.training.models.layers.embedding import field_means, rows_at
from boxscribe.training.models.layers.rnn import SegmentRnn

_REUSE_PENALTY = 1e4


@dataclass(frozen=True)
class MeiConfig(RecurrentConfig):
    selected_fields: Positive = 5.0
    """γ, the number of fields that the pre-selector should let through."""


class Records(NamedTuple):
    fields: AttentionMemory
    log_selected_BM: Tensor
    """The pre-selector's log p, with −∞ in the padding."""
    field_of_BW: Tensor
    token_mask_BW: Tensor


def refine(score_BM: Tensor, log_selected_BM: Tensor) -> Tensor:
    """α = p w / Σ p w, where w = softmax(score), in logarithms."""
    return (score_BM + log_selected_BM).log_softmax(-1)


def selection_penalty(selected_BM: Tensor, gamma: float) -> Tensor:
    """(Σ p − γ)² + (1 − max p)"""
    return (selected_BM.sum(1) - gamma).square() + 1 - selected_BM.amax(1)


class Mei(Generator[Records, LstmState]):
    config_type = MeiConfig

    def __init__(self, config: MeiConfig, sizes: Sizes) -> None:
        field_size = config.key_size + config.word_size
        size = field_size + 2 * config.encoder_size
        token_size = config.word_size + 2 * config.encoder_size
        super().__init__(config, sizes, token_size, feature_size=config.decoder_size + size)
        self.gamma = config.selected_fields
        self.token = nn.Sequential(
            nn.Linear(config.word_size + self.embedding.position_size, config.word_size), nn.Tanh()
        )
        self.encoder = SegmentRnn(field_size, config.encoder_size)
        self.preselector = nn.Sequential(
            nn.Linear(size, config.attention_size), nn.Tanh(), nn.Linear(config.attention_size, 1)
        )
        self.first_state = nn.Sequential(nn.Linear(2 * config.encoder_size, config.decoder_size), nn.Tanh())
        self.decoder = nn.LSTMCell(config.word_size + size, config.decoder_size)
        self.aligner = AdditiveAttention(config.decoder_size, size, config.attention_size)

    def encode(self, batch: Batch) -> tuple[Tensor, Records, LstmState]:
        word_BWE, key_BME, position_BWE = self.embedding(batch)
        token_BWE = self.token(torch.cat([word_BWE, position_BWE], -1))
        field_BME = self.dropout(torch.cat([key_BME, field_means(token_BWE, batch)], -1))
        field_BMH, final_B1H = self.encoder(field_BME, batch.fields_by_table)

        record_BMH = torch.cat([field_BME, field_BMH], -1)
        log_selected_BM = logsigmoid(self.preselector(record_BMH).squeeze(-1).float())
        log_selected_BM = log_selected_BM.masked_fill(~batch.field_mask_BM, -math.inf)
        fields = AttentionMemory(record_BMH, self.aligner.key(record_BMH), batch.field_mask_BM)
        records = Records(fields, log_selected_BM, batch.field_of_BW, batch.token_mask_BW)
        hidden_BH = self.first_state(final_B1H[:, 0])
        state = LstmState(hidden_BH, torch.zeros_like(hidden_BH), torch.zeros_like(record_BMH[:, 0]))
        return torch.cat([token_BWE, rows_at(field_BMH, batch.field_of_BW)], -1), records, state

    def step(self, input_BE: Tensor, memory: Records, state: LstmState) -> tuple[DecoderStep, LstmState]:
        hidden_BH, cell_BH = self.decoder(torch.cat([input_BE, state.context_BH], -1), state[:2])
        record_BMH, key_BMA, mask_BM = memory.fields
        log_attention_BM = refine(self.aligner(hidden_BH, key_BMA, mask_BM), memory.log_selected_BM)
        context_BH = self.weighted_sum(log_attention_BM.exp(), record_BMH)
        token_BW = log_attention_BM.gather(1, memory.field_of_BW).masked_fill(~memory.token_mask_BW, -math.inf)
        return DecoderStep(torch.cat([hidden_BH, context_BH], -1), token_BW), LstmState(hidden_BH, cell_BH, context_BH)

    def penalty(self, memory: Records) -> Tensor:
        return selection_penalty(memory.log_selected_BM.exp(), self.gamma).sum()

    def _unknown_replacements(self, extended_id_BT: Tensor, token_score_BTW: Tensor, batch: Batch) -> Tensor:
        """Take the attended field's first unused out-of-vocabulary token, as all its tokens have one score."""
        used_BW = batch.extended_id_BW < self.sizes.output_size
        tokens = []
        for extended_id_B, score_BW in zip(extended_id_BT.unbind(1), token_score_BTW.unbind(1), strict=True):
            token_B1 = (score_BW - _REUSE_PENALTY * used_BW).argmax(-1, keepdim=True)
            same_word_BW = batch.extended_id_BW == batch.extended_id_BW.gather(1, token_B1)
            used_BW = used_BW | (same_word_BW & (extended_id_B == UNKNOWN)[:, None])
            tokens.append(token_B1)
        return torch.cat(tokens, 1)

"""Bifocal attention with gated orthogonalization (Nema et al. 2018). Equation numbers are the paper's."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.generators.base import DecoderStep, Generator, RecurrentConfig
from boxscribe.training.models.layers.attention import AdditiveAttention, AttentionMemory
from boxscribe.training.models.layers.copy import mean_where
from boxscribe.training.models.layers.rnn import SegmentRnn

_EPSILON = 1e-6


@dataclass(frozen=True)
class BifocalConfig(RecurrentConfig):
    orthogonalize: Literal["history", "previous", "off"] = "history"
    """What a context is orthogonalized against: a GRU over all past ones, or the previous one. `off` has no gate."""


class BifocalMemory(NamedTuple):
    fields: AttentionMemory
    tokens: AttentionMemory
    field_of_BW: Tensor


class FieldContext(NamedTuple):
    attended_BH: Tensor
    """c^g_t"""
    gated_BH: Tensor
    """c_t"""
    history_BH: Tensor
    """What c^g_t was orthogonalized against."""


class BifocalState(NamedTuple):
    decoder_BH: Tensor
    token_context_BH: Tensor
    field_context: FieldContext


def fuse(token_score_BW: Tensor, field_score_BM: Tensor, field_of_BW: Tensor) -> Tensor:
    """Weigh each token's attention by its field's (Eq. 3 and 4), in logarithms."""
    return (token_score_BW + field_score_BM.gather(1, field_of_BW)).log_softmax(-1)


def orthogonalize(context_BH: Tensor, past_BH: Tensor, gamma_BH: Tensor) -> Tensor:
    """Subtract the fraction γ of the context's component along the past (Eq. 8)."""
    context_BH, past_BH = context_BH.float(), past_BH.float()
    along_B1 = (past_BH * context_BH).sum(-1, keepdim=True) / (past_BH.square().sum(-1, keepdim=True) + _EPSILON)
    return context_BH - gamma_BH * along_B1 * past_BH


class GatedOrthogonalization(nn.Module):
    """A gate that keeps attention on a field, and orthogonalization that keeps it from returning (Eq. 6 to 8)."""

    def __init__(self, size: int, with_history: bool) -> None:
        super().__init__()
        self.gates = nn.Linear(2 * size, 2 * size)
        self.history = nn.GRUCell(size, size) if with_history else None

    def forward(self, attended_BH: Tensor, last: FieldContext) -> FieldContext:
        remember_BH, gamma_BH = self.gates(torch.cat([last.attended_BH, last.gated_BH], -1)).sigmoid().chunk(2, -1)
        past_BH = self.history(last.gated_BH, last.history_BH) if self.history else last.gated_BH
        attended_BH = orthogonalize(attended_BH, past_BH, gamma_BH)
        return FieldContext(attended_BH, attended_BH.lerp(last.gated_BH.float(), remember_BH.float()), past_BH)


class Bifocal(Generator[BifocalMemory, BifocalState]):
    config_type = BifocalConfig

    def __init__(self, config: BifocalConfig, sizes: Sizes) -> None:
        size = 2 * config.encoder_size
        super().__init__(config, sizes, token_size=size, feature_size=config.decoder_size + 2 * size)
        self.reads_token_features = config.traits
        token_size = self.embedding.token_size if config.traits else config.word_size
        self.value_encoder = SegmentRnn(token_size, config.encoder_size)
        self.field_encoder = SegmentRnn(config.key_size + size, config.encoder_size)
        self.first_state = nn.Sequential(nn.Linear(size, config.decoder_size), nn.Tanh())
        self.decoder = nn.GRUCell(config.word_size + 2 * size, config.decoder_size)
        self.macro = AdditiveAttention(config.decoder_size, size, config.attention_size)
        self.micro = AdditiveAttention(config.decoder_size, size, config.attention_size)
        gated = config.orthogonalize != "off"
        self.gate = GatedOrthogonalization(size, with_history=config.orthogonalize == "history") if gated else None
        if not self.reads_token_features:
            self.embedding.freeze_positions()

    def encode(self, batch: Batch) -> tuple[Tensor, BifocalMemory, BifocalState]:
        embedded = self.embedding(batch)
        input_BWE = embedded.by_token(batch) if self.reads_token_features else embedded.word_BWE
        token_BWH, value_BMH = self.value_encoder(self.dropout(input_BWE), batch.tokens_by_field)
        field_BME = torch.cat([embedded.key_BME, value_BMH], -1)
        field_BMH, _ = self.field_encoder(self.dropout(field_BME), batch.fields_by_table)
        fields = AttentionMemory(field_BMH, self.macro.key(field_BMH), batch.field_mask_BM)
        tokens = AttentionMemory(token_BWH, self.micro.key(token_BWH), batch.token_mask_BW)
        memory = BifocalMemory(fields, tokens, batch.field_of_BW)
        table_BH = mean_where(batch.field_mask_BM[:, None], field_BMH).squeeze(1)
        zero_BH = torch.zeros_like(table_BH)
        return token_BWH, memory, BifocalState(self.first_state(table_BH), zero_BH, FieldContext(*[zero_BH] * 3))

    def step(self, input_BE: Tensor, memory: BifocalMemory, state: BifocalState) -> tuple[DecoderStep, BifocalState]:
        last_BH = torch.cat([input_BE, state.field_context.gated_BH, state.token_context_BH], -1)
        decoder_BH = self.decoder(last_BH, state.decoder_BH)

        field_score_BM = self.macro(decoder_BH, memory.fields.key_BWA, memory.fields.mask_BW)  # Eq. 1
        attended_BH = self.weighted_sum(field_score_BM.softmax(-1), memory.fields.value_BWH)
        token_score_BW = self.micro(decoder_BH, memory.tokens.key_BWA, memory.tokens.mask_BW)  # Eq. 2
        log_attention_BW = fuse(token_score_BW, field_score_BM, memory.field_of_BW)
        token_context_BH = self.weighted_sum(log_attention_BW.exp(), memory.tokens.value_BWH)  # Eq. 5

        context = self.gate(attended_BH, state.field_context) if self.gate else FieldContext(*[attended_BH] * 3)
        feature_BF = torch.cat([decoder_BH, context.gated_BH, token_context_BH], -1)
        return DecoderStep(feature_BF, log_attention_BW), BifocalState(decoder_BH, token_context_BH, context)

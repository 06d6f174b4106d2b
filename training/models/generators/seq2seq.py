"""The basic encoder-decoder with attention (Bahdanau et al. 2014), which reads a table as one flat sequence."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.generators.base import DecoderStep, Generator, RecurrentConfig
from boxscribe.training.models.layers.attention import AdditiveAttention, AttentionMemory
from boxscribe.training.models.layers.rnn import SegmentRnn


class FlatState(NamedTuple):
    decoder_BH: Tensor
    context_BH: Tensor


class Seq2seq(Generator[AttentionMemory, FlatState]):
    config_type = RecurrentConfig

    def __init__(self, config: RecurrentConfig, sizes: Sizes) -> None:
        size = 2 * config.encoder_size
        super().__init__(config, sizes, token_size=size, feature_size=config.decoder_size + size)
        self.encoder = SegmentRnn(self.embedding.token_size, config.encoder_size)
        self.first_state = nn.Sequential(nn.Linear(size, config.decoder_size), nn.Tanh())
        self.decoder = nn.GRUCell(config.word_size + size, config.decoder_size)
        self.attention = AdditiveAttention(config.decoder_size, size, config.attention_size)

    def encode(self, batch: Batch) -> tuple[Tensor, AttentionMemory, FlatState]:
        input_BWE = self.embedding(batch).by_token(batch)
        token_BWH, final_B1H = self.encoder(self.dropout(input_BWE), batch.tokens_by_table)
        memory = AttentionMemory(token_BWH, self.attention.key(token_BWH), batch.token_mask_BW)
        return token_BWH, memory, FlatState(self.first_state(final_B1H[:, 0]), torch.zeros_like(final_B1H[:, 0]))

    def step(self, input_BE: Tensor, memory: AttentionMemory, state: FlatState) -> tuple[DecoderStep, FlatState]:
        decoder_BH = self.decoder(torch.cat([input_BE, state.context_BH], -1), state.decoder_BH)
        log_attention_BW = self.attention(decoder_BH, memory.key_BWA, memory.mask_BW).log_softmax(-1)
        context_BH = self.weighted_sum(log_attention_BW.exp(), memory.value_BWH)
        output = DecoderStep(torch.cat([decoder_BH, context_BH], -1), log_attention_BW)
        return output, FlatState(decoder_BH, context_BH)

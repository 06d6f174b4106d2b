"""From a content plan to its sentence: an LSTM encoder-decoder with attention (Trisedya et al. 2021).

Its table is the plan (`data.plan_table`), which it reads from left to right, each token with its key.
"""

import torch
from torch import Tensor, nn

from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.generators.base import DecoderStep, Generator, LstmState, RecurrentConfig
from boxscribe.training.models.layers.attention import AdditiveAttention, AttentionMemory
from boxscribe.training.models.layers.rnn import SegmentRnn


class Realizer(Generator[AttentionMemory, LstmState]):
    reads = "plan"
    config_type = RecurrentConfig

    def __init__(self, config: RecurrentConfig, sizes: Sizes) -> None:
        size = 2 * config.encoder_size
        super().__init__(config, sizes, token_size=size, feature_size=config.decoder_size + size)
        self.encoder = SegmentRnn(self.embedding.token_size, config.encoder_size, nn.LSTM)
        self.first_state = nn.Sequential(nn.Linear(size, 2 * config.decoder_size), nn.Tanh())
        self.decoder = nn.LSTMCell(config.word_size + size, config.decoder_size)
        self.attention = AdditiveAttention(config.decoder_size, size, config.attention_size)

    def encode(self, batch: Batch) -> tuple[Tensor, AttentionMemory, LstmState]:
        input_BWE = self.dropout(self.embedding(batch).by_token(batch))
        token_BWH, final_B1H = self.encoder(input_BWE, batch.tokens_by_table)
        plan_BH = final_B1H[:, 0]
        hidden_BH, cell_BH = self.first_state(plan_BH).chunk(2, -1)
        memory = AttentionMemory(token_BWH, self.attention.key(token_BWH), batch.token_mask_BW)
        return token_BWH, memory, LstmState(hidden_BH, cell_BH, torch.zeros_like(plan_BH))

    def step(self, input_BE: Tensor, memory: AttentionMemory, state: LstmState) -> tuple[DecoderStep, LstmState]:
        hidden_BH, cell_BH = self.decoder(torch.cat([input_BE, state.context_BH], -1), (state.hidden_BH, state.cell_BH))
        log_attention_BW = self.attention(hidden_BH, memory.key_BWA, memory.mask_BW).log_softmax(-1)
        context_BH = self.weighted_sum(log_attention_BW.exp(), memory.value_BWH)
        output = DecoderStep(torch.cat([hidden_BH, context_BH], -1), log_attention_BW)
        return output, LstmState(hidden_BH, cell_BH, context_BH)

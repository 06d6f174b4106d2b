"""What all generators share: the output layer, copying, letter case, the loss and decoding.

A subclass encodes the table and takes one step of its decoder. All else happens outside the loop over time.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, linear, pad

from boxscribe.training.bounds import Count, Fraction
from boxscribe.training.data.batch import Batch, target_mask
from boxscribe.training.data.encoding import Choice
from boxscribe.training.data.token_features import TOKEN_FEATURES
from boxscribe.training.data.vocabulary import END, UNKNOWN, Sizes
from boxscribe.training.models.base import Hypothesis, Loss, Model
from boxscribe.training.models.beam_search import Memory, SearchConfig, State, beam_search, repeats_trigram
from boxscribe.training.models.layers.attention import WeightedSum
from boxscribe.training.models.layers.copy import Copying, copy_hints, mean_where
from boxscribe.training.models.layers.embedding import EmbeddingConfig, TableEmbedding, embedding
from boxscribe.training.models.layers.output import OutputLayer

_CASE_SIZE = 32


@dataclass(frozen=True)
class GeneratorConfig(EmbeddingConfig):
    copying: bool = False
    """Whether the model learns to copy. If not, the most attended token replaces an unknown word."""
    dropout: Fraction = 0.0


@dataclass(frozen=True)
class RecurrentConfig(GeneratorConfig):
    encoder_size: Count = 256
    """Hidden size of each direction of the encoder."""
    decoder_size: Count = 512
    attention_size: Count = 256


class Source(NamedTuple):
    """The parts of the encoded table that the output layer reads."""

    lang_B: Tensor
    token_BWH: Tensor
    extended_id_BW: Tensor
    position_BW: Tensor


class DecoderStep(NamedTuple):
    """The output of one decoder step."""

    feature_BF: Tensor
    log_attention_BW: Tensor


class LstmState(NamedTuple):
    hidden_BH: Tensor
    cell_BH: Tensor
    context_BH: Tensor


class Generator(Model, Generic[Memory, State]):
    task = "sentence"
    _training_step: Callable[[Tensor, Memory, State], tuple[DecoderStep, State]] | None = None

    def __init__(self, config: GeneratorConfig, sizes: Sizes, token_size: int, feature_size: int) -> None:
        super().__init__(config, sizes)
        self.embedding = TableEmbedding(config, sizes)
        self.start = embedding(sizes.langs, config.word_size)
        self.dropout = nn.Dropout(config.dropout)
        self.weighted_sum = WeightedSum()
        self.readout = nn.Sequential(nn.Linear(feature_size, config.word_size), nn.Tanh())
        # Zipf's law, as common words have low ids. From zeros, the readout saturates to learn their frequencies.
        self.word_bias = nn.Parameter(-torch.arange(2, 2 + sizes.output_size).log())
        self.output = OutputLayer()
        self.copying = Copying(token_size, config.word_size) if config.copying else None
        self.case_word = nn.Embedding(sizes.output_size, _CASE_SIZE)
        self.case = nn.Sequential(
            nn.Linear(config.word_size + _CASE_SIZE + TOKEN_FEATURES, _CASE_SIZE), nn.ReLU(), nn.Linear(_CASE_SIZE, 1)
        )

    @abstractmethod
    def encode(self, batch: Batch) -> tuple[Tensor, Memory, State]:
        """Return the tokens' representations token_BWH, the memory that the decoder attends to, and its first state."""

    @abstractmethod
    def step(self, input_BE: Tensor, memory: Memory, state: State) -> tuple[DecoderStep, State]:
        """Take one decoder step: read the last word, and attend to the table."""

    def unroll(self, input_BTE: Tensor, memory: Memory, state: State) -> tuple[Tensor, Tensor]:
        """Run the decoder over inputs that are all known. Return feature_BTF and attention_BTW."""
        step = self._training_step if self.training and self._training_step else self.step
        outputs = []
        for input_BE in input_BTE.unbind(1):
            output, state = step(input_BE, memory, state)
            outputs.append(output)
        feature_BTF, attention_BTW = (torch.stack(steps, 1) for steps in zip(*outputs, strict=True))
        return feature_BTF, attention_BTW

    def compile_parts(self) -> None:
        """Compile one step, as the whole loop would be compiled anew for each length."""
        self._training_step = torch.compile(self.step, dynamic=True)
        self.compiled = True

    def penalty(self, memory: Memory) -> Tensor | float:
        """Return the model's regularization term, summed over the batch."""
        return 0.0

    def forward(self, batch: Batch) -> Loss:
        source, memory, state = self._encode(batch)
        readout_BTE, token_score_BTW = self._teacher_force(batch.sentence_BT, source, memory, state)
        case_BT = self._case_scores(readout_BTE, batch.sentence_BT, batch)

        readout_NE, token_score_NW, target_N, case_N, capital_N = (
            steps.flatten(0, 1).index_select(0, batch.step_N)
            for steps in (readout_BTE, token_score_BTW, batch.sentence_BT, case_BT, batch.capital_BT)
        )
        extended_id_NW = batch.extended_id_BW.index_select(0, batch.step_N // batch.sentence_BT.shape[1])
        word_loss = -self._log_likelihood(target_N, readout_NE, token_score_NW, extended_id_NW).sum()
        case_loss = binary_cross_entropy_with_logits(case_N, capital_N, reduction="sum")
        return Loss(word_loss + case_loss + self.penalty(memory), target_N.new_full((), len(target_N)))

    def decode(self, batch: Batch, config: SearchConfig, forbidden_BV: Tensor | None = None) -> list[list[Choice]]:
        return [best.output for [best] in self.search(batch, config, forbidden_BV)]

    def search(
        self, batch: Batch, config: SearchConfig, forbidden_BV: Tensor | None = None, count: int = 1
    ) -> list[list[Hypothesis]]:
        source, memory, state = self._encode(batch)
        advance = partial(self._advance, config)
        extended_id_BCT, score_BC = beam_search(advance, (source, memory), state, config, forbidden_BV, count)
        ranks = [self._trace(id_BT, batch, source, memory, state) for id_BT in extended_id_BCT.unbind(1)]
        found_B = score_BC.isfinite().sum(1).clamp(min=1).tolist()
        return [list(hypotheses[:found]) for found, hypotheses in zip(found_B, zip(*ranks, strict=True), strict=True)]

    def _trace(
        self, extended_id_BT: Tensor, batch: Batch, source: Source, memory: Memory, state: State
    ) -> list[Hypothesis]:
        """The search keeps only ids. One more pass along them finds each one's source, case and probability."""
        readout_BTE, token_score_BTW = self._teacher_force(extended_id_BT, source, memory, state)
        extended_id_NW = batch.extended_id_BW.repeat_interleave(extended_id_BT.shape[1], 0)
        id_N, readout_NE, score_NW = (part.flatten(0, 1) for part in (extended_id_BT, readout_BTE, token_score_BTW))
        log_p_BT = self._log_likelihood(id_N, readout_NE, score_NW, extended_id_NW).view_as(extended_id_BT)
        log_ps = [
            log_p_T[mask_T].tolist() for log_p_T, mask_T in zip(log_p_BT, target_mask(extended_id_BT), strict=True)
        ]

        attended_BT = batch.extended_id_BW.gather(1, self._unknown_replacements(extended_id_BT, token_score_BTW, batch))
        extended_id_BT = torch.where(extended_id_BT == UNKNOWN, attended_BT, extended_id_BT)
        match_BTW = _matches(extended_id_BT, batch.extended_id_BW)
        copied_BT = match_BTW.any(-1)
        source_BT = token_score_BTW.masked_fill(copied_BT[..., None] & ~match_BTW, -math.inf).argmax(-1)
        capital_BT = self._case_scores(readout_BTE, extended_id_BT, batch) > 0
        step_BTK = torch.stack([extended_id_BT, source_BT, copied_BT, capital_BT], -1).tolist()
        choices = (
            [
                Choice(at, None if copied else word, bool(capital), attention_W)
                for (word, at, copied, capital), attention_W in zip(steps, attention_TW, strict=True)
                if word != END
            ]
            for steps, attention_TW in zip(step_BTK, token_score_BTW.float().softmax(-1).cpu().numpy(), strict=True)
        )
        return list(map(Hypothesis, choices, log_ps))

    def _encode(self, batch: Batch) -> tuple[Source, Memory, State]:
        token_BWH, memory, state = self.encode(batch)
        return Source(batch.lang_B, token_BWH, batch.extended_id_BW, batch.position_BW), memory, state

    def _teacher_force(self, target_BT: Tensor, source: Source, memory: Memory, state: State) -> tuple[Tensor, Tensor]:
        """Return the readouts and the tokens' scores along a given sentence."""
        last_BT = pad(target_BT[:, :-1], (1, 0), value=END)
        feature_BTF, attention_BTW = self.unroll(self._inputs(last_BT, source), memory, state)
        return self._read_out(feature_BTF, attention_BTW, last_BT, source)

    def _advance(
        self, config: SearchConfig, history_NT: Tensor, table: tuple[Source, Memory], state: State
    ) -> tuple[Tensor, State]:
        source, memory = table
        last_NT = pad(history_NT, (1, 0), value=END)
        output, state = self.step(self._inputs(last_NT[:, -1:], source)[:, 0], memory, state)
        feature_N1F, attention_N1W = output.feature_BF[:, None], output.log_attention_BW[:, None]
        readout_N1E, token_score_N1W = self._read_out(feature_N1F, attention_N1W, last_NT, source)
        log_p_NS = self._log_probabilities(readout_N1E[:, 0], token_score_N1W[:, 0], source.extended_id_BW)
        if config.block_repeats:
            log_p_NS = log_p_NS.masked_fill(self._blocked_repeats(history_NT, source, log_p_NS.shape[1]), -math.inf)
        if history_NT.shape[1] == 0:
            log_p_NS[:, END] = -math.inf
        return log_p_NS, state

    def _inputs(self, last_BT: Tensor, source: Source) -> Tensor:
        """Embed the decoder's inputs. The first one names the language to write in."""
        word_BTE = self.embedding.word(self._output_id(last_BT))
        input_BTE: Tensor = torch.where(last_BT[..., None] == END, self.start(source.lang_B)[:, None], word_BTE)
        if self.copying:
            input_BTE = input_BTE + self.copying.read(_matches(last_BT, source.extended_id_BW), source.token_BWH)
        dropped_BTE: Tensor = self.dropout(input_BTE)
        return dropped_BTE

    def _read_out(
        self, feature_BTF: Tensor, attention_BTW: Tensor, last_BT: Tensor, source: Source
    ) -> tuple[Tensor, Tensor]:
        """Return the readouts and the tokens' scores. The features are those of the last steps of `last_BT`."""
        readout_BTE = self.readout(self.dropout(feature_BTF))
        if not self.copying:
            return readout_BTE, attention_BTW
        hint_BTWK = copy_hints(_matches(last_BT, source.extended_id_BW), source.position_BW, steps=feature_BTF.shape[1])
        return readout_BTE, self.copying(readout_BTE, attention_BTW, source.token_BWH, hint_BTWK)

    def _output_weights(self) -> tuple[Tensor, Tensor]:
        """Return the output layer's weight, which is tied to the output vocabulary's embeddings, and its bias."""
        return self.embedding.word.weight[: self.sizes.output_size], self.word_bias

    def _word_scores(self, readout_NE: Tensor) -> Tensor:
        return linear(self.dropout(readout_NE), *self._output_weights())

    def _log_likelihood(
        self, target_N: Tensor, readout_NE: Tensor, token_score_NW: Tensor, extended_id_NW: Tensor
    ) -> Tensor:
        """Return the targets' entries of `_log_probabilities`, without the cost of all the others."""
        word_N1 = self._output_id(target_N)[:, None]
        word_score_N1, all_words_N1 = self.output(self.dropout(readout_NE), *self._output_weights(), word_N1)
        if not self.copying:
            return torch.sub(word_score_N1, all_words_N1)
        # Every way to write the target: as a word of the vocabulary, and as each token of the table.
        valid_NW = torch.cat([word_N1 == target_N[:, None], _matches(target_N[:, None], extended_id_NW)[:, 0]], 1)
        way_NW = torch.cat([word_score_N1, token_score_NW], 1).masked_fill(~valid_NW, -math.inf)
        return way_NW.logsumexp(-1) - torch.cat([all_words_N1, token_score_NW], 1).logsumexp(-1)

    def _unknown_replacements(self, extended_id_BT: Tensor, token_score_BTW: Tensor, batch: Batch) -> Tensor:
        """Return, for each step, the token that would replace an unknown word."""
        return token_score_BTW.argmax(-1)

    def _log_probabilities(self, readout_NE: Tensor, token_score_NW: Tensor, extended_id_NW: Tensor) -> Tensor:
        """Return the distribution over the extended vocabulary: the output vocabulary, then the table's tokens."""
        word_score_NV = self._word_scores(readout_NE)
        if not self.copying:
            return word_score_NV.log_softmax(-1)
        tokens = token_score_NW.shape[1]
        word_p_NV, token_p_NW = torch.cat([word_score_NV, token_score_NW], 1).softmax(-1).tensor_split([-tokens], 1)
        p_NS = pad(word_p_NV, (0, tokens)).scatter_add(1, extended_id_NW, token_p_NW)
        p_NS[:, UNKNOWN] = 0
        return p_NS.log()

    def _blocked_repeats(self, history_NT: Tensor, source: Source, size: int) -> Tensor:
        """Block a repeated trigram, and any word more often than the table has it, unless sentences repeat it."""
        zero_NS = history_NT.new_zeros(len(history_NT), size)
        written_NS = zero_NS.scatter_add(1, history_NT, torch.ones_like(history_NT))
        # Without copying, there are no ids beyond the output vocabulary.
        in_table_NW = source.extended_id_BW.masked_fill(source.extended_id_BW >= size, END)
        used_up_NS = written_NS >= zero_NS.scatter_add(1, in_table_NW, torch.ones_like(in_table_NW)).clamp(min=1)
        used_up_NS[:, : self.sizes.repeatable] = False
        return used_up_NS | repeats_trigram(history_NT, size)

    def _case_scores(self, readout_BTE: Tensor, extended_id_BT: Tensor, batch: Batch) -> Tensor:
        """Score whether a word has a capital, as a table's "Singer" may lose it. No gradient reaches the decoder."""
        feature_BTK = mean_where(_matches(extended_id_BT, batch.extended_id_BW), batch.feature_BWK)
        word_BTE = self.case_word(self._output_id(extended_id_BT))
        score_BT1: Tensor = self.case(torch.cat([readout_BTE.detach(), word_BTE, feature_BTK], -1))
        return score_BT1.squeeze(-1)

    def _output_id(self, extended_id: Tensor) -> Tensor:
        return extended_id.masked_fill(extended_id >= self.sizes.output_size, UNKNOWN)


def _matches(extended_id_BT: Tensor, extended_id_BW: Tensor) -> Tensor:
    """Mark, for each id, the table's tokens that have it."""
    return (extended_id_BT[..., None] == extended_id_BW[:, None]) & (extended_id_BT[..., None] != END)

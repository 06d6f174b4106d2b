"""What all planners share: the embedding, content selection and the pointer decoder (Trisedya et al. 2021).

A subclass gives the encoder. Pointer 0 ends the plan, and pointer 1 + j is the table's token j.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from boxscribe.training.bounds import Count, Fraction
from boxscribe.training.data.batch import Batch, target_mask
from boxscribe.training.data.encoding import Choice
from boxscribe.training.data.vocabulary import END, Sizes
from boxscribe.training.models.base import Loss, Model
from boxscribe.training.models.beam_search import SearchConfig, beam_search
from boxscribe.training.models.layers.attention import AdditiveAttention
from boxscribe.training.models.layers.copy import mean_where
from boxscribe.training.models.layers.embedding import Embedded, EmbeddingConfig, TableEmbedding, rows_at
from boxscribe.training.models.layers.rnn import in_float32

_FIELD_HINTS = 4
_ENTITY_HINTS = 2
_TIE_BREAK = 1e-5


@dataclass(frozen=True)
class PlannerConfig(EmbeddingConfig):
    word_size: Count = 32
    key_size: Count = 16
    hidden_size: Count = 128
    layers: Count = 2
    attention_size: Count = 128
    dropout: Fraction = 0.1
    selection: Literal["off", "loss", "mask", "multiply"] = "mask"
    """Content selection: `loss` only learns it, `mask` hides unselected tokens, `multiply` zeroes their scores."""
    selection_threshold: Fraction = 0.5
    attribute_loss: bool = False
    pointer_hints: bool = False
    """Whether the pointer is told how each token relates to those already in the plan."""
    entity_hints: bool = False
    """Whether those hints include the entities, in a table of several."""


class Candidates(NamedTuple):
    """What the pointer chooses from: the end, then the tokens."""

    value_BSH: Tensor
    key_BSA: Tensor
    mask_BS: Tensor
    selected_BS: Tensor
    field_of_BS: Tensor
    extended_id_BS: Tensor
    entity_BS: Tensor


class PointerState(NamedTuple):
    hidden_BH: Tensor
    cell_BH: Tensor


class Planner(Model):
    task = "plan"

    def __init__(self, config: PlannerConfig, sizes: Sizes) -> None:
        super().__init__(config, sizes)
        size = config.hidden_size
        self.config = config
        self.embedding = TableEmbedding(config, sizes)
        self.key_part = nn.Linear(config.key_size + self.embedding.position_size, size)
        self.value_part = nn.Linear(config.word_size + self.embedding.position_size, size)
        self.dropout = nn.Dropout(config.dropout)
        self.token_selector = nn.Linear(size, 1) if config.selection != "off" else None
        self.field_selector = nn.Linear(size, 1) if config.attribute_loss else None
        self.end = nn.Parameter(torch.randn(size))
        self.first_state = nn.Sequential(nn.Linear(size, size), nn.Tanh())
        self.decoder = nn.LSTM(size, size, batch_first=True)
        self.pointer = AdditiveAttention(size, size, config.attention_size)
        hints = _FIELD_HINTS + _ENTITY_HINTS * config.entity_hints
        self.hints = nn.Linear(hints, config.attention_size, bias=False) if config.pointer_hints else None

    @abstractmethod
    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the representations of the tokens and of the fields, token_BWH and field_BMH."""

    def embed_tokens(self, embedded: Embedded, batch: Batch) -> Tensor:
        word_BWE, key_BME, position_BWE = embedded
        key_BWH = self.key_part(torch.cat([rows_at(key_BME, batch.field_of_BW), position_BWE], -1)).tanh()  # Eq. 1
        value_BWH = self.value_part(torch.cat([word_BWE, position_BWE], -1)).tanh()  # Eq. 2
        token_BWH: Tensor = (key_BWH + value_BWH).tanh()  # Eq. 3
        return token_BWH

    def normalize(self, score_BTS: Tensor, query_BTH: Tensor, candidates: Candidates) -> Tensor:
        """Turn the pointer's scores into log-probabilities."""
        return score_BTS.float().log_softmax(-1)

    def forward(self, batch: Batch) -> Loss:
        token_BWH, field_BMH = self.encode(batch)
        plan_BT = batch.plan_BT
        gold_BW = pad(torch.zeros_like(batch.token_mask_BW), (1, 0)).scatter(1, plan_BT, True)[:, 1:]
        candidates, state = self._prepare(batch, token_BWH, field_BMH, also_selected_BW=gold_BW)

        log_p_BTS, _ = self._point(pad(plan_BT[:, :-1], (1, 0), value=END), plan_BT.shape[1], candidates, state)
        mask_BT = target_mask(plan_BT)
        total = -log_p_BTS.gather(2, plan_BT[..., None]).squeeze(2).masked_fill(~mask_BT, 0).sum()  # Eq. 15
        if self.token_selector:
            total = total + selection_loss(self.token_selector(token_BWH), gold_BW, batch.token_mask_BW)  # Eq. 16
        if self.field_selector:
            gold_BM = torch.zeros_like(batch.key_BM).scatter_add(1, batch.field_of_BW, gold_BW.long()) > 0
            total = total + selection_loss(self.field_selector(field_BMH), gold_BM, batch.field_mask_BM)
        return Loss(total, mask_BT.sum())

    def decode(self, batch: Batch, config: SearchConfig, forbidden_BV: Tensor | None = None) -> list[list[Choice]]:
        nothing_BW = torch.zeros_like(batch.token_mask_BW)
        candidates, state = self._prepare(batch, *self.encode(batch), also_selected_BW=nothing_BW)
        plan_B1T, _ = beam_search(self._advance, candidates, state, config)
        return [[Choice(pointer - 1) for pointer in plan if pointer != END] for plan in plan_B1T[:, 0].tolist()]

    def _prepare(
        self, batch: Batch, token_BWH: Tensor, field_BMH: Tensor, also_selected_BW: Tensor
    ) -> tuple[Candidates, PointerState]:
        """Make the candidates and the first state. Training also selects the gold tokens, to keep the loss finite."""
        selected_BW = batch.token_mask_BW
        if self.token_selector:
            probability_BW = self.token_selector(token_BWH).squeeze(-1).sigmoid()  # Eq. 11
            selected_BW = (probability_BW > self.config.selection_threshold) | also_selected_BW
        value_BSH = torch.cat([self.end.expand(len(token_BWH), 1, -1), token_BWH], 1)
        candidates = Candidates(
            value_BSH,
            self.pointer.key(value_BSH),
            mask_BS=pad(batch.token_mask_BW, (1, 0), value=True),
            selected_BS=pad(selected_BW, (1, 0), value=True),
            field_of_BS=pad(batch.field_of_BW, (1, 0), value=-1),
            extended_id_BS=pad(batch.extended_id_BW, (1, 0), value=END),
            entity_BS=pad(batch.owner_BM2[..., 0].gather(1, batch.field_of_BW), (1, 0), value=-1),
        )
        hidden_BH = self.first_state(mean_where(batch.field_mask_BM[:, None], field_BMH).squeeze(1))
        return candidates, PointerState(hidden_BH, torch.zeros_like(hidden_BH))

    def _advance(self, history_NT: Tensor, candidates: Candidates, state: PointerState) -> tuple[Tensor, PointerState]:
        log_p_N1S, state = self._point(pad(history_NT, (1, 0), value=END), 1, candidates, state)
        log_p_NS = log_p_N1S[:, 0]
        if self.config.selection == "multiply":  # Zeroed scores tie. The first token wins, whatever the batch's width.
            log_p_NS = log_p_NS - _TIE_BREAK * torch.arange(log_p_NS.shape[1], device=log_p_NS.device)
        return log_p_NS, state

    def _point(
        self, last_BT: Tensor, steps: int, candidates: Candidates, state: PointerState
    ) -> tuple[Tensor, PointerState]:
        """Return log-probabilities for the last `steps` steps, where `last_BT` has the pointer before each step."""
        input_BTH = self.dropout(rows_at(candidates.value_BSH, last_BT[:, -steps:]))
        query_BTH, (hidden_1BH, cell_1BH) = in_float32(self.decoder, input_BTH, *(part[None] for part in state))

        pointer_BS = torch.arange(candidates.mask_BS.shape[1], device=last_BT.device).expand_as(candidates.mask_BS)
        visited_BTS = _so_far(_same_as_last(pointer_BS, last_BT), steps) & (pointer_BS[:, None] != END)
        key_BTSA = candidates.key_BSA[:, None]
        if self.hints:
            key_BTSA = key_BTSA + self.hints(pointer_hints(last_BT, steps, candidates, self.config.entity_hints))
        allowed_BTS = candidates.mask_BS[:, None] & ~visited_BTS
        score_BTS = self.pointer(self.dropout(query_BTH), key_BTSA, allowed_BTS)  # Eq. 13

        unselected_BTS = allowed_BTS & ~candidates.selected_BS[:, None]
        if self.config.selection in ("mask", "multiply"):  # Eq. 14
            score_BTS = score_BTS.masked_fill(unselected_BTS, -math.inf if self.config.selection == "mask" else 0.0)
        return self.normalize(score_BTS, query_BTH, candidates), PointerState(hidden_1BH[0], cell_1BH[0])


def selection_loss(score_BW1: Tensor, gold_BW: Tensor, mask_BW: Tensor) -> Tensor:
    """The content selection loss: Eq. 12, with the minus that the paper lacks."""
    return binary_cross_entropy_with_logits(score_BW1.squeeze(-1), gold_BW.float(), mask_BW.float(), reduction="sum")


def pointer_hints(last_BT: Tensor, steps: int, candidates: Candidates, entities: bool = False) -> Tensor:
    """Mark the tokens that follow the last one, are in its field, are in a used field, or repeat a used word.

    With `entities`, also mark those of the last token's entity, and those of a used entity.
    """
    same_field_BTS = _same_as_last(candidates.field_of_BS, last_BT)
    next_BTS = last_BT[:, -steps:, None] + 1 == torch.arange(same_field_BTS.shape[2], device=last_BT.device)
    hints = [
        next_BTS & same_field_BTS[:, -steps:],
        same_field_BTS[:, -steps:],
        _so_far(same_field_BTS, steps),
        _so_far(_same_as_last(candidates.extended_id_BS, last_BT), steps),
    ]
    if entities:
        same_entity_BTS = _same_as_last(candidates.entity_BS, last_BT)
        hints += [same_entity_BTS[:, -steps:], _so_far(same_entity_BTS, steps)]
    return torch.stack(hints, -1).float()


def _same_as_last(value_BS: Tensor, last_BT: Tensor) -> Tensor:
    """Mark the candidates that have the same value as the one last pointed at."""
    return value_BS.gather(1, last_BT)[..., None] == value_BS[:, None]


def _so_far(now_BTS: Tensor, steps: int) -> Tensor:
    return now_BTS[:, :-steps].any(1, keepdim=True) | (now_BTS[:, -steps:].cumsum(1, dtype=torch.int16) > 0)

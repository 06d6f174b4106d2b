"""Batched beam search, over words or over pointers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import torch
from torch import Tensor
from torch.nn.functional import pad

from boxscribe.training.bounds import Count, NonNegative
from boxscribe.training.data.vocabulary import END

# Tuples of tensors whose first dimension is the batch. A memory is fixed, and a state changes with each step.
Memory = TypeVar("Memory", bound=tuple[Any, ...])
State = TypeVar("State", bound=tuple[Any, ...])

Verification = Literal["off", "rerank", "trim"]


@dataclass(frozen=True)
class SearchConfig:
    beam_size: Count = 1
    length_penalty: NonNegative = 1.0
    length_reward: NonNegative = 0.0
    max_output_tokens: Count = 100
    block_repeats: bool = False
    verify: Verification = "off"
    """Whether the checker chooses among the beam's sentences, and whether it also cuts what it doesn't support."""

    def score(self, log_p_B: Tensor, length: int) -> Tensor:
        """The length-normalized score that ranks outputs. At equal probability, it never falls with the length."""
        return log_p_B / math.pow(length, self.length_penalty) + self.length_reward * length


def beam_search(
    advance: Callable[[Tensor, Memory, State], tuple[Tensor, State]],
    memory: Memory,
    state: State,
    config: SearchConfig,
    forbidden_BV: Tensor | None = None,
    count: int = 1,
) -> tuple[Tensor, Tensor]:
    """Return each example's `count` best sequences of ids, padded with END, and their scores: id_BCT and score_BC.

    `advance(history_NT, memory, state)` gives the next id's log-probabilities and the next state, for N
    hypotheses. One that ends leaves the beam, as short outputs would otherwise crowd out the long ones under way.
    An example leaves the batch once none of its hypotheses can beat its endings. Where fewer than `count` have ended,
    the rest have a score of -inf. `forbidden_BV` rules out some of the first V ids.
    """
    beams, max_length, device = config.beam_size, config.max_output_tokens, state[0].device
    active_B = torch.arange(len(state[0]), device=device)
    best_BCT = torch.full((len(active_B), count, max_length + 1), END, device=device)
    best_score_BC = torch.full((len(active_B), count), -math.inf, device=device)
    parent_N = active_B.repeat_interleave(beams)
    memory, state = select(memory, parent_N), select(state, parent_N)
    history_NT = best_BCT[parent_N, 0, :0]
    # All beams start alike, so only the first may branch.
    total_N = torch.where(torch.arange(len(parent_N), device=device) % beams == 0, 0.0, -math.inf)

    for step in range(max_length):
        log_p_NS, state = advance(history_NT, memory, state)
        total_NS = total_N[:, None] + log_p_NS
        if forbidden_BV is not None:
            forbidden_NV = forbidden_BV[active_B.repeat_interleave(beams)]
            total_NS[:, : forbidden_NV.shape[1]].masked_fill_(forbidden_NV, -math.inf)
        ending_BK = total_NS[:, END].view(-1, beams).clone()
        total_NS[:, END] = -math.inf
        total_BK, pick_BK = total_NS.view(len(active_B), -1).topk(beams)

        ending_score_BK = config.score(ending_BK, step + 1).masked_fill(ending_BK < total_BK[:, -1:], -math.inf)
        ended_BKT = pad(history_NT, (0, max_length + 1 - step), value=END).view(len(active_B), beams, -1)
        score_BC, order_BC = torch.cat([best_score_BC[active_B], ending_score_BK], 1).sort(descending=True, stable=True)
        pool_BCT = torch.cat([best_BCT[active_B], ended_BKT], 1)
        best_BCT[active_B] = pool_BCT.take_along_dim(order_BC[:, :count, None], 1)
        best_score_BC[active_B] = score_BC[:, :count]

        upper_bound_B = config.score(total_BK[:, 0], max_length)
        alive_B = upper_bound_B > score_BC[:, count - 1] if beams > 1 else score_BC[:, 0].isinf()
        size, first_B = total_NS.shape[1], torch.arange(len(active_B), device=device) * beams
        parent_N = (first_B[:, None] + pick_BK // size)[alive_B].flatten()
        history_NT = torch.cat([history_NT[parent_N], (pick_BK % size)[alive_B].view(-1, 1)], 1)
        active_B, total_N = active_B[alive_B], total_BK[alive_B].flatten()
        if not len(active_B):
            break
        state = select(state, parent_N)
        memory = memory if alive_B.all() else select(memory, parent_N)

    unfinished_B = best_score_BC[active_B, 0].isinf()
    best_BCT[active_B[unfinished_B], 0, : history_NT.shape[1]] = history_NT[::beams][unfinished_B]
    return best_BCT[..., : int((best_BCT != END).sum(-1).max()) + 1], best_score_BC


def select(tensors: Memory, index_N: Tensor) -> Memory:
    """Index every tensor of a tuple, which may be named or nested."""
    parts = [part[index_N] if isinstance(part, Tensor) else select(part, index_N) for part in tensors]
    return cast(Memory, getattr(tensors, "_make", tuple)(parts))


def repeats_trigram(history_NT: Tensor, size: int) -> Tensor:
    """Return, for each of `size` ids, whether it would complete a trigram that the history already has."""
    count_NS = history_NT.new_zeros(len(history_NT), size)
    same_start_NT = (history_NT[:, :-2] == history_NT[:, -2:-1]) & (history_NT[:, 1:-1] == history_NT[:, -1:])
    return count_NS.scatter_add(1, history_NT[:, 2:], same_start_NT.long()) > 0

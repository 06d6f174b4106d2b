"""Batched beam search, over words or over pointers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from boxscribe.training.bounds import Count, NonNegative
from boxscribe.training.data.vocabulary import END

# Tuples of tensors whose first dimension is the batch. A memory is fixed, and a state changes with each step.
Memory = TypeVar("Memory", bound=tuple[Any, ...])
State = TypeVar("State", bound=tuple[Any, ...])


@dataclass(frozen=True)
class SearchConfig:
    beam_size: Count = 1
    length_penalty: NonNegative = 1.0
    length_reward: NonNegative = 0.0
    max_output_tokens: Count = 100
    block_repeats: bool = False

    def merit(self, log_p_B: Tensor, length: int) -> Tensor:
        """What outputs are ranked by. At equal probability, it never falls with the length."""
        return log_p_B / math.pow(length, self.length_penalty) + self.length_reward * length


def beam_search(
    advance: Callable[[Tensor, Memory, State], tuple[Tensor, State]],
    memory: Memory,
    state: State,
    config: SearchConfig,
    forbidden_BV: Tensor | None = None,
) -> Tensor:
    """Each example's best symbols, padded with END. Of the first V symbols, it has none that is forbidden to it.

    `advance(history_NT, memory, state)` gives the next symbol's log-probabilities and the next state, for N
    hypotheses. One that ends leaves the beam, as short outputs would otherwise crowd out the long ones under way.
    An example leaves the batch once none of its hypotheses can beat its best ending.
    """
    beams, longest, device = config.beam_size, config.max_output_tokens, state[0].device
    active_B = torch.arange(len(state[0]), device=device)
    best_BT = torch.full((len(active_B), longest + 1), END, device=device)
    merit_B = torch.full_like(active_B, -math.inf, dtype=torch.float)
    parent_N = active_B.repeat_interleave(beams)
    memory, state = select(memory, parent_N), select(state, parent_N)
    history_NT = best_BT[parent_N, :0]
    # All beams start alike, so only the first may branch.
    total_N = torch.where(torch.arange(len(parent_N), device=device) % beams == 0, 0.0, -math.inf)

    for step in range(longest):
        log_p_NS, state = advance(history_NT, memory, state)
        total_NS = total_N[:, None] + log_p_NS
        if forbidden_BV is not None:
            forbidden_NV = forbidden_BV[active_B.repeat_interleave(beams)]
            total_NS[:, : forbidden_NV.shape[1]].masked_fill_(forbidden_NV, -math.inf)
        first_B = torch.arange(len(active_B), device=device) * beams
        ending_B, ender_B = total_NS[:, END].view(-1, beams).max(1)
        total_NS[:, END] = -math.inf
        total_BK, pick_BK = total_NS.view(len(active_B), -1).topk(beams)

        ending_merit_B = config.merit(ending_B, step + 1)
        better_B = (ending_B >= total_BK[:, -1]) & (ending_merit_B > merit_B)
        best_BT[active_B[better_B], :step] = history_NT[(first_B + ender_B)[better_B]]
        merit_B = torch.where(better_B, ending_merit_B, merit_B)

        hope_B = config.merit(total_BK[:, 0], longest)
        going_B = hope_B > merit_B if beams > 1 else ~better_B
        symbols = total_NS.shape[1]
        parent_N = (first_B[:, None] + pick_BK // symbols)[going_B].flatten()
        history_NT = torch.cat([history_NT[parent_N], (pick_BK % symbols)[going_B].view(-1, 1)], 1)
        active_B, merit_B, total_N = active_B[going_B], merit_B[going_B], total_BK[going_B].flatten()
        if not len(active_B):
            break
        state = select(state, parent_N)
        memory = memory if going_B.all() else select(memory, parent_N)

    endless_B = merit_B.isinf()
    best_BT[active_B[endless_B], : history_NT.shape[1]] = history_NT[::beams][endless_B]
    return best_BT[:, : int((best_BT != END).sum(1).max()) + 1]


def select(tensors: Memory, index_N: Tensor) -> Memory:
    """Index every tensor of a tuple, which may be named or nested."""
    parts = [part[index_N] if isinstance(part, Tensor) else select(part, index_N) for part in tensors]
    return cast(Memory, getattr(tensors, "_make", tuple)(parts))


def repeats_trigram(history_NT: Tensor, symbols: int) -> Tensor:
    """For each symbol, whether it would complete three in a row that the history already has."""
    count_NS = history_NT.new_zeros(len(history_NT), symbols)
    same_start_NT = (history_NT[:, :-2] == history_NT[:, -2:-1]) & (history_NT[:, 1:-1] == history_NT[:, -1:])
    return count_NS.scatter_add(1, history_NT[:, 2:], same_start_NT.long()) > 0

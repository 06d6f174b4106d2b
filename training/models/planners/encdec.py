"""An LSTM encoder and decoder with conditional copy (Wiseman et al. 2017, after Gulcehre et al. 2016).

A switch first chooses between copying and generating. Every token of a plan occurs in the table and so counts as
copied, which leaves the generator one word: the end.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.planners.base import Candidates
from boxscribe.training.models.planners.ncp import Ncp, NcpConfig


def conditional_copy(switch_BT1: Tensor, score_BTW: Tensor) -> Tensor:
    """p(end) = 1 − σ(switch) and p(token) = σ(switch) softmax(score), in logarithms. With no token left, it ends."""
    none_left_BT1 = score_BTW.isinf().all(-1, keepdim=True)
    copy_BTW = logsigmoid(switch_BT1) + score_BTW.masked_fill(none_left_BT1, 0).log_softmax(-1)
    end_BT1 = logsigmoid(-switch_BT1).masked_fill(none_left_BT1, 0)
    return torch.cat([end_BT1, copy_BTW.masked_fill(none_left_BT1, -math.inf)], -1)


class EncDec(Ncp):
    def __init__(self, config: NcpConfig, sizes: Sizes) -> None:
        super().__init__(config, sizes)
        size = config.hidden_size
        self.switch = nn.Sequential(nn.Linear(2 * size, size), nn.Tanh(), nn.Linear(size, 1))

    def normalize(self, score_BTS: Tensor, query_BTH: Tensor, candidates: Candidates) -> Tensor:
        context_BTH = score_BTS.softmax(-1) @ candidates.value_BSH
        switch_BT1 = self.switch(torch.cat([query_BTH, context_BTH], -1))
        return conditional_copy(switch_BT1.float(), score_BTS[..., 1:].float())

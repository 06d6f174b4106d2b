"""A trained copy mechanism, after CopyNet (Gu et al. 2016).

The table's tokens compete with the vocabulary in one softmax, and a word's probability is the sum over every way to
say it. The decoder, in turn, reads the places at which its last word stands.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

_HINTS = 3


class Copying(nn.Module):
    def __init__(self, token_size: int, word_size: int) -> None:
        super().__init__()
        self.reader = nn.Linear(token_size, word_size, bias=False)
        self.query = nn.Linear(word_size, token_size, bias=False)
        self.hint_weights = nn.Linear(word_size, _HINTS)

    def read(self, last_BTW: Tensor, token_BWH: Tensor) -> Tensor:
        """What the table says of the last word, which `last_BTW` marks wherever it stands."""
        read_BTE: Tensor = self.reader(mean_where(last_BTW, token_BWH))
        return read_BTE

    def forward(self, readout_BTE: Tensor, attention_BTW: Tensor, token_BWH: Tensor, hint_BTWK: Tensor) -> Tensor:
        """Each token's score: the model's own log-attention, corrected by a second look and by the hints."""
        look_BTW: Tensor = self.query(readout_BTE) @ token_BWH.mT
        hinted_BTW: Tensor = (hint_BTWK * self.hint_weights(readout_BTE)[:, :, None]).sum(-1)
        return attention_BTW + look_BTW + hinted_BTW


def copy_hints(last_BTW: Tensor, position_BW: Tensor, steps: int) -> Tensor:
    """For the last `steps` steps: has a token been said, and does it go on from the last word, or the last two?"""
    said_BTW = last_BTW[:, :-steps].any(1, keepdim=True) | (last_BTW[:, -steps:].cumsum(1) > 0)
    follows_BTW = pad(last_BTW[:, -steps - 1 :, :-1], (1, 0)) & (position_BW[:, None] > 0)
    follows_two_BTW = pad(follows_BTW[:, :-1, :-1], (1, 0, 1, 0)) & follows_BTW
    return torch.stack([said_BTW, follows_BTW[:, -steps:], follows_two_BTW[:, -steps:]], -1).float()


def mean_where(mask_BTW: Tensor, value_BWH: Tensor) -> Tensor:
    """Zero where the mask marks nothing."""
    return (mask_BTW / mask_BTW.sum(-1, keepdim=True).clamp(min=1)) @ value_BWH

"""A trained copy mechanism, after CopyNet (Gu et al. 2016).

The table's tokens compete with the vocabulary in one softmax, and a word's probability is the sum over generating it
and every way to copy it. The decoder, in turn, reads the table's tokens that match its last word (selective read).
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
        """The selective read: project the mean of the tokens that match the last word, which `last_BTW` marks."""
        read_BTE: Tensor = self.reader(mean_where(last_BTW, token_BWH))
        return read_BTE

    def forward(self, readout_BTE: Tensor, attention_BTW: Tensor, token_BWH: Tensor, hint_BTWK: Tensor) -> Tensor:
        """Return the tokens' copy scores: the model's log-attention, plus a bilinear term and the weighted hints."""
        bilinear_BTW: Tensor = self.query(readout_BTE) @ token_BWH.mT
        hinted_BTW: Tensor = (hint_BTWK * self.hint_weights(readout_BTE)[:, :, None]).sum(-1)
        return attention_BTW + bilinear_BTW + hinted_BTW


def copy_hints(last_BTW: Tensor, position_BW: Tensor, steps: int) -> Tensor:
    """Mark, for the last `steps` steps, the tokens already written, and those that follow the last word or two."""
    written_BTW = last_BTW[:, :-steps].any(1, keepdim=True) | (last_BTW[:, -steps:].cumsum(1) > 0)
    follows_BTW = pad(last_BTW[:, -steps - 1 :, :-1], (1, 0)) & (position_BW[:, None] > 0)
    follows_two_BTW = pad(follows_BTW[:, :-1, :-1], (1, 0, 1, 0)) & follows_BTW
    return torch.stack([written_BTW, follows_BTW[:, -steps:], follows_two_BTW[:, -steps:]], -1).float()


def mean_where(mask_BTW: Tensor, value_BWH: Tensor) -> Tensor:
    """Average the values that the mask marks. The mean of none is zero."""
    return (mask_BTW / mask_BTW.sum(-1, keepdim=True).clamp(min=1)) @ value_BWH

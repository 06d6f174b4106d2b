"""Neural content planning (Puduppully et al. 2019), as Trisedya et al. test it: an LSTM encoder and a pointer."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.layers.embedding import field_means, rows_at
from boxscribe.training.models.layers.rnn import in_float32
from boxscribe.training.models.planners.base import Planner, PlannerConfig


@dataclass(frozen=True)
class NcpConfig(PlannerConfig):
    def __post_init__(self) -> None:
        if self.hidden_size % 2:
            raise ValueError(f"hidden_size ({self.hidden_size}) must be even, as two directions share it")


class BidirectionalLstm(nn.Module):
    """A bidirectional LSTM that reverses each row within its length, as packing needs the lengths on the host."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(size, size // 2, batch_first=True)
        self.back = nn.LSTM(size, size // 2, batch_first=True)

    def forward(self, input_BWH: Tensor, mask_BW: Tensor) -> Tensor:
        position_W = torch.arange(mask_BW.shape[1], device=mask_BW.device)
        mirror_BW = torch.where(mask_BW, mask_BW.sum(1, keepdim=True) - 1 - position_W, position_W)
        onward_BWH, _ = in_float32(self.onward, input_BWH)
        back_BWH, _ = in_float32(self.back, rows_at(input_BWH, mirror_BW))
        return torch.cat([onward_BWH, rows_at(back_BWH, mirror_BW)], -1)


class Ncp(Planner):
    config_type = NcpConfig

    def __init__(self, config: NcpConfig, sizes: Sizes) -> None:
        super().__init__(config, sizes)
        self.layers = nn.ModuleList(BidirectionalLstm(config.hidden_size) for _ in range(config.layers))
        self.norms = nn.ModuleList(nn.LayerNorm(config.hidden_size) for _ in range(config.layers))

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Encode with the residual connections and norms of the other encoders, so that only the LSTM differs."""
        token_BWH = self.dropout(self.embed_tokens(self.embedding(batch), batch))
        for lstm, norm in zip(self.layers, self.norms, strict=True):
            token_BWH = norm(token_BWH + self.dropout(lstm(token_BWH, batch.token_mask_BW)))
        return token_BWH, field_means(token_BWH, batch)

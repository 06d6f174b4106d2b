"""The grouped, self and cross attention encoder (Trisedya et al. 2021). Equation numbers are the paper's.

Nothing in it knows the order of a table's fields, which the paper calls attributes.
"""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor, nn

from boxscribe.training.data.batch import Batch
from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.layers.embedding import field_membership
from boxscribe.training.models.planners.base import Planner
from boxscribe.training.models.planners.transformer import Attention, TransformerConfig, feed_forward


@dataclass(frozen=True)
class GscConfig(TransformerConfig):
    norm: Literal["layer", "batch"] = "layer"


class MaskedBatchNorm(nn.BatchNorm1d):
    """Batch normalization whose statistics leave out the padding."""

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def masked(self, input_BWH: Tensor, mask_BW: Tensor) -> Tensor:
        input_BWH, mean_H, variance_H = input_BWH.float(), self.running_mean, self.running_var
        if self.training:
            count = mask_BW.sum()
            weight_BW1 = mask_BW[..., None] / count
            mean_H = (weight_BW1 * input_BWH).sum((0, 1))
            variance_H = (weight_BW1 * (input_BWH - mean_H).square()).sum((0, 1))
            self.running_mean.lerp_(mean_H.detach(), self.momentum)
            self.running_var.lerp_(variance_H.detach() * count / (count - 1).clamp(min=1), self.momentum)
        return (input_BWH - mean_H) * (variance_H + self.eps).rsqrt() * self.weight + self.bias


class Residual(nn.Module):
    """Norm(x + sublayer(x))."""

    def __init__(self, config: GscConfig) -> None:
        super().__init__()
        self.dropout = nn.Dropout(config.dropout)
        self.norm = (nn.LayerNorm if config.norm == "layer" else MaskedBatchNorm)(config.hidden_size)

    def forward(self, input_BWH: Tensor, change_BWH: Tensor, mask_BW: Tensor) -> Tensor:
        sum_BWH = input_BWH + self.dropout(change_BWH)
        if isinstance(self.norm, MaskedBatchNorm):
            return self.norm.masked(sum_BWH, mask_BW)
        normed_BWH: Tensor = self.norm(sum_BWH)
        return normed_BWH


class GscLayer(nn.Module):
    def __init__(self, config: GscConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.grouped, self.among_fields, self.cross = (Attention(size, config.heads) for _ in range(3))
        self.feed_forward = feed_forward(size)
        self.residuals = nn.ModuleList(Residual(config) for _ in range(5))

    def forward(self, token_BWH: Tensor, field_BMH: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        tokens_BW, fields_BM = batch.token_mask_BW, batch.field_mask_BM
        add_grouped, add_self, add_cross, add_to_tokens, add_to_fields = self.residuals
        field_BMH = add_grouped(field_BMH, self.grouped(field_BMH, token_BWH, group_mask(batch)), fields_BM)  # Eq. 8
        field_BMH = add_self(field_BMH, self.among_fields(field_BMH, field_BMH, fields_BM[:, None]), fields_BM)  # Eq. 9
        token_BWH = add_cross(token_BWH, self.cross(token_BWH, field_BMH, fields_BM[:, None]), tokens_BW)  # Eq. 10
        return (
            add_to_tokens(token_BWH, self.feed_forward(token_BWH), tokens_BW),
            add_to_fields(field_BMH, self.feed_forward(field_BMH), fields_BM),
        )


def group_mask(batch: Batch) -> Tensor:
    """The paper's G: whether field m holds token w. A padding field holds all, so that its softmax is defined."""
    return field_membership(batch) | ~batch.field_mask_BM[..., None]


class Gsc(Planner):
    config_type = GscConfig

    def __init__(self, config: GscConfig, sizes: Sizes) -> None:
        super().__init__(config, sizes)
        self.attribute = nn.Linear(config.key_size, config.hidden_size)
        self.layers = nn.ModuleList(GscLayer(config) for _ in range(config.layers))

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        embedded = self.embedding(batch)
        return self.embed_tokens(embedded, batch), self.attribute(embedded.key_BME).tanh()  # Eq. 4

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        token_BWH, field_BMH = map(self.dropout, self.embed(batch))
        for layer in self.layers:
            token_BWH, field_BMH = layer(token_BWH, field_BMH, batch)
        return token_BWH, field_BMH

"""The softmax over the output vocabulary, as the loss needs it."""

from torch import Tensor, nn
from torch.nn.functional import linear


class OutputLayer(nn.Module):
    def forward(self, input_NE: Tensor, weight_VE: Tensor, bias_V: Tensor, id_N1: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's score for its target id, and the log-sum-exp of all its scores."""
        score_NV = linear(input_NE, weight_VE, bias_V).float()
        return score_NV.gather(1, id_N1), score_NV.logsumexp(1, keepdim=True)

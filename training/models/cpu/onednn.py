"""Large matrix products in oneDNN, as PyTorch's default, MKL, leaves an AMD processor's AVX-512 unused."""

import torch
from torch import Tensor

ENABLED = torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(torch.ops.mkldnn, "_linear_pointwise")
_MIN_WEIGHTS = 50_000


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """Return `left @ right`. Autograd doesn't record it, so it is only for use inside a custom gradient."""
    if not (ENABLED and right.ndim == 2 and right.numel() >= _MIN_WEIGHTS and right.dtype == torch.float32):
        return left @ right
    product: Tensor = torch.ops.mkldnn._linear_pointwise(left, right.mT, None, "none", [], "")
    return product

"""Faster equivalents of some layers, for training on a CPU. docs/speed.md has what each one gains."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from boxscribe.training.models.base import Model
from boxscribe.training.models.cpu import decoder, encoder, output_layer
from boxscribe.training.models.layers.attention import AdditiveAttention, WeightedSum
from boxscribe.training.models.layers.output import OutputLayer
from boxscribe.training.models.layers.rnn import SegmentRnn

FAST_PATHS: dict[type[nn.Module], Callable[[Any], Callable[..., Any]]] = {
    SegmentRnn: encoder.bidirectional_gru,
    nn.GRUCell: decoder.gru_cell,
    WeightedSum: decoder.weighted_sum,
    AdditiveAttention: decoder.additive_attention,
    OutputLayer: output_layer.in_one_buffer,
}
"""By a layer's exact type, the function that makes a faster `forward` for it."""

_NEVER_COMPILED = (SegmentRnn, OutputLayer)


@contextmanager
def fast_paths(model: Model) -> Iterator[None]:
    """Replace the layers' `forward` for one forward pass, if it runs on a CPU without autocast.

    The pass can be backpropagated once, and has no second derivatives.
    """
    applies = next(model.parameters()).is_cpu and not torch.is_autocast_enabled("cpu")
    types = _NEVER_COMPILED if model.compiled else FAST_PATHS
    layers = [layer for layer in model.modules() if applies and type(layer) in types]
    for layer in layers:
        layer.forward = FAST_PATHS[type(layer)](layer)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward

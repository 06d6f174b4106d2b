"""A training's whole state, in one safetensors file.

The order of the data, the learning rate and the random state are functions of the step, so the step stands for them.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import safetensors.torch
import torch
from torch import Tensor

from boxscribe.schemas.base import StrictModel
from boxscribe.training.history import History

CHECKPOINT = "checkpoint.safetensors"


class TrainState(StrictModel):
    step: int = 0
    history: History = History()
    # Of the epoch under way.
    loss: float = 0
    tokens: float = 0
    seconds: float = 0


@dataclass(frozen=True)
class Checkpoint:
    position: TrainState
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    optimizer: Mapping[int, Mapping[str, Tensor]]
    """By the number of the parameter."""

    def to_bytes(self) -> bytes:
        position = torch.frombuffer(bytearray(self.position.model_dump_json().encode()), dtype=torch.uint8)
        groups = {
            "position": {"json": position},
            "weights": self.weights,
            "best": self.best_weights,
            **{str(number): state for number, state in self.optimizer.items()},
        }
        return safetensors.torch.save(
            {f"{group}/{name}": tensor for group, tensors in groups.items() for name, tensor in tensors.items()}
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        for path, tensor in safetensors.torch.load(content).items():
            group, name = path.split("/")
            groups[group][name] = tensor
        position = TrainState.model_validate_json(groups.pop("position")["json"].numpy().tobytes())
        weights, best_weights = groups.pop("weights"), groups.pop("best")
        return cls(position, weights, best_weights, {int(number): state for number, state in groups.items()})

"""The whole state of a training run, in one safetensors file.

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
    # Running sums of the current epoch.
    loss: float = 0
    tokens: float = 0
    seconds: float = 0


@dataclass(frozen=True)
class Checkpoint:
    state: TrainState
    weights: dict[str, Tensor]
    best_weights: dict[str, Tensor]
    optimizer: Mapping[int, Mapping[str, Tensor]]
    """The optimizer's state, by the index of the parameter."""

    def to_bytes(self) -> bytes:
        state = torch.frombuffer(bytearray(self.state.model_dump_json().encode()), dtype=torch.uint8)
        groups = {
            "position": {"json": state},
            "weights": self.weights,
            "best": self.best_weights,
            **{str(index): moments for index, moments in self.optimizer.items()},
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
        state = TrainState.model_validate_json(groups.pop("position")["json"].numpy().tobytes())
        weights, best_weights = groups.pop("weights"), groups.pop("best")
        return cls(state, weights, best_weights, {int(index): moments for index, moments in groups.items()})

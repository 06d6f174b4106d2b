"""The whole state of a training run, in one safetensors file.

The order of the data, the learning rate and the random state are functions of the step, so the step stands for them.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import safetensors.torch
import torch
from torch import Tensor

from boxscribe.errors import InputError
from boxscribe.schemas.base import StrictModel
from boxscribe.training.history import History

CHECKPOINT = "checkpoint.safetensors"

_CHECKSUM = "sha256"
_DAMAGED = "The run's checkpoint is damaged. The same command trains from the start."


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
        tensors = {f"{group}/{name}": part.cpu() for group, parts in groups.items() for name, part in parts.items()}
        return safetensors.torch.save(tensors | {_CHECKSUM: _checksum(tensors)})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            tensors = safetensors.torch.load(content)
        except safetensors.SafetensorError as error:
            raise InputError(_DAMAGED) from error
        # The first release stored no checksum.
        if (stored := tensors.pop(_CHECKSUM, None)) is not None and not stored.equal(_checksum(tensors)):
            raise InputError(_DAMAGED)
        groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        for path, tensor in tensors.items():
            group, name = path.split("/")
            groups[group][name] = tensor
        state = TrainState.model_validate_json(groups.pop("position")["json"].numpy().tobytes())
        weights, best_weights = groups.pop("weights"), groups.pop("best")
        return cls(state, weights, best_weights, {int(index): moments for index, moments in groups.items()})


def _checksum(tensors: Mapping[str, Tensor]) -> Tensor:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().data)
    return torch.frombuffer(bytearray(digest.digest()), dtype=torch.uint8)

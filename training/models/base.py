"""What the trainer asks of a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from boxscribe.training.data.batch import Batch
from boxscribe.training.data.encoding import Reads
from boxscribe.training.data.vocabulary import Sizes
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.models.layers.attention import AdditiveAttention

Task = Literal["sentence", "plan"]


class Loss(NamedTuple):
    """A sum and its number of terms, so that batches and workers can be added up."""

    total: Tensor
    tokens: Tensor


@dataclass(frozen=True)
class Choice:
    """One decoded step: the vocabulary's word `word`, or where that is None, the table's token `source`."""

    source: int
    word: int | None = None
    capital: bool = False
    attention_W: NDArray[np.float32] | None = field(default=None, compare=False)


class Model(nn.Module, ABC):
    task: ClassVar[Task]
    reads: ClassVar[Reads] = "table"
    config_type: ClassVar[type[Any]]
    """A frozen dataclass, whose fields become settings."""
    compiled = False

    def __init__(self, config: Any, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes

    def compile_parts(self) -> None:
        """Hand to `torch.compile` what gains from it. It can't trace PyTorch's recurrent layers."""
        self.compiled = True
        for module in self.modules():
            if isinstance(module, AdditiveAttention):
                module.compile(dynamic=True)

    @abstractmethod
    def forward(self, batch: Batch) -> Loss:
        """The loss of the batch's targets."""

    @abstractmethod
    def decode(self, batch: Batch, config: SearchConfig) -> list[list[Choice]]:
        """The best output for each table, without a look at the targets."""

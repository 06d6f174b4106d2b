"""What the trainer asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from boxscribe.training.data.codec import Codec, Reads, Task
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.models.layers.attention import AdditiveAttention


class Loss(NamedTuple):
    """A sum and its number of terms, so that batches and workers can be added up."""

    total: Tensor
    tokens: Tensor


class Hypothesis(NamedTuple):
    """One of a model's outputs for a table."""

    output: Any
    """What the codec decodes."""
    log_p_T: Sequence[float] = ()
    """The log-probability of each step, if the model tells it."""


class Model(nn.Module, ABC):
    """Base of every model. Its `batch` is what its codec collates, and `sizes` are the codec's."""

    task: ClassVar[Task]
    reads: ClassVar[Reads] = "table"
    config_type: ClassVar[type[Any]]
    """A frozen dataclass, whose fields become settings."""
    codec_type: ClassVar[type[Codec[Any, Any]] | None] = None
    """The model's codec. The default, `WordCodec`, isn't named here, as models may import only PyTorch."""
    compiled = False

    def __init__(self, config: Any, sizes: Any) -> None:
        super().__init__()
        self.sizes = sizes

    def compile_parts(self) -> None:
        """Hand to `torch.compile` what gains from it. It can't trace PyTorch's recurrent layers."""
        self.compiled = True
        for module in self.modules():
            if isinstance(module, AdditiveAttention):
                module.compile(dynamic=True)

    @abstractmethod
    def forward(self, batch: Any) -> Loss:
        """The loss of the batch's targets."""

    @abstractmethod
    def decode(self, batch: Any, config: SearchConfig, forbidden_BV: Tensor | None = None) -> Sequence[Any]:
        """The best output for each table, for the codec to decode. It has none of the ids that are forbidden."""

    def search(
        self, batch: Any, config: SearchConfig, forbidden_BV: Tensor | None = None, count: int = 1
    ) -> Sequence[Sequence[Hypothesis]]:
        """Up to `count` outputs for each table, best first. A model without alternatives needs only `decode`."""
        return [[Hypothesis(output)] for output in self.decode(batch, config, forbidden_BV)]

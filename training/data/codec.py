"""The interface between rows and a model's tensors. Each model names the codec that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar

import pyarrow as pa
import torch
from torch import Tensor

from boxscribe.errors import InputError
from boxscribe.schemas.rows import Row, Table, rows_from_arrow
from boxscribe.training.data.plan_table import gold_plan_table
from boxscribe.training.data.truncation import Limits
from boxscribe.training.predictions import Prediction

if TYPE_CHECKING:
    from boxscribe.storage.location import Location

Task = Literal["sentence", "plan"]
Reads = Literal["table", "plan"]

Encoded = TypeVar("Encoded", bound=Sized)
"""One row as ids. Its length is that of the model's input."""
Output = TypeVar("Output")
"""What the model's `decode` returns for one row."""


@dataclass(frozen=True)
class Tensors:
    """Base of a batch: a dataclass whose fields are tensors, or groups of them."""

    def map(self, move: Callable[[Tensor], Tensor]) -> Self:
        parts: dict[str, Any] = {
            name: part.map(move) if isinstance(part, Tensors) else move(part) if isinstance(part, Tensor) else part
            for name, part in vars(self).items()
        }
        return type(self)(**parts)

    def to(self, device: torch.device) -> Self:
        return self.map(lambda tensor: tensor.to(device, non_blocking=True))


@dataclass(frozen=True)
class CodecSpec:
    """What a codec is told of its model and of the run's settings."""

    config: Any
    """An instance of the codec's `config_type`."""
    limits: Limits
    task: Task
    reads: Reads
    model: str = ""
    """The model's name."""


@dataclass(frozen=True)
class Codec(ABC, Generic[Encoded, Output]):
    """Encodes rows for a model, and decodes its output. It is pickled for the workers."""

    config_type: ClassVar[type[Any]]
    """A frozen dataclass, whose fields become settings."""
    example_sizes: ClassVar[Any] = None
    """Any valid `sizes`, with which the shapes of two architectures are compared before there is a codec."""

    spec: CodecSpec

    @classmethod
    @abstractmethod
    def fit(cls, rows: Iterable[Row], spec: CodecSpec) -> Self:
        """Learn the vocabulary from the training rows."""

    @abstractmethod
    def save(self, file: "Location") -> None:
        """Write all that `load` needs, as JSON."""

    @classmethod
    @abstractmethod
    def load(cls, file: "Location", spec: CodecSpec) -> Self: ...

    @abstractmethod
    def encode(self, rows: Sequence[Row]) -> list[Encoded]:
        """Encode each row's `source`, with its target."""

    @abstractmethod
    def encode_tables(self, tables: Sequence[Table]) -> list[Encoded]:
        """Encode tables that have no target."""

    @abstractmethod
    def collate(self, rows: Sequence[Encoded]) -> Tensors:
        """Pad rows into the batch that the model takes."""

    @abstractmethod
    def decode(self, table: Table, encoded: Encoded, output: Output) -> Prediction:
        """Turn the model's output for a table into a sentence or a plan."""

    @property
    def sizes(self) -> Any:
        """What the model's constructor is told of the vocabulary."""
        return None

    def source(self, row: Row) -> Table:
        """The model's input: the row's table, or for a realizer, its plan."""
        return gold_plan_table(row) if self.spec.reads == "plan" else row.table

    def encode_arrow(self, rows: pa.Table) -> list[Encoded]:
        """`encode`, for rows as they are stored. Training calls this, so a faster way pays."""
        return self.encode(rows_from_arrow(rows))

    def extended(self, rows: Iterable[Row], spec: CodecSpec) -> tuple[Self, Mapping[str, Sequence[int]]]:
        """Return the codec for fine-tuning on these rows, and the ids that have moved.

        Those are, for each attribute of `sizes` that may have grown, the new id of each old one.
        """
        return replace(self, spec=spec), {}

    def first_weights(self) -> dict[str, Tensor] | None:
        """The weights from which a new model starts, or None for random ones."""
        return None

    def export(self, model: Any, folder: "Location") -> None:
        """Store the trained model for use without boxscribe, if there is a format for that."""

    def unknown_keys(self, keys: Iterable[str]) -> dict[str, str | None]:
        """Map each of these keys that the model hasn't learned to a known key of similar spelling, or to None."""
        return {}

    def forbidden(self, tables: Sequence[Table]) -> Tensor:
        """forbidden_BV: for each table, the ids that `--faithful` keeps the model from choosing."""
        raise InputError("This model can't be kept from numbers and names. Leave out --faithful.")

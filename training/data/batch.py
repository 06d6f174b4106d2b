"""Examples padded into tensors.

Throughout this package, a tensor's name ends in its shape:

    B  examples             M  fields of a table      W  tokens of a table, field after field
    T  steps of the target  N  what is left of several dimensions without their padding
    V  sayable words        S  symbols to choose from K  traits or hints
    E  embedding size       H  hidden size            A  attention size      F  a decoder's features
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxscribe.training.data.encoding import EncodedRow
from boxscribe.training.data.packing import Packing


@dataclass(frozen=True)
class Batch:
    """`EncodedRow`s, padded with zeros. A mask is true on what is real."""

    lang_B: Tensor
    key_BM: Tensor
    owner_BM2: Tensor
    length_BM: Tensor
    word_BW: Tensor
    extended_id_BW: Tensor
    feature_BWK: Tensor
    field_of_BW: Tensor
    position_BW: Tensor
    """Within the field, from 0."""
    sentence_BT: Tensor
    capital_BT: Tensor
    plan_BT: Tensor
    step_N: Tensor
    """The sentences' real steps, as indices into B × T. Indexing by a mask would make the host wait for a GPU."""
    tokens_by_field: Packing
    tokens_by_table: Packing
    fields_by_table: Packing

    @classmethod
    def of(cls, examples: Sequence[EncodedRow]) -> Self:
        length_BM = _pad([example.length_M for example in examples])
        word_BW = _pad([example.word_W for example in examples])
        sentence_BT = _pad([example.sentence_T for example in examples])
        return cls(
            lang_B=torch.tensor([example.lang for example in examples]),
            key_BM=_pad([example.key_M for example in examples]),
            owner_BM2=_pad([example.owner_M2 for example in examples]),
            length_BM=length_BM,
            word_BW=word_BW,
            extended_id_BW=_pad([example.extended_id_W for example in examples]),
            feature_BWK=_pad([example.feature_WK for example in examples], np.float32),
            field_of_BW=_pad([np.arange(len(example.key_M)).repeat(example.length_M) for example in examples]),
            position_BW=_pad([example.place_W2[:, 1] for example in examples]),
            sentence_BT=sentence_BT,
            capital_BT=_pad([example.capital_T for example in examples], np.float32),
            plan_BT=_pad([example.plan_T for example in examples]),
            step_N=target_mask(sentence_BT).flatten().nonzero().squeeze(1),
            tokens_by_field=Packing.of(length_BM, word_BW.shape[1]),
            tokens_by_table=Packing.of(length_BM.sum(1, keepdim=True), word_BW.shape[1]),
            fields_by_table=Packing.of((length_BM > 0).sum(1, keepdim=True), length_BM.shape[1]),
        )

    def to(self, device: torch.device) -> Self:
        return self.map(lambda tensor: tensor.to(device, non_blocking=True))

    def map(self, move: Callable[[Tensor], Tensor]) -> Self:
        parts: dict[str, Any] = {
            name: part.map(move) if isinstance(part, Packing) else move(part) for name, part in vars(self).items()
        }
        return type(self)(**parts)

    @property
    def field_mask_BM(self) -> Tensor:
        return self.length_BM > 0

    @property
    def token_mask_BW(self) -> Tensor:
        return self.word_BW > 0

    @property
    def position_from_end_BW(self) -> Tensor:
        return self.length_BM.gather(1, self.field_of_BW) - 1 - self.position_BW


def target_mask(target_BT: Tensor) -> Tensor:
    """True up to and including the first END."""
    return torch.nn.functional.pad(target_BT[:, :-1], (1, 0), value=1) > 0


def _pad(arrays: Sequence[NDArray[Any]], dtype: type[np.generic] = np.int64) -> Tensor:
    padded = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(padded)

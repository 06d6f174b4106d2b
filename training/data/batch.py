"""Rows of word ids, padded into tensors.

Throughout this package, a tensor's name ends in its shape:

    B  rows                 M  fields of a table      W  tokens of a table, field after field
    T  steps of the target  N  what is left of several dimensions without their padding
    V  output vocabulary    S  extended vocabulary    K  token features or hints
    E  embedding size       H  hidden size            A  attention size      F  a decoder's features
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxscribe.training.data.codec import Tensors
from boxscribe.training.data.encoding import EncodedRow
from boxscribe.training.data.packing import Packing


@dataclass(frozen=True)
class Batch(Tensors):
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
    """Each token's position in its field, from 0."""
    sentence_BT: Tensor
    capital_BT: Tensor
    plan_BT: Tensor
    step_N: Tensor
    """The sentences' real steps, as indices into B × T. Indexing by a mask would make the host wait for a GPU."""
    tokens_by_field: Packing
    tokens_by_table: Packing
    fields_by_table: Packing

    @classmethod
    def of(cls, rows: Sequence[EncodedRow]) -> Self:
        length_BM = _pad([row.length_M for row in rows])
        word_BW = _pad([row.word_W for row in rows])
        sentence_BT = _pad([row.sentence_T for row in rows])
        return cls(
            lang_B=torch.tensor([row.lang for row in rows]),
            key_BM=_pad([row.key_M for row in rows]),
            owner_BM2=_pad([row.owner_M2 for row in rows]),
            length_BM=length_BM,
            word_BW=word_BW,
            extended_id_BW=_pad([row.extended_id_W for row in rows]),
            feature_BWK=_pad([row.feature_WK for row in rows], np.float32),
            field_of_BW=_pad([np.arange(len(row.key_M)).repeat(row.length_M) for row in rows]),
            position_BW=_pad([row.place_W2[:, 1] for row in rows]),
            sentence_BT=sentence_BT,
            capital_BT=_pad([row.capital_T for row in rows], np.float32),
            plan_BT=_pad([row.plan_T for row in rows]),
            step_N=target_mask(sentence_BT).flatten().nonzero().squeeze(1),
            tokens_by_field=Packing.of(length_BM, word_BW.shape[1]),
            tokens_by_table=Packing.of(length_BM.sum(1, keepdim=True), word_BW.shape[1]),
            fields_by_table=Packing.of((length_BM > 0).sum(1, keepdim=True), length_BM.shape[1]),
        )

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
    """A mask of the steps up to and including the first END."""
    return torch.nn.functional.pad(target_BT[:, :-1], (1, 0), value=1) > 0


def _pad(arrays: Sequence[NDArray[Any]], dtype: type[np.generic] = np.int64) -> Tensor:
    padded = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), dtype)
    for line, array in zip(padded, arrays, strict=True):
        line[: len(array)] = array
    return torch.from_numpy(padded)

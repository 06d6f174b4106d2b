"""Decode tables in batches, and chain a planner to a realizer."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from more_itertools import chunked

from boxscribe.schemas.rows import Table
from boxscribe.training.data.codec import Codec
from boxscribe.training.models.base import Model
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.predictions import Prediction, Word

_BATCH_SIZE = 32
_SORTED_TOGETHER = 16 * _BATCH_SIZE


@dataclass(frozen=True)
class Predictor:
    model: Model
    codec: Codec[Any, Any]
    search: SearchConfig
    faithful: bool = False
    """Whether a generator is kept from numbers and names that the table lacks."""

    def __call__(self, tables: Iterable[Table]) -> Iterator[Prediction]:
        """Yield a prediction for each table, in order. Tables of similar length are decoded together."""
        for chunk in chunked(tables, _SORTED_TOGETHER):
            encoded = self.codec.encode_tables(chunk)
            order = sorted(range(len(chunk)), key=lambda index: len(encoded[index]))
            outputs: dict[int, Any] = {}
            for indices in chunked(order, _BATCH_SIZE):
                found = self._search([chunk[index] for index in indices], [encoded[index] for index in indices])
                outputs.update(zip(indices, found, strict=True))
            for index, table in enumerate(chunk):
                yield self.codec.decode(table, encoded[index], outputs[index])

    def _search(self, tables: Sequence[Table], encoded: Sequence[Any]) -> Sequence[Any]:
        device = next(self.model.parameters()).device
        batch = self.codec.collate(encoded).to(device)
        forbidden_BV = self.codec.forbidden(tables).to(device) if self.faithful else None
        self.model.eval()
        with torch.inference_mode():
            return self.model.decode(batch, self.search, forbidden_BV)


def chained(planned: Prediction, realized: Prediction) -> Prediction:
    """The realizer's sentence with the planner's plan, and each word traced through the plan to the table."""
    plan = planned.plan or ()
    runs = [list(run) for _, run in itertools.groupby(plan, key=lambda step: step.key)]

    def traced(word: Word) -> Word:
        if word.field is None or word.token is None:
            return word
        step = runs[word.field][word.token]
        return dataclasses.replace(word, field=step.field, token=step.token)

    return dataclasses.replace(realized, plan=plan, words=tuple(map(traced, realized.words or ())))

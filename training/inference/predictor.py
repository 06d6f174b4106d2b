"""Decode tables in batches, and chain a planner to a realizer."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import torch
from more_itertools import chunked

from boxscribe.schemas.rows import Row, Table
from boxscribe.support.checker import Checker
from boxscribe.support.reference import is_confirmed
from boxscribe.training.data.codec import Codec
from boxscribe.training.inference.confidence import Calibration
from boxscribe.training.inference.verification import Candidate, verified
from boxscribe.training.models.base import Hypothesis, Model
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.optim.gpus import SMALLER_DECODING, within_gpu_memory
from boxscribe.training.predictions import Prediction, Word

_NEARLY_ALL = 0.9
_BATCH_HYPOTHESES_ON_GPU = 1280
_BATCH_SIZE = 32
_SORTED_TOGETHER = 512

Outputs = list[tuple[Prediction, Sequence[float]]]
"""A table's predictions, the model's best first, each with the log-probabilities of its steps."""


@dataclass(frozen=True)
class Predictor:
    model: Model
    codec: Codec[Any, Any]
    search: SearchConfig
    checkers: Mapping[str, Checker] = field(default_factory=dict)
    """The checker of each language. Without any, the model's best output is given as it is."""
    calibration: Calibration | None = None
    faithful: bool = False
    """Whether a generator is kept from numbers and names that the table lacks."""
    candidates: int = 0
    """How many sentences each prediction lists in its `candidates`."""

    def __call__(self, tables: Iterable[Table]) -> Iterator[Prediction]:
        """Yield a prediction for each table, in order."""
        if not self.checkers:
            yield from (outputs[0][0] for _, outputs in self._decode(tables))
            return
        for candidates in self._verify(tables, bool(self.calibration and self.calibration.of_biographies)):
            ranked = tuple(map(self._with_confidence, candidates[: self.candidates or 1]))
            yield replace(ranked[0], candidates=ranked[: self.candidates])

    def calibrate(self, rows: Sequence[Row]) -> Calibration:
        """Fit the confidence to how often these rows confirm the sentences that are written for them."""
        kinds = (self.checkers[row.lang].check(row.fields, row.sentence_tokens).is_biography for row in rows)
        of_biographies = fmean(kinds) >= _NEARLY_ALL
        best = [candidates[0] for candidates in self._verify(map(self.codec.source, rows), of_biographies)]
        labels = [is_confirmed(one.checked, row, self.checkers[row.lang]) for one, row in zip(best, rows, strict=True)]
        return Calibration.fit(best, labels, of_biographies)

    def _with_confidence(self, candidate: Candidate) -> Prediction:
        confidence = self.calibration.confidence(candidate) if self.calibration else None
        return replace(candidate.prediction, confidence=confidence)

    def _verify(self, tables: Iterable[Table], as_biography: bool) -> Iterator[list[Candidate]]:
        for table, outputs in self._decode(tables):
            yield verified(table, outputs, self.checkers[table.lang], self.search.verify, as_biography)

    def _decode(self, tables: Iterable[Table]) -> Iterator[tuple[Table, Outputs]]:
        """Tables of similar length are decoded together."""
        for chunk in chunked(tables, _SORTED_TOGETHER):
            encoded = self.codec.encode_tables(chunk)
            order = sorted(range(len(chunk)), key=lambda index: len(encoded[index]))
            found: dict[int, Sequence[Hypothesis]] = {}
            for indices in chunked(order, self._batch_size):
                hypotheses = self._search([chunk[index] for index in indices], [encoded[index] for index in indices])
                found.update(zip(indices, hypotheses, strict=True))
            for index, table in enumerate(chunk):
                yield (
                    table,
                    [(self.codec.decode(table, encoded[index], one.output), one.log_p_T) for one in found[index]],
                )

    @property
    def _device(self) -> torch.device:
        return next(self.model.parameters()).device

    @property
    def _batch_size(self) -> int:
        beams = max(self.search.beam_size, self.candidates)
        return _BATCH_HYPOTHESES_ON_GPU // beams or 1 if self._device.type == "cuda" else _BATCH_SIZE

    def _search(self, tables: Sequence[Table], encoded: Sequence[Any]) -> Sequence[Sequence[Hypothesis]]:
        batch = self.codec.collate(encoded).to(self._device)
        forbidden_BV = self.codec.forbidden(tables).to(self._device) if self.faithful else None
        search = replace(self.search, beam_size=max(self.search.beam_size, self.candidates))
        count = search.beam_size if self.candidates or (self.checkers and search.verify != "off") else 1
        self.model.eval()
        with torch.inference_mode(), within_gpu_memory(SMALLER_DECODING):
            return self.model.search(batch, search, forbidden_BV, count)


def chained(planned: Prediction, realized: Prediction) -> Prediction:
    """The realizer's sentence with the planner's plan, and each word traced through the plan to the table."""
    plan = planned.plan or ()
    runs = [list(run) for _, run in itertools.groupby(plan, key=lambda step: step.key)]

    def traced(word: Word) -> Word:
        if word.field is None or word.token is None:
            return word
        step = runs[word.field][word.token]
        return replace(word, field=step.field, token=step.token)

    words, candidates = map(traced, realized.words or ()), (chained(planned, one) for one in realized.candidates)
    return replace(realized, plan=plan, words=tuple(words), candidates=tuple(candidates), truncated=planned.truncated)

"""Score any system's output. Nothing here needs torch."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from boxscribe.errors import InputError
from boxscribe.progress import Progress
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Example, Row
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.schemas.writing_systems import DIRECTION_MARKS, lower
from boxscribe.storage.location import Location
from boxscribe.support.checker import Checker
from boxscribe.training.evaluation.report import Evaluation, report
from boxscribe.training.evaluation.significance import RowStatistics
from boxscribe.training.metrics.plans import plan_items
from boxscribe.training.metrics.scorers import Comparison, PlanScorer, Scorer, scorer_for
from boxscribe.training.predictions import Prediction

FORM = 'Write each line as {"id": "…", "prediction": "…"}, or for a plan, as {"id": "…", "plan": ["…", "…"]}.'

_DIRECTION = re.compile(f"[{DIRECTION_MARKS}]")
_MARKER = re.compile(r"</?s>|<(?:pad|[bes]os|end|\|endoftext\|)>|\[(?:PAD|CLS|SEP)]", re.IGNORECASE)
"""The start, end and padding tokens that a decoder leaves."""
_UNKNOWN = re.compile(r"(<unk>|\[UNK])", re.IGNORECASE)
_TREEBANK = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}


@dataclass(frozen=True)
class ExternalPrediction:
    """A system's prediction for one table, and its place in the system's output."""

    place: str
    record: dict[str, Any]

    @property
    def is_plan(self) -> bool:
        return "plan" in self.record and not isinstance(self.record.get("prediction"), str)


@dataclass(frozen=True)
class Retokenizer:
    """Tokenizes a sentence as the dataset does, whether or not it is tokenized or lower-cased already."""

    tokens: set[str]
    lowered: set[str]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Retokenizer":
        tokens = {token for row in rows for token in row.sentence_tokens}
        tokens.update(token for row in rows for field in row.fields for token in field.tokens)
        return cls(tokens, {token.lower() for token in tokens})

    def __call__(self, text: str) -> list[str]:
        text = _UNKNOWN.sub(r" \1 ", _DIRECTION.sub("", text))
        whole = self.lowered if text == text.lower() else self.tokens
        return [self._bracket(token) for chunk in text.split() for token in self._split(chunk, whole)]

    @staticmethod
    def _split(chunk: str, whole: set[str]) -> list[str]:
        is_token = chunk in whole or chunk.lower() in _TREEBANK.values() or _UNKNOWN.fullmatch(chunk)
        return [chunk] if is_token else tokenize(chunk)

    def _bracket(self, token: str) -> str:
        """Spell a bracket as the dataset does. WikiBio, and models trained on it, write ( as -lrb-."""
        for spellings in _TREEBANK.items():
            if token.lower() in spellings:
                return next((one for one in (token.lower(), *spellings) if one in self.lowered), token)
        return token


@dataclass(frozen=True)
class SystemOutput:
    """A system's predictions for the tables of a split, in their order. A sentence has its unsupported spans."""

    dataset: Dataset
    examples: Sequence[Example]
    task: str
    predictions: Sequence[Prediction]
    file: Location

    @classmethod
    def of(
        cls, entries: Sequence[ExternalPrediction], examples: Sequence[Example], dataset: Dataset, file: Location
    ) -> "SystemOutput":
        if odd := next((entry for entry in entries if entry.is_plan != entries[0].is_plan), None):
            raise InputError(f"{odd.place}: the file mixes plans and sentences. Give one or the other.")
        pairs = list(zip((example.row for example in examples), entries, strict=True))
        if entries[0].is_plan:
            return cls(dataset, examples, "plan", [Prediction(_plan_items(*pair)) for pair in pairs], file)
        retokenize = Retokenizer.of([row for example in examples for row in example.rows])
        checker = Checker.of(dataset.pack_text())
        sentences = ((row, _sentence(entry, retokenize)) for row, entry in pairs)
        with Progress(f"checking the sentences of {file}"):
            checked = [replace(one, unsupported=checker.check(row.fields, one.tokens).spans) for row, one in sentences]
        return cls(dataset, examples, "sentence", checked, file)

    def only(self, examples: Sequence[Example]) -> "SystemOutput":
        """The output for some of its tables."""
        by_id = dict(zip((example.id for example in self.examples), self.predictions, strict=True))
        return replace(self, examples=examples, predictions=[by_id[example.id] for example in examples])

    @cached_property
    def scorer(self) -> Scorer:
        return scorer_for(self.task, self.dataset)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        if self.task == "plan":
            return list(map(PlanScorer.compare_items, self.examples, (one.tokens for one in self.predictions)))
        return list(map(self.scorer.compare, self.examples, self.predictions))

    def evaluation(self) -> Evaluation:
        unsupported = 100 * fmean(self._is_unsupported) if self._is_unsupported else None
        evaluation = report(self.scorer, self.comparisons, self.file, self._scorer_statistics)
        return replace(evaluation, unsupported_sentences=unsupported)

    @cached_property
    def statistics(self) -> RowStatistics:
        ids = [example.id for example in self.examples]
        return RowStatistics.of(ids, self.scorer, self._scorer_statistics, self._is_unsupported)

    def table_scores(self, metric: str) -> list[float]:
        """The score of each table on its own."""
        return [self.statistics.scores_of(row)[metric] for row in self.statistics.statistic_NK.tolist()]

    @cached_property
    def _scorer_statistics(self) -> list[list[float]]:
        with Progress(f"scoring {self.file}"):
            return self.scorer.statistics(self.comparisons)

    @property
    def _is_unsupported(self) -> list[bool]:
        return [bool(one.unsupported) for one in self.predictions] if self.task == "sentence" else []


def _sentence(entry: ExternalPrediction, retokenize: Retokenizer) -> Prediction:
    sentence, tokens = entry.record.get("prediction"), entry.record.get("tokens")
    if _is_strings(sentence):
        return Prediction(entry.record["prediction"])
    if not isinstance(sentence, str):
        raise InputError(f"{entry.place} has no prediction. {FORM}")
    # The tokens are the model's own, unless someone has edited the sentence since.
    if _is_strings(tokens) and "".join(entry.record["tokens"]) == "".join(sentence.split()):
        return Prediction(entry.record["tokens"], sentence)
    sentence = " ".join(_MARKER.sub(" ", sentence).split())
    return Prediction(retokenize(sentence), sentence)


def _plan_items(row: Row, entry: ExternalPrediction) -> list[str]:
    steps = entry.record["plan"]
    if not isinstance(steps, list):
        raise InputError(f"{entry.place}: the plan is not a list. {FORM}")
    return [_plan_item(row, step, entry.place) for step in steps]


def _plan_item(row: Row, step: object, place: str) -> str:
    match step:
        case str() if all(field.entity is None for field in row.fields):
            return lower(step)
        case {"field": int(m), "token": int(w)} if 0 <= m < len(row.fields) and 0 <= w < len(row.fields[m].tokens):
            return plan_items(row.fields, [(m, w)])[0]
    raise InputError(
        f"{place}: the step {json.dumps(step, ensure_ascii=False)} names no one token of its table. "
        'Write it as {"field": 0, "token": 0}, counting from 0.'
    )


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)

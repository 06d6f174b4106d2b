"""Score any system's output. Nothing here needs torch."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from boxscribe.errors import InputError
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.rows import Row, planned_tokens
from boxscribe.schemas.tokenizer import tokenize
from boxscribe.schemas.writing_systems import DIRECTION_MARKS, lower
from boxscribe.storage.location import Location
from boxscribe.training.evaluation.report import Evaluation, report, unsupported_sentences
from boxscribe.training.metrics.plans import plan_items
from boxscribe.training.metrics.scorers import SCORERS, Comparison
from boxscribe.training.predictions import Prediction

FORM = 'Write each line as {"id": "…", "prediction": "…"}, or for a plan, as {"id": "…", "plan": ["…", "…"]}.'

_DIRECTION = re.compile(f"[{DIRECTION_MARKS}]")
_MARKER = re.compile(r"</?s>|<(?:pad|[bes]os|end|\|endoftext\|)>|\[(?:PAD|CLS|SEP)]", re.IGNORECASE)
_UNKNOWN = re.compile(r"(<unk>|\[UNK])", re.IGNORECASE)
_TREEBANK = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}


@dataclass(frozen=True)
class ExternalPrediction:
    """A system's prediction for one row, and its place in the system's output."""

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
        """Tokenize the text, less the start, end and padding tokens that a decoder leaves."""
        text = _UNKNOWN.sub(r" \1 ", _MARKER.sub(" ", _DIRECTION.sub("", text)))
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


def score(entries: Sequence[ExternalPrediction], rows: Sequence[Row], dataset: Dataset, file: Location) -> Evaluation:
    """Score one prediction for each row, in the same order."""
    if odd := next((entry for entry in entries if entry.is_plan != entries[0].is_plan), None):
        raise InputError(f"{odd.place}: the file mixes plans and sentences. Give one or the other.")
    if entries[0].is_plan:
        return report(SCORERS["plan"], list(map(_compare_plan, rows, entries)), file)
    scorer, retokenize = SCORERS["sentence"], Retokenizer.of(rows)
    sentences = [_sentence(entry, retokenize) for entry in entries]
    unsupported = unsupported_sentences(dataset, rows, (sentence.tokens for sentence in sentences))
    return replace(report(scorer, list(map(scorer.compare, rows, sentences)), file), unsupported_sentences=unsupported)


def _sentence(entry: ExternalPrediction, retokenize: Retokenizer) -> Prediction:
    sentence, tokens = entry.record.get("prediction"), entry.record.get("tokens")
    if _is_strings(sentence):
        return Prediction(entry.record["prediction"])
    if not isinstance(sentence, str):
        raise InputError(f"{entry.place} has no prediction. {FORM}")
    # The tokens are the model's own, unless someone has edited the sentence since.
    if _is_strings(tokens) and "".join(entry.record["tokens"]) == "".join(sentence.split()):
        return Prediction(entry.record["tokens"])
    return Prediction(retokenize(sentence))


def _compare_plan(row: Row, entry: ExternalPrediction) -> Comparison:
    steps = entry.record["plan"]
    if not isinstance(steps, list):
        raise InputError(f"{entry.place}: the plan is not a list. {FORM}")
    gold = plan_items(row.fields, planned_tokens(row))
    return Comparison([_plan_item(row, step, entry.place) for step in steps], gold, infobox=row.infobox)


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

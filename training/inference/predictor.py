"""From tables to what a model makes of them, in words."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch

from boxscribe.schemas.rows import Field, Table
from boxscribe.schemas.tokenizer import detokenize, fold
from boxscribe.training.data.batch import Batch
from boxscribe.training.data.encoding import EncodedRow, Numbering
from boxscribe.training.faithfulness import FactWords, TableFacts
from boxscribe.training.models.base import Choice, Model
from boxscribe.training.models.beam_search import SearchConfig
from boxscribe.training.models.generators.base import Generator
from boxscribe.training.predictions import Attention, Claim, PlanStep, Prediction, Word

__all__ = ["PlanStep", "Prediction", "Predictor", "chained"]

_BATCH_SIZE = 32
_SORTED_TOGETHER = 16 * _BATCH_SIZE


@dataclass(frozen=True)
class Predictor:
    model: Model
    numbering: Numbering
    search: SearchConfig
    faithful: bool = False
    """Whether a generator is kept from numbers and names that the table lacks."""

    def __call__(self, tables: Iterable[Table]) -> Iterator[Prediction]:
        """In the order of the tables, though those of like size are decoded together."""
        remaining = iter(tables)
        while chunk := list(itertools.islice(remaining, _SORTED_TOGETHER)):
            examples = self.numbering.tables(chunk)
            order = sorted(range(len(chunk)), key=lambda index: len(examples[index].word_W))
            choices: dict[int, list[Choice]] = {}
            for start in range(0, len(order), _BATCH_SIZE):
                indices = order[start : start + _BATCH_SIZE]
                decoded = self._decode([chunk[index] for index in indices], [examples[index] for index in indices])
                choices.update(zip(indices, decoded, strict=True))
            for index, table in enumerate(chunk):
                yield self._spell_out(table, examples[index], choices[index])

    @cached_property
    def _claims(self) -> dict[str, FactWords]:
        vocabulary = self.numbering.vocabulary
        return {lang: FactWords(vocabulary, lang) for lang in vocabulary.langs}

    def _decode(self, tables: Sequence[Table], examples: Sequence[EncodedRow]) -> list[list[Choice]]:
        device = next(self.model.parameters()).device
        batch = Batch.of(examples).to(device)
        self.model.eval()
        with torch.inference_mode():
            if self.faithful and isinstance(self.model, Generator):
                forbidden_BV = np.stack([self._claims[one.lang].forbidden(TableFacts.of(one.fields)) for one in tables])
                return self.model.decode(batch, self.search, torch.from_numpy(forbidden_BV).to(device))
            return self.model.decode(batch, self.search)

    def _spell_out(self, table: Table, example: EncodedRow, choices: Sequence[Choice]) -> Prediction:
        if not any(field.tokens for field in table.fields):
            choices = []
        places = example.place_W2[[choice.source for choice in choices]].tolist()
        steps = tuple(PlanStep(m, w, table.fields[m].key, table.fields[m].tokens[w]) for m, w in places)
        if self.model.task == "plan":
            return Prediction(tuple(step.text for step in steps), plan=steps)

        unsupported = partial(self._claims[table.lang].unsupported, support=TableFacts.of(table.fields))
        words = tuple(
            self._word(choice, step, unsupported, capital=choice.capital or index == 0)
            for index, (choice, step) in enumerate(zip(choices, steps, strict=True))
        )
        tokens = tuple(word.text for word in words)
        weights = [choice.attention_W[: len(example.word_W)] for choice in choices if choice.attention_W is not None]
        attention = Attention(table.fields, example.place_W2, np.stack(weights)) if weights else None
        sentence = detokenize(list(closed_up(words, table.fields)), table.lang)
        return Prediction(tokens, sentence=sentence, words=words, attention=attention)

    def _word(
        self, choice: Choice, source: PlanStep, unsupported: Callable[[str], Claim | None], capital: bool
    ) -> Word:
        if choice.word is not None:
            word = self.numbering.vocabulary.words[choice.word]
            return Word(self._cased(word, capital), unsupported=unsupported(word))
        text = self._cased(source.text, capital)
        return Word(text, source.field, source.token, source.key) if fold(text) else Word(text)

    def _cased(self, text: str, capital: bool) -> str:
        if not capital:
            return text.lower()
        return self.numbering.vocabulary.capitals.get(text, text.capitalize()) if text == text.lower() else text


def closed_up(words: Sequence[Word], fields: Sequence[Field]) -> Iterator[str]:
    """The words' texts, but in one piece where their field writes them so: R&B, 1950-05-02."""
    start = 0
    while start < len(words):
        field, end = words[start].field, start + 1
        value = "" if field is None else fields[field].value.lower()
        # A word, a mark, a word, and so on.
        while end + 1 < len(words) and not fold(words[end].text) and fold(words[end + 1].text):
            if "".join(word.text for word in words[start : end + 2]).lower() not in value:
                break
            end += 2
        yield "".join(word.text for word in words[start:end])
        start = end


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

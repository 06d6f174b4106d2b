"""Check a generator's sentences against their table, trim them, and put the best supported one first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from more_itertools import unique_everseen

from boxscribe.schemas.rows import Table
from boxscribe.schemas.tokenizer import detokenize
from boxscribe.support.checker import Checker
from boxscribe.support.trimmer import trim
from boxscribe.support.verdict import Checked, Token
from boxscribe.training.data.word_codec import join_compounds
from boxscribe.training.models.beam_search import Verification
from boxscribe.training.predictions import Prediction, Word

_LOG_P_WEIGHT = 0.2


@dataclass(frozen=True)
class Candidate:
    """A sentence, with the evidence for and against it."""

    prediction: Prediction
    checked: Checked
    log_p_T: Sequence[float]
    """The model's log-probability of each step, before any trimming."""
    is_trimmed: bool = False

    @property
    def faults(self) -> tuple[bool, int, bool]:
        """What is wrong with it, the worst first: it is garbled, is unsupported, or omits what the subject is."""
        checked = self.checked
        return checked.is_garbled, checked.unsupported, bool(checked.kind) and not checked.says_kind

    @property
    def worth(self) -> float:
        """The number of a biography's tokens that mention the table, less a penalty for what the model finds unlikely.

        It is 0 for other text, which keeps the model's order: such text may give a field in its own words.
        """
        if not self.checked.is_biography:
            return 0
        return sum(token.field is not None for token in self.checked.tokens) + _LOG_P_WEIGHT * sum(self.log_p_T)


def verified(
    table: Table,
    outputs: Iterable[tuple[Prediction, Sequence[float]]],
    checker: Checker,
    how: Verification,
    as_biography: bool,
) -> list[Candidate]:
    """The distinct candidates, the best first. Of biographies with equal faults, that is the one that says most."""
    candidates = [_candidate(table, *output, checker, how, as_biography) for output in outputs]
    if how != "off":
        candidates.sort(key=lambda candidate: (candidate.faults, -candidate.worth))
    return list(unique_everseen(candidates, key=lambda candidate: candidate.prediction.sentence))


def _candidate(
    table: Table,
    prediction: Prediction,
    log_p_T: Sequence[float],
    checker: Checker,
    how: Verification,
    as_biography: bool,
) -> Candidate:
    checked = checker.check(table.fields, prediction.tokens, as_biography)
    words = prediction.words or [_word(token, table) for token in checked.tokens]
    kept = trim(checker, table.fields, checked) if how == "trim" else checked.tokens
    if is_trimmed := [token.text for token in kept] != list(prediction.tokens):
        words = [_word(one, table) if one.index is None else replace(words[one.index], text=one.text) for one in kept]
        prediction = _rewritten(prediction, kept, words, table)
        checked = checker.check(table.fields, prediction.tokens, as_biography)
    marked = (replace(word, unsupported=token.unsupported) for word, token in zip(words, checked.tokens, strict=True))
    prediction = replace(prediction, words=tuple(marked), unsupported=tuple(checked.spans))
    return Candidate(prediction, checked, log_p_T, is_trimmed)


def _word(token: Token, table: Table) -> Word:
    key = None if token.field is None else table.fields[token.field].key
    return Word(token.text, token.field, token.token, key)


def _rewritten(prediction: Prediction, kept: Sequence[Token], words: Sequence[Word], table: Table) -> Prediction:
    if attention := prediction.attention:
        # A word that was put in has the last row, which attends to nothing.
        padded_TW = np.pad(attention.weight_TW, ((0, 1), (0, 0)))
        attention = replace(attention, weight_TW=padded_TW[[-1 if one.index is None else one.index for one in kept]])
    sentence = detokenize(list(join_compounds(words, table.fields)), table.lang)
    return replace(prediction, tokens=tuple(word.text for word in words), sentence=sentence, attention=attention)

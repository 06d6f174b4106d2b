"""BLEU as each public benchmark's organisers computed it, on the untokenized text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sacrebleu.metrics.bleu import BLEU
from unidecode import unidecode

from boxscribe.schemas.manifest import Benchmark


@dataclass(frozen=True)
class Recipe:
    """How a benchmark prepares texts for sacreBLEU.

    Attributes:
        tokenizer: sacreBLEU's name for it.
        transliterate: Whether texts are first made ASCII, and split at every character that is no part of a word.
        references: How many of a table's references count, of which a missing one is empty. None takes all.
    """

    benchmark: Benchmark
    lowercase: bool
    tokenizer: str
    transliterate: bool = False
    references: int | None = None

    @cached_property
    def _bleu(self) -> BLEU:
        return BLEU(lowercase=self.lowercase, tokenize=self.tokenizer, force=True, references=[[""]])

    @property
    def signature(self) -> str:
        preparation = "pre:unidecode,split-nonword|" if self.transliterate else ""
        settings = str(self._bleu.get_signature()).partition("|")[2]
        return f"{self.benchmark}|{preparation}nrefs:{self.references or 'var'}|{settings}"

    def counts(self, prediction: str, references: Sequence[str]) -> list[int]:
        """BLEU's sufficient statistics for one table, in the order of `text.bleu_counts`."""
        if self.references:
            references = [*references, *[""] * self.references][: self.references]
        score = self._bleu.corpus_score([self._prepare(prediction)], [[self._prepare(one)] for one in references])
        return [score.sys_len, score.ref_len, *score.counts, *score.totals]

    def _prepare(self, text: str) -> str:
        return " ".join(re.split(r"(\W)", unidecode(text))) if self.transliterate else text


RECIPES: Mapping[Benchmark, Recipe] = {
    recipe.benchmark: recipe
    for recipe in (
        Recipe("e2e", lowercase=True, tokenizer="13a"),
        Recipe("webnlg2017", lowercase=True, tokenizer="none", transliterate=True, references=3),
        Recipe("webnlg2020", lowercase=False, tokenizer="13a"),
    )
}

"""The words and keys that a model has an embedding for."""

import dataclasses
import itertools
import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from boxscribe.schemas.rows import Row
from boxscribe.training.bounds import Count, Natural
from boxscribe.training.data.proper_names import names_by_language
from boxscribe.training.data.stored_rows import map_chunks
from boxscribe.training.data.word_counts import WordCounts

END = 0
"""Ends a sentence or a plan, and pads every array."""
UNKNOWN = 1
_RESERVED = ("<end>", "<unknown>")

_REPEATABLE_SHARE = 0.04
"""A word is repeatable if this share of the sentences that have it have it twice."""


@dataclass(frozen=True)
class VocabularyConfig:
    sentence_words: Count = 20_000
    table_words: Natural = 20_000
    keys: Count = 2_000
    min_count: Count = 1
    vectors: str = ""
    """A text file of GloVe or fastText vectors, from which the words' embeddings start."""


@dataclass(frozen=True)
class Sizes:
    """The sizes of a vocabulary's parts. Word ids nest: repeatable < output_size <= words."""

    langs: int
    keys: int
    words: int
    output_size: int
    repeatable: int


@dataclass(frozen=True)
class Vocabulary:
    """Lower-case words in three classes: those that sentences repeat, their other words, and those only in tables."""

    langs: Sequence[str]
    keys: Sequence[str]
    words: Sequence[str]
    output_size: int
    """The size of the output vocabulary, which is the first two classes."""
    repeatable: int
    """The size of the first class."""
    capitals: Mapping[str, str]
    """How a word is written when not in lower case, if there is more to it than a capital: NFL, McCoy."""
    names: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """By language, the output words that are names in it."""

    @classmethod
    def count(cls, rows: Iterable[Row], config: VocabularyConfig) -> Self:
        """Build the vocabulary by document frequency, so that a name which one table holds five times is rare."""
        counts = WordCounts()
        for of_chunk in map_chunks(WordCounts.of, rows):
            counts.update(of_chunk)
            counts.prune(config.sentence_words, config.table_words)
        in_tables, in_sentences, repeated, spellings = (
            counts.in_tables,
            counts.in_sentences,
            counts.repeated,
            counts.spellings,
        )

        output = _commonest(in_sentences, config.sentence_words, config.min_count)
        repeatable = {word for word in output if repeated[word] >= max(2, _REPEATABLE_SHARE * in_sentences[word])}
        output.sort(key=lambda word: word not in repeatable)
        for word in output:
            del in_tables[word]
        usual = {spelling.lower(): spelling for spelling in reversed(_commonest(spellings, len(spellings), 1))}
        return cls(
            langs=sorted(counts.evidence),
            keys=[*_RESERVED, *_commonest(counts.keys, config.keys, config.min_count)],
            words=[*_RESERVED, *output, *_commonest(in_tables, config.table_words, config.min_count)],
            output_size=len(_RESERVED) + len(output),
            repeatable=len(_RESERVED) + len(repeatable),
            capitals={word: usual[word] for word in output if word in usual and usual[word] != word.capitalize()},
            names=names_by_language(output, counts.evidence),
        )

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """The union of two vocabularies. As the classes of words nest, a word's id may change."""
        repeatable = _union(self.words[: self.repeatable], other.words[: other.repeatable])
        output = _union(repeatable, self.words[: self.output_size], other.words[: other.output_size])
        langs = _union(self.langs, other.langs)
        return Vocabulary(
            langs=langs,
            keys=_union(self.keys, other.keys),
            words=_union(output, self.words, other.words),
            output_size=len(output),
            repeatable=len(repeatable),
            capitals={**other.capitals, **self.capitals},
            names={lang: _union(self._names_for(lang, other), other._names_for(lang, self)) for lang in langs},
        )

    def _names_for(self, lang: str, other: "Vocabulary") -> Sequence[str]:
        """Our names in a language. For one that only `other` knows, all of ours that it has no evidence on."""
        if lang in self.names:
            return self.names[lang]
        known = set(other.words[: other.output_size])
        return [name for name in _union(*self.names.values()) if name not in known]

    @property
    def sizes(self) -> Sizes:
        return Sizes(len(self.langs), len(self.keys), len(self.words), self.output_size, self.repeatable)

    def word_ids(self, words: Iterable[str]) -> list[int]:
        return list(map(self._word_ids.get, words, itertools.repeat(UNKNOWN)))

    def key_id(self, key: str) -> int:
        """The id of a key. A rare `office14` is read as `office`."""
        return self._key_ids.get(key) or self._key_ids.get(key.rstrip(string.digits), UNKNOWN)

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return _ids(self.words)

    @cached_property
    def _key_ids(self) -> dict[str, int]:
        return _ids(self.keys)


def ids_among(names: Sequence[str], among: Sequence[str]) -> list[int]:
    """The index in `among` of each name."""
    ids = {name: index for index, name in enumerate(among)}
    return [ids[name] for name in names]


def _union(*lists: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))


def _ids(names: Sequence[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names) if index >= len(_RESERVED)}


def _commonest(counts: Counter[str], limit: int, min_count: int) -> list[str]:
    """The most frequent names. Ties go by the alphabet, so that the order of the rows doesn't matter."""
    frequent = (name for name, count in counts.items() if count >= min_count)
    return sorted(frequent, key=lambda name: (-counts[name], name))[:limit]

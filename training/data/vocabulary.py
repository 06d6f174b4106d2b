"""The words and keys that a model has an embedding for."""

import dataclasses
import itertools
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from boxscribe.schemas.rows import Row
from boxscribe.schemas.writing_systems import lower, unstressed
from boxscribe.training.bounds import Count, Natural
from boxscribe.training.data.proper_names import NameEvidence, names_by_language
from boxscribe.training.data.word_counts import prune_counts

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
    """All that a model knows of its vocabulary. Word numbers nest: repeatable < sayable <= words."""

    langs: int
    keys: int
    words: int
    sayable: int
    repeatable: int


@dataclass(frozen=True)
class Vocabulary:
    """Lower-case words, in the order: those that sentences repeat, those that they use, those only in tables."""

    langs: Sequence[str]
    keys: Sequence[str]
    words: Sequence[str]
    sayable: int
    repeatable: int
    capitals: Mapping[str, str]
    """How a word is written when not in lower case, if there is more to it than a capital: NFL, McCoy."""
    names: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """By language, the sayable words that are names in it."""

    @classmethod
    def count(cls, rows: Iterable[Row], config: VocabularyConfig) -> Self:
        """Count by rows, so that a name which one table holds five times is still rare."""
        evidence: defaultdict[str, NameEvidence] = defaultdict(lambda: NameEvidence(config.sentence_words))
        keys, shown, said, repeated, spellings = (Counter[str]() for _ in range(5))
        for row in rows:
            sentence = Counter(lower(token) for token in row.sentence_tokens)
            keys.update({name for one in row.fields for name in (one.key, *owners(one.entity, one.group)) if name})
            table = {lower(token) for field in row.fields for token in field.tokens}
            shown.update(table)
            evidence[row.lang].add(row, table)
            said.update(sentence.keys())
            repeated.update(word for word, count in sentence.items() if count > 1)
            spellings.update(unstressed(token) for token in row.sentence_tokens if token != token.lower())
            prune_counts(config.sentence_words, said, repeated, spellings)
            prune_counts(config.sentence_words + config.table_words, shown)

        sayable = _commonest(said, config.sentence_words, config.min_count)
        repeatable = {word for word in sayable if repeated[word] >= max(2, _REPEATABLE_SHARE * said[word])}
        sayable.sort(key=lambda word: word not in repeatable)
        for word in sayable:
            del shown[word]
        usual = {spelling.lower(): spelling for spelling in reversed(_commonest(spellings, len(spellings), 1))}
        return cls(
            langs=sorted(evidence),
            keys=[*_RESERVED, *_commonest(keys, config.keys, config.min_count)],
            words=[*_RESERVED, *sayable, *_commonest(shown, config.table_words, config.min_count)],
            sayable=len(_RESERVED) + len(sayable),
            repeatable=len(_RESERVED) + len(repeatable),
            capitals={word: usual[word] for word in sayable if word in usual and usual[word] != word.capitalize()},
            names=names_by_language(sayable, evidence),
        )

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """All of both. As the classes of words nest, a word's number may change."""
        repeatable = _union(self.words[: self.repeatable], other.words[: other.repeatable])
        sayable = _union(repeatable, self.words[: self.sayable], other.words[: other.sayable])
        langs = _union(self.langs, other.langs)
        return Vocabulary(
            langs=langs,
            keys=_union(self.keys, other.keys),
            words=_union(sayable, self.words, other.words),
            sayable=len(sayable),
            repeatable=len(repeatable),
            capitals={**other.capitals, **self.capitals},
            names={lang: _union(self._names_for(lang, other), other._names_for(lang, self)) for lang in langs},
        )

    def _names_for(self, lang: str, other: "Vocabulary") -> Sequence[str]:
        """For a language that only `other` knows, all our names but those of which it can tell for itself."""
        if lang in self.names:
            return self.names[lang]
        known = set(other.words[: other.sayable])
        return [name for name in _union(*self.names.values()) if name not in known]

    @property
    def sizes(self) -> Sizes:
        return Sizes(len(self.langs), len(self.keys), len(self.words), self.sayable, self.repeatable)

    def word_numbers(self, words: Iterable[str]) -> list[int]:
        return list(map(self._word_numbers.get, words, itertools.repeat(UNKNOWN)))

    def key_number(self, key: str) -> int:
        """A rare `office14` is read as `office`."""
        return self._key_numbers.get(key) or self._key_numbers.get(key.rstrip(string.digits), UNKNOWN)

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return _numbers(self.words)

    @cached_property
    def _key_numbers(self) -> dict[str, int]:
        return _numbers(self.keys)


def owners(entity: str | None, group: str | None) -> tuple[str, str]:
    """In a table of several entities, whose attribute this is, and on which side. Both are embedded as keys are."""
    return f"entity={entity}" if entity else "", f"group={group}" if group else ""


def _union(*lists: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))


def _numbers(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names) if number >= len(_RESERVED)}


def _commonest(counts: Counter[str], limit: int, min_count: int) -> list[str]:
    """Ties go by the alphabet, so that the order of the rows doesn't matter."""
    frequent = (name for name, count in counts.items() if count >= min_count)
    return sorted(frequent, key=lambda name: (-counts[name], name))[:limit]

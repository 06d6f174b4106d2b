"""Find the proper names of a vocabulary, for each language: English "War" is one, and German "war" is not."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import takewhile

from boxscribe.schemas.rows import TITLE_KEY, Row
from boxscribe.schemas.writing_systems import lower

_NAME_SHARE = 0.65
"""A capitalized word is a name if this share of the sentences that have it have it in their table too."""
_TITLE_SHARE = 0.1
"""So is a word that this share of them have in their title. "Douglas", as a middle name, is often in no table."""
_COMMON_SHARE = 0.2
"""In a script without capitals, any word may be a name, unless more than this share of all sentences have it."""


class NameEvidence:
    """Counts of one language's sentence words: in all, also in the table, also in the title, and capitalized."""

    def __init__(self) -> None:
        self._sentences = 0
        self.counters = [Counter[str]() for _ in range(4)]
        self._seen, self._in_table, self._in_title, self._capitalized = self.counters

    def add(self, row: Row, table_words: Set[str]) -> None:
        words = set(map(lower, row.sentence_tokens))
        self._sentences += 1
        self._seen.update(words)
        self._in_table.update(words & table_words)
        self._in_title.update(words & _title_words(row))
        self._capitalized.update({lower(token) for token in row.sentence_tokens if token != token.lower()})

    def update(self, other: "NameEvidence") -> None:
        self._sentences += other._sentences
        for ours, theirs in zip(self.counters, other.counters, strict=True):
            ours.update(theirs)

    def is_name(self, word: str) -> bool | None:
        """Whether a word looks like a name, and is copied from tables rather than inferred. None if it is unseen."""
        if not (seen := self._seen[word]):
            return None
        is_caseless = word[:1].isalpha() and word == word.title()
        is_proper = 2 * self._capitalized[word] > seen or (is_caseless and seen <= _COMMON_SHARE * self._sentences)
        return is_proper and (self._in_table[word] >= _NAME_SHARE * seen or self._in_title[word] >= _TITLE_SHARE * seen)


def names_by_language(words: Sequence[str], evidence: Mapping[str, NameEvidence]) -> dict[str, list[str]]:
    """The names of each language. A word that its sentences never use is one if it is a name in another."""
    anywhere = [word for word in words if any(language.is_name(word) for language in evidence.values())]
    return {lang: [word for word in anywhere if evidence[lang].is_name(word) is not False] for lang in sorted(evidence)}


def _title_words(row: Row) -> set[str]:
    """The words of the title, without a qualifier such as "(American football)"."""
    tokens = (token for field in row.fields if field.key == TITLE_KEY for token in field.tokens)
    return set(map(lower, takewhile(lambda token: token != "(", tokens)))

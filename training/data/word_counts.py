"""Count words in bounded memory. Every biography brings new names, and only the commonest words are wanted."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Self

from boxscribe.schemas.rows import Row
from boxscribe.schemas.writing_systems import lower, unstressed
from boxscribe.training.data.proper_names import NameEvidence

_FEWEST_COUNTED = 200_000
_COUNTED_PER_WANTED = 5


class WordCounts:
    """The number of rows that have each key and word. The counts of several chunks of rows add up."""

    def __init__(self) -> None:
        self.keys, self.in_tables, self.in_sentences, self.repeated, self.spellings = (Counter[str]() for _ in range(5))
        self.evidence = defaultdict[str, NameEvidence](NameEvidence)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        counts = cls()
        for row in rows:
            sentence = Counter(map(lower, row.sentence_tokens))
            table = set(map(lower, {token for field in row.fields for token in field.tokens}))
            counts.keys.update({key for one in row.fields for key in (one.key, *owners(one.entity, one.group)) if key})
            counts.in_tables.update(table)
            counts.in_sentences.update(sentence.keys())
            counts.repeated.update(word for word, count in sentence.items() if count > 1)
            counts.spellings.update(unstressed(token) for token in row.sentence_tokens if token != token.lower())
            counts.evidence[row.lang].add(row, table)
        return counts

    def update(self, other: "WordCounts") -> None:
        for name in ("keys", "in_tables", "in_sentences", "repeated", "spellings"):
            getattr(self, name).update(getattr(other, name))
        for lang, evidence in other.evidence.items():
            self.evidence[lang].update(evidence)

    def prune(self, sentence_words: int, table_words: int) -> None:
        prune_counts(sentence_words, self.in_sentences, self.repeated, self.spellings)
        prune_counts(sentence_words + table_words, self.in_tables)
        for evidence in self.evidence.values():
            prune_counts(sentence_words, *evidence.counters)


def owners(entity: str | None, group: str | None) -> tuple[str, str]:
    """A field's entity and group, in a table of several, as the keys under which they are embedded."""
    return f"entity={entity}" if entity else "", f"group={group}" if group else ""


def prune_counts(wanted: int, counts: Counter[str], *others: Counter[str]) -> None:
    """Once `counts` has far more words than are `wanted`, keep the commonest, and only their spellings in `others`.

    As in word2vec, a word that comes again starts anew. So its count is too low by what it had when it was rare.
    """
    capacity = max(_FEWEST_COUNTED, _COUNTED_PER_WANTED * wanted)
    if len(counts) <= capacity:
        return
    for word in sorted(counts, key=lambda word: (counts[word], word))[: -capacity // 2]:
        counts.pop(word)
    for other in others:
        for spelling in [spelling for spelling in other if spelling.lower() not in counts]:
            other.pop(spelling)

"""Count words in bounded memory. Every biography brings new names, and only the commonest words are wanted."""

from collections import Counter

_FEWEST_COUNTED = 200_000
_COUNTED_PER_WANTED = 5


def prune_counts(wanted: int, counts: Counter[str], *others: Counter[str]) -> None:
    """Once `counts` has far more words than are `wanted`, drop the rarer half, and their spellings from `others`.

    As in word2vec, a word that comes again starts anew. So its count is too low by what it had when it was rare.
    """
    capacity = max(_FEWEST_COUNTED, _COUNTED_PER_WANTED * wanted)
    if len(counts) <= capacity:
        return
    for word in sorted(counts, key=lambda word: (counts[word], word))[: capacity // 2]:
        counts.pop(word)
    for other in others:
        for spelling in [spelling for spelling in other if spelling.lower() not in counts]:
            other.pop(spelling)

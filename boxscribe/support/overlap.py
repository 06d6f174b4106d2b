"""Whether a table has a word at all, in any form and any role."""

from collections.abc import Sequence
from functools import lru_cache

from boxscribe.labels.texts import Sentence
from boxscribe.labels.words import Lexicon, Word
from boxscribe.schemas.rows import Field
from boxscribe.schemas.spans import Claim
from boxscribe.support.inference import Country
from boxscribe.support.numbers import values_in


def known_words(fields: Sequence[Field], lexicon: Lexicon) -> set[str]:
    """The roots of the table's words, and its numbers."""
    return set().union(*(_handles(token, lexicon) for field in fields for token in field.tokens))


@lru_cache(maxsize=1 << 16)
def _handles(token: str, lexicon: Lexicon) -> frozenset[str]:
    return frozenset([*(root for word in lexicon.words(token) for root in word.roots), *values_in(token)])


def lack(words: Sequence[Word], known: set[str]) -> Claim | None:
    """The kind of the first of these words that the table lacks altogether, if any."""
    for word in words:
        if word.is_content and word.roots.isdisjoint(known):
            if not word.is_number:
                return "name" if word.is_capitalised else "word"
            if not known.issuperset(values_in(word.text)):
                return "number"
    return None


def nationals(sentence: Sentence, countries: frozenset[Country], lexicon: Lexicon) -> set[int]:
    """The tokens that are an adjective of one of these countries, or its name used as one."""
    found: set[int] = set()
    words = sentence.words
    for *first, last in countries:
        adjectives = lexicon.countries.get((*first, last), frozenset())
        roots = lexicon.words(last)[0].roots
        for at, word in enumerate(words):
            is_attribute = (following := sentence.beside(at, 1)) is not None and following.is_content
            is_related = bool(word.roots & roots) and (word.text != last or is_attribute)
            if is_related and [one.text for one in words[max(at - len(first), 0) : at]] == first:
                found.update(range(at - len(first), at + 1))
            elif word.roots & adjectives:
                found.add(at)
    whole = (at for at in map(sentence.token_of.__getitem__, found) if found.issuperset(sentence.words_of(at)))
    return {at for at in whole if ":" not in sentence.tokens[at + 1 : at + 2]}  # "German:" names a language.

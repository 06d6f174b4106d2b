"""Words as the aligner compares them: the parts of tokens, their stems, and the adjectives of countries."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

import Stemmer

from boxscribe.languages.pack import Pack
from boxscribe.schemas.tokenizer import fold, tokenize
from boxscribe.schemas.writing_systems import lower

_MIN_STEM_LETTERS = 3
_MIN_SUFFIXED_LETTERS = 5
_MAX_COUNTRY_WORDS = 6
_MAX_ACRONYMS = 32
_NUMERALS = frozenset("IVX")
_HYPHEN = re.compile(r"(?<=\w)-(?=\w)")
_JOINERS = frozenset(".&'’!")
"""Punctuation that may stand inside a name."""


class Word(NamedTuple):
    """A token, or one part of a hyphenated token."""

    text: str
    """The folded spelling."""
    is_capitalised: bool
    is_acronym: bool
    is_content: bool
    """Whether it isn't a stop word."""
    is_specific: bool
    """Whether it is no stop word, abbreviation, initial or generic word."""
    stems: frozenset[str]
    """The spelling and its Snowball stem. Words that share one are forms of one word."""
    roots: frozenset[str]
    """The stems, and the spelling without each of the pack's suffixes. Words that share one are related."""

    @property
    def is_number(self) -> bool:
        return self.text[0].isdigit()


class Lexicon:
    """What one pack says of words."""

    def __init__(self, pack: Pack) -> None:
        self._pack, self._suffixes = pack, frozenset(map(fold, pack.labels.suffixes))
        self._suffix_lengths = sorted({len(suffix) for suffix in self._suffixes} - {0})
        self._uninflected = pack.stop_words | set(map(fold, pack.sentences.abbreviations))
        self._unspecific = self._uninflected | set(map(fold, pack.labels.generic_words))
        self.words = lru_cache(maxsize=1 << 16)(self._words)

    @cached_property
    def countries(self) -> dict[tuple[str, ...], frozenset[str]]:
        """The words of each country's name, from CLDR and the pack, and the stems of the pack's adjectives for it."""
        from_cldr = {name: () for code, name in self._pack.locale.territories.items() if code.isalpha()}
        countries: dict[tuple[str, ...], frozenset[str]] = {}
        for names, adjectives in (*from_cldr.items(), *self._pack.labels.demonyms.items()):
            for name in names.split("|"):
                words = tuple(word.text for token in tokenize(name) for word in self.words(token))
                countries[words] = countries.get(words, frozenset()).union(
                    *(self._word(one).stems for one in adjectives if fold(one))
                )
        return countries

    @cached_property
    def _nationality_roots(self) -> frozenset[str]:
        locale = self._pack.locale
        of_cldr = (*locale.territories.values(), *locale.languages.values())
        names = [*(name for name in of_cldr if name.isalpha()), *(name[0] for name in self.countries if len(name) == 1)]
        return frozenset().union(*(self._word(name).roots for name in names), *self.countries.values())

    def countries_in(self, words: Sequence[Word]) -> Iterator[tuple[range, frozenset[str]]]:
        """Yield the indexes of each country's name among these words, with its adjectives. The longest name counts."""
        texts, start = tuple(word.text for word in words), 0
        while start < len(texts):
            names = (texts[start : start + size] for size in range(_MAX_COUNTRY_WORDS, 0, -1))
            if name := next((name for name in names if name in self.countries), ()):
                yield range(start, start + len(name)), self.countries[name]
            start += len(name) or 1

    def is_nationality(self, word: Word) -> bool:
        """Whether a word names a country, a continent or a language, or is such a name's adjective."""
        return not self._nationality_roots.isdisjoint(word.roots)

    def stem(self, token: str) -> str:
        """A token's Snowball stem. A stop word or an abbreviation has none: `англ.` isn't a form of `Англия`."""
        if not self._pack.stemmer or (word := fold(token)) in self._uninflected:
            return ""
        # Stemmers are cheap to make, but can't be pickled or shared by threads.
        stem = fold(Stemmer.Stemmer(self._pack.stemmer, 0).stemWord(lower(token)))
        return stem if len(stem) >= _MIN_STEM_LETTERS else word

    def _words(self, token: str) -> tuple[Word, ...]:
        """The words of a token: none for punctuation, and several for `singer-songwriter`."""
        if not fold(token):
            return ()
        return tuple(map(self._word, filter(fold, _HYPHEN.split(token)))) if "-" in token else (self._word(token),)

    def _word(self, part: str) -> Word:
        text, stem = fold(part), self.stem(part)
        stems = roots = frozenset([text, f"{stem}-"] if stem else [text])
        if len(text) >= _MIN_SUFFIXED_LETTERS and text not in self._uninflected:
            lengths = (length for length in self._suffix_lengths if text[-length:] in self._suffixes)
            roots = stems.union(text[:-length] for length in lengths if len(text) - length >= _MIN_STEM_LETTERS)
        is_capitalised = part[0].isupper()
        is_initial = is_capitalised and len(text) == 1
        is_specific = part in _NUMERALS or not (is_initial or text in self._unspecific)
        return Word(
            text,
            is_capitalised,
            len(text) > 1 and part.isupper(),
            text not in self._pack.stop_words,
            is_specific,
            stems,
            roots,
        )


class Text:
    """A sentence or a field's value as words, without its punctuation.

    Attributes:
        token_of: The index of each word's token.
        phrase_of: The number of each word's phrase, which is a stretch between punctuation marks or list items.
    """

    def __init__(self, tokens: Sequence[str], lexicon: Lexicon, item_starts: Iterable[int] = ()) -> None:
        self.tokens = tokens
        self.words: list[Word] = []
        self.token_of: list[int] = []
        self.phrase_of: list[int] = []
        phrase, starts = 0, set(item_starts)
        for index, token in enumerate(tokens):
            words = lexicon.words(token)
            phrase += index in starts or not (words or token in _JOINERS)
            for word in words:
                self.words.append(word)
                self.token_of.append(index)
                self.phrase_of.append(phrase)

    def words_of(self, token: int) -> range:
        """The indexes of a token's words."""
        return range(bisect_left(self.token_of, token), bisect_right(self.token_of, token))

    def beside(self, index: int, offset: int) -> Word | None:
        """The word that is `offset` words after this one, if it is in the same phrase."""
        other = index + offset
        in_phrase = 0 <= other < len(self.words) and self.phrase_of[other] == self.phrase_of[index]
        return self.words[other] if in_phrase else None

    @cached_property
    def acronyms(self) -> list[tuple[int, str]]:
        """The first acronyms, each with its word's index."""
        return [(index, word.text) for index, word in enumerate(self.words) if word.is_acronym][:_MAX_ACRONYMS]

    @cached_property
    def names_by_initials(self) -> dict[str, list[list[int]]]:
        """The names of several capitalised words, by their initials. Each is the indexes of its content words."""
        names: dict[str, list[list[int]]] = {}
        for (_, is_name), stretch in groupby(
            range(len(self.words)), key=lambda at: (self.phrase_of[at], self.words[at].is_capitalised)
        ):
            if is_name and len(name := [at for at in stretch if self.words[at].is_content]) > 1:
                names.setdefault("".join(self.words[at].text[0] for at in name), []).append(name)
        return names

    def cuts_name(self, first: int, last: int) -> bool:
        """Whether the words from `first` to `last` are only part of a name, as "York" is in "New York Times"."""
        for edge, offset in ((first, -1), (last, 1)):
            word = self.beside(edge, offset)
            if word and word.is_capitalised and word.is_specific and self.words[edge].is_capitalised:
                return True
        return False

"""The two sides of an alignment: the sentence, and the value of a field."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from boxscribe.labels.words import Lexicon, Text
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.label_section import Role
from boxscribe.schemas.rows import Field
from boxscribe.schemas.writing_systems import word_fraction

_MAX_REPEATS = 32
"""Later occurrences of a word, and later dates, are never aligned, which keeps the work linear in the table's size."""
_MAX_BRACKETED = 12


class Sentence(Text):
    """A sentence, indexed for matching.

    Attributes:
        occurrences: For each root, the indexes of the words that have it.
        content: The tokens that aren't stop words or punctuation.
        date_spans: For each token of a date, the date's first and last token.
        small_numbers: The tokens that are days of the month, which any small number could match by chance.
        fractions: For each token that is only part of a word, as in a script without spaces, how much of a word it is.
    """

    def __init__(self, tokens: Sequence[str], lexicon: Lexicon, date_finder: DateFinder) -> None:
        super().__init__(tokens, lexicon)
        self.dates = list(islice(date_finder.find(tokens), _MAX_REPEATS))
        spans = [(min(date.tokens.values()), max(date.tokens.values())) for date in self.dates]
        self.date_spans = {at: (first, last) for first, last in spans for at in range(first, last + 1)}
        self.small_numbers = {at for date in self.dates for at in date.small_numbers}
        self.content = {at for at, word in zip(self.token_of, self.words, strict=True) if word.is_content}
        self.fractions = {at: share for at, token in enumerate(tokens) if (share := word_fraction(token)) < 1}
        self.has_capitals = any(word.is_capitalised for word in self.words)
        self.occurrences: dict[str, list[int]] = defaultdict(list)
        for index, word in enumerate(self.words):
            for root in word.roots:
                if len(self.occurrences[root]) < _MAX_REPEATS:
                    self.occurrences[root].append(index)


class Value(Text):
    """The value of field number `field` of the table."""

    def __init__(self, number: int, field: Field, role: Role | None, lexicon: Lexicon) -> None:
        super().__init__(field.tokens, lexicon, field.item_starts)
        self.field, self.role = number, role
        self.item_of = [bisect_right(field.item_starts, token) for token in self.token_of]

    def is_in_brackets(self, index: int) -> bool:
        before = self.tokens[max(self.token_of[index] - _MAX_BRACKETED, 0) : self.token_of[index]]
        return next((token == "(" for token in reversed(before) if token in "()"), False)

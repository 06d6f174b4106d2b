"""Verify the kind of match that a step of a plan states."""

from collections.abc import Sequence
from itertools import product

from boxscribe.labels.words import Lexicon, Text, Word
from boxscribe.languages.date_finder import DateFinder
from boxscribe.languages.pack import Pack
from boxscribe.schemas.rows import Match
from boxscribe.schemas.tokenizer import fold


class MatchVerifier:
    def __init__(self, pack: Pack) -> None:
        self._lexicon, self._date_finder = Lexicon(pack), DateFinder(pack)

    def agrees(self, value: Sequence[str], token: int, sentence: Sequence[str], position: int, match: Match) -> bool:
        """Whether a token of a field's value matches the sentence's token at `position` in this way."""
        said = sentence[position]
        in_table, in_sentence = self._lexicon.words(value[token]), self._lexicon.words(said)
        match match:
            case "exact":
                return fold(value[token]) == fold(said) != ""
            case "date":
                return bool(self._date_finder.numbers(value[token]) & self._date_finder.numbers(said))
            case "stem":
                by_parts = len(in_table) == len(in_sentence) > 0 and all(map(_are_related, in_table, in_sentence))
                return by_parts or self._lexicon.stem(value[token]) == self._lexicon.stem(said) != ""
            case "part":
                pairs = list(product(in_table, in_sentence))
                return len(pairs) > 1 and any(_are_related(*pair) for pair in pairs)
            case "demonym":
                text = Text(value, self._lexicon)
                return any(
                    token in (text.token_of[index] for index in name) and adjectives & word.roots
                    for name, adjectives in self._lexicon.countries_in(text.words)
                    for word in in_sentence
                )
            case "acronym":
                return self._spells(in_table, sentence, position) or self._spells(in_sentence, value, token)
            case "given":
                return True

    def _spells(self, acronyms: Sequence[Word], tokens: Sequence[str], at: int) -> bool:
        """Whether the token at `at` is in a name whose initials are one of these words."""
        text = Text(tokens, self._lexicon)
        names = (name for word in acronyms if word.is_acronym for name in text.names_by_initials.get(word.text, ()))
        return any(text.token_of[index] == at for name in names for index in name)


def _are_related(one: Word, other: Word) -> bool:
    return not one.roots.isdisjoint(other.roots)

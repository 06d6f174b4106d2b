"""Runs: the stretches that a value and the sentence have in common, and that may be mentions of the value."""

from collections.abc import Callable, Iterator
from itertools import groupby, product
from typing import NamedTuple

from boxscribe.labels.texts import Sentence, Value
from boxscribe.labels.words import Lexicon, Word
from boxscribe.languages.date_finder import DateFinder
from boxscribe.schemas.rows import Match


class Pair(NamedTuple):
    """A word of a value and a word of the sentence, by their indexes in `Text.words`."""

    in_value: int
    in_sentence: int
    match: Match


class Run(NamedTuple):
    """Consecutive words, a date, a country and its adjective, or an acronym and its name, in the sentence's order."""

    value: Value
    pairs: list[Pair]

    @property
    def is_divisible(self) -> bool:
        return self.pairs[0].match not in ("date", "demonym", "acronym")

    def split(self, key: Callable[[Pair], object]) -> list["Run"]:
        """Split the run where `key` changes. Only consecutive words can be split."""
        if not self.is_divisible:
            return [self]
        return [Run(self.value, list(pairs)) for _, pairs in groupby(self.pairs, key)]

    def trimmed(self) -> "Run":
        """The run without the stop words at its edges, unless they start or end the value's phrase: "The Hague"."""
        value, pairs = self
        first, last = 0, len(pairs) - 1
        while first < last and not value.words[at := pairs[last].in_value].is_content and value.beside(at, 1):
            last -= 1
        while first < last and not value.words[at := pairs[first].in_value].is_content and value.beside(at, -1):
            first += 1
        return Run(value, pairs[first : last + 1])


def shared_words(value: Value, sentence: Sentence, may_be_related: Callable[[Word], bool]) -> Iterator[Run]:
    """Yield each longest run of words common to a list item and the sentence.

    Words need a stem in common, or only a root where `may_be_related` holds for the sentence's word.
    """
    runs: list[list[Pair]] = []
    growing: dict[int, list[Pair]] = {}
    for index, word in enumerate(value.words):
        if growing and value.item_of[index] != value.item_of[index - 1]:
            growing = {}
        grown: dict[int, list[Pair]] = {}
        for root in word.roots:
            for at in sentence.occurrences.get(root, ()):
                said = sentence.words[at]
                if at not in grown and (not word.stems.isdisjoint(said.stems) or may_be_related(said)):
                    if (run := growing.get(at - 1)) is None:
                        runs.append(run := [])
                    run.append(Pair(index, at, "exact" if word.text == said.text else "stem"))
                    grown[at] = run
        growing = grown
    return (Run(value, run) for run in runs if len(run) > 1 or value.words[run[0].in_value].is_content)


def shared_dates(value: Value, sentence: Sentence, date_finder: DateFinder) -> Iterator[Run]:
    """Yield the dates that agree in every part that both state, which must be the month and at least one more."""
    if value.role in ("birth", "death") and len(value.tokens) == 1 and value.tokens[0].isdecimal():
        yield from _day_or_month(value, sentence, date_finder)
    for in_table in date_finder.find(value.tokens) if sentence.dates else ():
        for date in sentence.dates:
            parts = [part for part in "dmy" if part in in_table.values and part in date.values]
            if len(parts) > 1 and all(in_table.values[part] == date.values[part] for part in parts):
                # 04.08.1961 is one token, so it pairs with one part only: the last.
                by_token = {in_table.tokens[part]: date.tokens[part] for part in parts}
                by_position = sorted({position: token for token, position in by_token.items()}.items())
                words = ((value.words_of(token), sentence.words_of(at)) for at, token in by_position)
                yield Run(value, [Pair(in_value[0], in_sentence[0], "date") for in_value, in_sentence in words])


def _day_or_month(value: Value, sentence: Sentence, date_finder: DateFinder) -> Iterator[Run]:
    """Some infoboxes have a field for each part of a date."""
    for date, part in product(sentence.dates, "dm"):
        if date.values.get(part) in date_finder.numbers(value.tokens[0]):
            yield Run(value, [Pair(0, sentence.words_of(date.tokens[part])[0], "date")])


def shared_acronyms(value: Value, sentence: Sentence) -> Iterator[Run]:
    """Yield each acronym of one side that the other spells out. It pairs with every word of that name."""
    for index, acronym in value.acronyms:
        for name in sentence.names_by_initials.get(acronym, ())[:1]:
            yield Run(value, [Pair(index, at, "acronym") for at in name])
    for at, acronym in sentence.acronyms:
        for name in value.names_by_initials.get(acronym, ())[:1]:
            yield Run(value, [Pair(index, at, "acronym") for index in name])


def shared_countries(value: Value, sentence: Sentence, lexicon: Lexicon) -> Iterator[Run]:
    """Yield each country in the value whose adjective is in the sentence. Every word of the name pairs with that."""
    for indexes, adjectives in lexicon.countries_in(value.words):
        for at in {at for adjective in adjectives for at in sentence.occurrences.get(adjective, ())}:
            yield Run(value, [Pair(index, at, "demonym") for index in indexes])

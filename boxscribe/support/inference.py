"""What any reader concludes from a person's table: a nationality, what the person is, and a few other words."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from more_itertools import split_at

from boxscribe.labels.field_roles import key_pattern, role_finder
from boxscribe.labels.words import Lexicon, Text
from boxscribe.languages.name_patterns import NameIndex, name_set
from boxscribe.languages.pack import Pack
from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import fold, tokenize

Country = tuple[str, ...]
"""The folded words of a country's name."""
Terms = frozenset[str] | None
"""The numbers of the offices to which something belongs, as in `term_start2`. None if it belongs to no office."""

_NOT_DIGIT = re.compile(r"\D")
_MAX_PLACE_WORDS = 6


def key_test(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether a field's key is among these names of a pack."""
    names = name_set(map(fold, patterns))
    return lru_cache(maxsize=1 << 14)(lambda key: fold(key_pattern(key)) in names)


def term_of(key: str) -> str:
    return _NOT_DIGIT.sub("", key)


class Requirement(NamedTuple):
    """One part of a condition: a field must be there, or must not, and perhaps with a word."""

    pattern: str
    word: str
    is_negated: bool

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        pattern, _, word = text.strip().removeprefix("not ").partition(":")
        return cls(fold(pattern.strip()), fold(word.strip()), text.strip().startswith("not "))


@dataclass(frozen=True)
class Inferences:
    """What a table implies.

    Attributes:
        words: The folded words, each with the offices of which it is true.
        kinds: The nouns that say what the subject is, as tokens, in the pack's order.
        countries: The countries whose adjective describes the subject.
        is_person: Whether it has a field that only a person's table has, besides a birth and a death.
    """

    words: Mapping[str, Terms]
    kinds: Sequence[Sequence[str]]
    countries: frozenset[Country]
    is_person: bool


class Reasoner:
    """Applies a pack's `[support]` to tables."""

    def __init__(self, pack: Pack, lexicon: Lexicon) -> None:
        section = pack.support
        self._lexicon, self._role, self._is_listed_term = lexicon, role_finder(pack.labels), key_test(section.terms)
        self._kinds = [(list(map(tokenize, nouns.split("|"))), _parse(rule)) for nouns, rule in section.kinds.items()]
        self._implied = [(tokenize(words), _parse(rule)) for words, rule in section.implied.items()]
        self._personal = _parse([*section.personal, *section.occupations, *pack.labels.fields.get("education", ())])
        rules = [self._personal, *(rule for _, rule in (*self._kinds, *self._implied))]
        patterns = {part.pattern for rule in rules for parts in rule for part in parts}
        index = NameIndex((pattern, pattern) for pattern in patterns)
        self._patterns_of = lru_cache(maxsize=1 << 14)(lambda key: dict(index.find(fold(key_pattern(key)))))
        self._within = {
            self._name(region): self._name(country)
            for country, regions in section.regions.items()
            for region in regions
        }
        self._synonyms = {
            self._name(name): self._name(names.split("|")[0])
            for names in pack.labels.demonyms
            for name in names.split("|")
        }
        self._ambiguous = frozenset(
            name for name in self._within if name in lexicon.countries and name not in self._synonyms
        )
        self._first_words = {name[0] for name in (*self._within, *lexicon.countries) if name}

    def belongs_to_term(self, key: str) -> bool:
        return self._role(key) in ("office", "start", "end") or self._is_listed_term(key)

    def infer(self, fields: Sequence[Field]) -> Inferences:
        by_pattern: dict[str, list[Field]] = defaultdict(list)
        for field in fields:
            for pattern in self._patterns_of(field.key) if field.tokens else ():
                by_pattern[pattern].append(field)
        words: dict[str, Terms] = {}
        kinds: list[Sequence[str]] = []

        def add(tokens: Iterable[str], rule: Sequence[Sequence[Requirement]]) -> bool:
            possible = (parts for parts in rule if parts[0].pattern in by_pattern or parts[0].is_negated)
            found = [terms for parts in possible if (terms := self._holds(parts, by_pattern)) != frozenset()]
            for word in map(fold, tokens) if found else ():
                known = [*found, words.get(word, frozenset())]
                words[word] = None if None in known else frozenset().union(*filter(None, known))
            return bool(found)

        for synonyms, rule in self._kinds:
            if add((token for noun in synonyms for token in noun), rule):
                kinds += synonyms
        for tokens, rule in self._implied:
            add(tokens, rule)
        return Inferences(words, kinds, self._nationalities(fields), add((), self._personal))

    def countries_in(self, field: Field) -> Iterator[frozenset[Country]]:
        """Yield each country or region that the value names, with the country that holds it."""
        words, start = tuple(word.text for word in Text(field.tokens, self._lexicon).words), 0
        while start < len(words):
            sizes = range(_MAX_PLACE_WORDS, 0, -1) if words[start] in self._first_words else ()
            names = (words[start : start + size] for size in sizes)
            name = next((name for name in names if name in self._within or name in self._lexicon.countries), ())
            if name:
                own = [self._synonyms.get(name, name)] if name in self._lexicon.countries else []
                region = self._within.get(name)
                yield frozenset(filter(None, [*own, region, self._within.get(region or ())]))
            start += len(name) or 1

    def names_of(self, countries: frozenset[Country]) -> list[Country]:
        """The other names of these countries: "US" and "USA"."""
        return [name for name, country in self._synonyms.items() if country in countries]

    def _nationalities(self, fields: Sequence[Field]) -> frozenset[Country]:
        """The countries of a nationality field. Without one, the birthplace's, if no other place is abroad."""
        stated = [field for field in fields if self._role(field.key) in ("nationality", "citizenship")]
        if stated:
            found = (countries for field in stated for countries in self.countries_in(field))
            return frozenset().union(*(one & self._ambiguous or one for one in found))
        places: dict[str, list[frozenset[Country]]] = defaultdict(list)
        for field in fields:
            if (role := self._role(field.key)) in ("birth", "origin", "home", "death"):
                places[role] += self._country_of_address(field)
        if not (places["birth"] or places["origin"]):
            return frozenset()
        return frozenset.intersection(*(countries for found in places.values() for countries in found))

    def _country_of_address(self, field: Field) -> list[frozenset[Country]]:
        """The country with which an address ends. After "Georgia" or "TN", the part before must tell."""
        for part in reversed(list(split_at(field.tokens, lambda token: token == ","))):
            found = list(self.countries_in(Field(field.key, "", part)))[-1:]
            is_open = found[0] & self._ambiguous if found else len("".join(part)) < 3
            if not is_open:
                return found
        return []

    def _holds(self, parts: Sequence[Requirement], by_pattern: Mapping[str, Sequence[Field]]) -> Terms:
        """The offices for which a condition holds: none if it fails, and None if it holds regardless of office."""
        terms: Terms = None
        for pattern, word, is_negated in parts:
            fields = [one for one in by_pattern.get(pattern, ()) if not word or word in map(fold, one.tokens)]
            numbers = frozenset(term_of(field.key) for field in fields)
            if is_negated and terms is not None:
                terms -= numbers
            elif is_negated == bool(fields):
                return frozenset()
            elif fields and self.belongs_to_term(fields[0].key):
                terms = numbers if terms is None else terms & numbers
        return terms

    def _name(self, text: str) -> Country:
        return tuple(word.text for token in tokenize(text) for word in self._lexicon.words(token))


def _parse(conditions: Iterable[str]) -> list[list[Requirement]]:
    return [list(map(Requirement.parse, condition.split("+"))) for condition in conditions]

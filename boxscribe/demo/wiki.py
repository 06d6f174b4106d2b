"""Generate wiki pages about invented people and places.

A language's words and markup are in its phrasebook, the TOML file beside this one. Its texts have `$slots`, which are
filled from a person's facts. Some facts are unknown: a line that needs one is left out, and of a phrase's wordings the
first that needs none is used. So the sentence depends on the table, and a model has something to learn.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from random import Random
from string import Template
from typing import Self

from boxscribe.schemas.base import StrictModel, parse_toml

Facts = dict[str, str]
Word = str | tuple[str, str]
"""A word with one form, or with a masculine and a feminine one."""

_GIVEN_NAMES, _TOWNS = 40, 30
_PEOPLE_PER_OTHER_PAGE = 40


class Career(StrictModel):
    words: dict[str, Word]
    options: dict[str, list[Word]]
    """Facts of which a person has one value, or none."""
    infobox: str = ""
    predicate: list[str]


class Phrasebook(StrictModel):
    namespaces: dict[int, str]
    syllables: list[str]
    given_endings: tuple[str, str]
    town_endings: list[str]
    months: list[str]
    words: dict[str, Word]
    countries: list[dict[str, Word]]
    careers: list[Career]
    phrases: dict[str, list[str]]
    biography: str
    unknown_template: str
    town: str
    redirect: str

    @classmethod
    def load(cls, lang: str) -> Self:
        file = resources.files(__package__) / f"{lang}.toml"
        return cls.parse(parse_toml(file.read_text(encoding="utf-8"), file), file)


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    namespace: int = 0
    redirect: str | None = None


def invent_pages(book: Phrasebook, people: int, seed: int) -> Iterator[Page]:
    """Yield the biographies, mixed with redirects and towns, then a category and a biography that can't be rendered."""
    generator = _FactGenerator(book, seed)
    for number in range(people):
        facts = generator.person()
        yield Page(facts["name"], _fill(book.biography, facts))
        if number % _PEOPLE_PER_OTHER_PAGE == 0:
            yield Page(facts["family"], _fill(book.redirect, facts), redirect=facts["name"])
            town = generator.new_name(book.town_endings)
            yield Page(town, _fill(book.town, facts | {"town": town}))
    facts = generator.person()
    yield Page(f"{book.namespaces[14]}:{facts['town']}", f"[[{facts['town']}]]", namespace=14)
    yield Page(facts["name"], _fill(book.biography, facts | {"predicate": _fill(book.unknown_template, facts)}))


class _FactGenerator:
    def __init__(self, book: Phrasebook, seed: int) -> None:
        self._book = book
        self._random = Random(seed)
        self._names: set[str] = set()
        self._given = [[self.new_name([ending]) for _ in range(_GIVEN_NAMES)] for ending in book.given_endings]
        self._towns = [self.new_name(book.town_endings) for _ in range(_TOWNS)]

    def new_name(self, endings: Sequence[str]) -> str:
        """Make an unused name of two syllables and an ending, adding syllables while the name is taken."""
        stem = self._random.choice(self._book.syllables)
        ending = self._random.choice(endings)
        while True:
            stem += self._random.choice(self._book.syllables)
            if (name := (stem + ending).capitalize()) not in self._names:
                self._names.add(name)
                return name

    def person(self) -> Facts:
        book, random = self._book, self._random
        gender = random.randrange(2)
        career = random.choice(book.careers)
        given, family = random.choice(self._given[gender]), self.new_name(book.syllables)
        facts = {"given": given, "family": family, "name": f"{given} {family}", "town": random.choice(self._towns)}
        facts |= self._life()
        options = {slot: random.choice(values) for slot, values in career.options.items() if random.random() < 0.7}
        for slot, word in (book.words | random.choice(book.countries) | career.words | options).items():
            facts[slot] = _fill(word if isinstance(word, str) else word[gender], facts)
        for slot, wordings in (book.phrases | {"predicate": career.predicate}).items():
            if usable := [wording for wording in wordings if _can_fill(wording, facts)]:
                facts[slot] = _fill(usable[0], facts)
        return facts | {"infobox": _fill(career.infobox, facts)}

    def _life(self) -> Facts:
        if self._random.random() < 0.6:
            return self._event("birth", self._random.randint(1950, 1999))
        born = self._random.randint(1890, 1935)
        return self._event("birth", born) | self._event("death", born + self._random.randint(45, 85))

    def _event(self, event: str, year: int) -> Facts:
        day, month = self._random.randint(1, 28), self._random.randint(1, 12)
        parts = {"day": day, "month": month, "month_name": self._book.months[month - 1], "year": year}
        if self._random.random() < 0.7:
            parts["town"] = self._random.choice(self._towns)
        return {f"{event}_{part}": str(value) for part, value in parts.items()}


def _can_fill(text: str, facts: Mapping[str, str]) -> bool:
    return all(slot in facts for slot in Template(text).get_identifiers())


def _fill(text: str, facts: Mapping[str, str]) -> str:
    lines = (Template(line).substitute(facts) for line in text.splitlines() if _can_fill(line, facts))
    return "\n".join(lines).strip()

"""Find a biography's words that are each in the table, and that are false together or in their place."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from boxscribe.labels.candidates import Reading
from boxscribe.labels.field_roles import key_pattern
from boxscribe.labels.roles import LIFE_ROLES
from boxscribe.languages.date_finder import Date, DateFinder
from boxscribe.languages.label_section import Role
from boxscribe.languages.support_section import Support
from boxscribe.schemas.rows import Field
from boxscribe.schemas.tokenizer import fold
from boxscribe.support.inference import Inferences, Reasoner, Terms, term_of
from boxscribe.support.verdict import Token

_OPPOSITES: dict[Role | None, Role] = {"birth": "death", "death": "birth", "start": "end", "end": "start"}


class Misplacement:
    def __init__(
        self,
        role: Callable[[str], Role | None],
        reasoner: Reasoner,
        date_finder: DateFinder,
        section: Support,
    ) -> None:
        self._role, self._reasoner, self._date_finder = role, reasoner, date_finder
        self._joiners = {",", ";", *section.conjunctions}
        self._links = {*self._joiners, *section.articles, *section.definite_articles}
        self._present = {verb for verb, tense in section.tenses.items() if tense == "present"}

    def mark(self, fields: Sequence[Field], reading: Reading, inferred: Inferences, tokens: Sequence[Token]) -> None:
        """Mark each such token that isn't unsupported already."""
        for token in (
            *self._mixed_dates(fields, reading, tokens),
            *self._swapped_numbers(fields, reading, tokens),
            *self._mixed_terms(fields, inferred, tokens),
            *self._ended_offices(fields, tokens),
            *_stray_days(tokens),
            *_spliced_names(fields, tokens),
            *_repeated_kinds(tokens),
        ):
            token.unsupported = token.unsupported or "role"

    def _mixed_dates(self, fields: Sequence[Field], reading: Reading, tokens: Sequence[Token]) -> Iterator[Token]:
        """The parts of a date that no one date of the table has: the day of a birth, with the year of a death."""
        for date in reading.sentence.dates:
            parts = [tokens[at] for at in date.tokens.values()]
            values = [fields[token.field].tokens for token in parts if token.field is not None]
            is_in_parts = len({token.role for token in parts}) == 1 and any(len(value) == 1 for value in values)
            known = (other for value in values for other in self._date_finder.find(value))
            if len(values) == len(parts) and not is_in_parts and not any(_holds(other, date) for other in known):
                yield from parts if _has_one_reading(date, reading.sentence.dates) else ()

    def _swapped_numbers(self, fields: Sequence[Field], reading: Reading, tokens: Sequence[Token]) -> Iterator[Token]:
        """A death that is given as the birth, or the end of a term as its start, and the reverse."""
        for at, token in enumerate(tokens):
            if token.role in _OPPOSITES and (token.is_in_date or token.text.isdecimal()):
                is_life = token.role in LIFE_ROLES
                said = reading.contexts[at].role if is_life else reading.reader.bound(reading.sentence, at)
                if said == _OPPOSITES[token.role] and not any(
                    self._role(field.key) == said and token.text in field.tokens for field in fields
                ):
                    yield token

    def _mixed_terms(self, fields: Sequence[Field], inferred: Inferences, tokens: Sequence[Token]) -> Iterator[Token]:
        """What belongs to another office than the one that the sentence is speaking of."""
        current: Terms = None
        is_new_item = False
        for token in tokens:
            is_new_item |= token.text in self._joiners and not token.is_in_date
            if token.unsupported or (terms := self._terms(fields, inferred, token)) is None:
                continue
            if current is None or (is_new_item and token.role not in ("start", "end") and not token.is_glue):
                current = terms
            elif current & terms:
                current &= terms
            else:
                yield token
            is_new_item = False

    def _ended_offices(self, fields: Sequence[Field], tokens: Sequence[Token]) -> Iterator[Token]:
        """An office that the subject is said to hold, and whose term has ended: "is the Mayor of Ayr"."""
        ended = {term_of(field.key) for field in fields if self._role(field.key) == "end" and field.tokens}
        is_held = False
        for token in tokens:
            if token.field is None:
                is_link = token.text in self._links or token.is_kind or token.is_nationality
                is_held = token.text in self._present or (is_held and is_link)
            elif is_held and token.role == "office" and term_of(fields[token.field].key) in ended:
                yield token

    def _terms(self, fields: Sequence[Field], inferred: Inferences, token: Token) -> Terms:
        if token.field is None:
            return None if token.is_nationality else inferred.words.get(fold(token.text))
        key = fields[token.field].key
        if not self._reasoner.belongs_to_term(key):
            return None
        # The aligner credits one of several equal values.
        alike = (one for one in fields if key_pattern(one.key) == key_pattern(key) and token.text in one.tokens)
        return frozenset([term_of(key), *(term_of(one.key) for one in alike)])


def _holds(known: Date, stated: Date) -> bool:
    return stated.values.items() <= known.values.items()


def _has_one_reading(date: Date, dates: Sequence[Date]) -> bool:
    return sum(set(other.tokens.values()) == set(date.tokens.values()) for other in dates) == 1


def _stray_days(tokens: Sequence[Token]) -> Iterator[Token]:
    """The day of a birth or a death without its month, and the year that goes with it."""
    for token, following in pairwise(tokens):
        is_day = token.role in LIFE_ROLES and token.text.isdecimal() and len(token.text) < 3 and not token.is_in_date
        if is_day and following.field == token.field and following.text.isdecimal():
            yield from (token, following)


def _repeated_kinds(tokens: Sequence[Token]) -> Iterator[Token]:
    """A noun for the subject that was said before: "a singer-songwriter and singer"."""
    said: set[str] = set()
    for token, following in pairwise(tokens):
        if token.is_kind and token.text.islower() and not token.unsupported and following.is_glue:
            if not said.isdisjoint(parts := token.text.split("-")):
                yield token
            said.update(parts)


def _spliced_names(fields: Sequence[Field], tokens: Sequence[Token]) -> Iterator[Token]:
    """The words of a name that the table has in another order, that break off, or that are halves of two names."""

    def is_name(token: Token) -> bool:
        return token.field is not None and token.text[0].isupper() and not (token.is_nationality or token.is_in_date)

    values = [list(map(fold, field.tokens)) for field in fields]
    for is_run, group in groupby(tokens, key=is_name):
        run = list(group) if is_run else []
        for left, right in pairwise(run):
            one, other = fold(left.text), fold(right.text)
            if not any(one in value and other in value[value.index(one) + 1 :] for value in values):
                is_whole = _ends_name(left, fields) and _starts_name(right, fields)
                if one == other or not (is_whole or (left.is_in_subject and _may_follow(one, other, values))):
                    yield right


def _may_follow(one: str, other: str, values: Sequence[Sequence[str]]) -> bool:
    """Two of a person's names may come from two fields, unless one of them has both in the other order."""
    return not any(other in value and one in value[value.index(other) :] and "" not in value for value in values)


def _ends_name(token: Token, fields: Sequence[Field]) -> bool:
    return _is_at_edge(token.text, fields[token.field or 0].tokens)


def _starts_name(token: Token, fields: Sequence[Field]) -> bool:
    return _is_at_edge(token.text, fields[token.field or 0].tokens[::-1])


def _is_at_edge(text: str, value: Sequence[str]) -> bool:
    """Whether the word is followed by no capitalised one in the value, or is said in another form."""
    following = [after for word, after in pairwise([*value, "."]) if fold(word) == fold(text)]
    return not following or any(not after[0].isupper() for after in following)

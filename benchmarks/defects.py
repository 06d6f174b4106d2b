"""Ways to damage a row, each in several forms. None imports a check or its patterns.

A form takes a row and a random generator. It returns the damaged row, or None if it doesn't apply to that row.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from random import Random

from boxscribe.schemas.fields import make_field
from boxscribe.schemas.rows import Field, Row

Form = Callable[[Row, Random], Row | None]

_MONTHS = ("January", "February", "March", "April", "May", "June", "July", "August", "September", "October")
_MONTH = "|".join((*_MONTHS, "November", "December"))
_DATE = re.compile(rf"(?:{_MONTH}) \d\d?, \d{{4}}|\d\d? (?:{_MONTH}) \d{{4}}")
_MARKUP = (
    *("[[{}]]", "[[{}", "{}]]", "[[Main page|{}]]", "{{{{nowrap|{}}}}}", "{}{{{{citation needed}}}}", "'''{}'''"),
    *("''{}''", "{}<br />", '{}<ref name="a"/>', "<small>{}</small>", "<em>{}</em>", '<a href="x">{}</a>'),
    *("{}&nbsp;", "{} &amp;", "{} <!-- check -->", "[http://example.org {}]", "-lsb- -lsb- {} -rsb- -rsb-"),
    *("-lcb- -lcb- {}", "thumb|220px|{}"),
)
_FOREIGN = ("José", "Müller", "Łódź", "Dvořák", "São Tomé", "Ålesund", "Москва", "Αθήνα", "東京", "King’s", "İzmir")
_KEYS = (
    *("-rrb-", "-lsb-", ")", "}}", "|", "*", "1", "Unnamed: 3", "<!-- name", "[[image", "{{nowrap", "caps(goals"),
    *("name<br>", "url=http://example.org", "'''spouse'''", "...", "&nbsp;", "<ref name"),
    "he moved to the city in his youth and worked there for many years as a clerk",
)
_SEQUELS = (
    *("She lives in Oslo.", "He retired early.", "The family later moved.", "Critics praised the work."),
    *("In later life he taught.", "Smith was a cousin.", "Why?", "Little else is known"),
)


def _with_sentence(change: Callable[[str, Random], str]) -> Form:
    def form(row: Row, rng: Random) -> Row | None:
        sentence = change(row.sentence, rng)
        return None if sentence == row.sentence else replace(row, sentence=sentence)

    return form


def _with_value(change: Callable[[str, Random], str]) -> Form:
    def form(row: Row, rng: Random) -> Row:
        at = rng.randrange(1, len(row.fields))
        return _with_field(row, at, make_field(row.fields[at].key, [change(row.fields[at].value, rng)]))

    return form


def _with_field(row: Row, at: int, field: Field) -> Row:
    return replace(row, fields=[*row.fields[:at], field, *row.fields[at + 1 :]])


def _at_a_word(change: Callable[[str, Random], str]) -> Callable[[str, Random], str]:
    def changed(text: str, rng: Random) -> str:
        word = rng.choice(list(re.finditer(r"\w+", text)) or list(re.finditer(".+", text)))
        return text[: word.start()] + change(word[0], rng) + text[word.end() :]

    return changed


def _substituting(pattern: str | re.Pattern[str], replacement: str) -> Form:
    return _with_sentence(lambda text, _: re.sub(pattern, replacement, text, count=1))


def _marked_up(word: str, rng: Random) -> str:
    return rng.choice(_MARKUP).format(word)


def _misdecoded(word: str, rng: Random) -> str:
    foreign = rng.choice(_FOREIGN)
    encoded = foreign.encode()
    readings = (encoded.decode(encoding, "replace") for encoding in ("latin-1", "cp1252", "ascii"))
    return f"{word} {rng.choice([*readings, foreign.encode('unicode_escape').decode()])}"


def _tokenized(text: str) -> str:
    return " ".join(re.findall(r"\w+|\S", text.lower())).replace("(", "-lrb-").replace(")", "-rrb-")


def _with_junk_key(row: Row, rng: Random) -> Row:
    at = rng.randrange(1, len(row.fields))
    return _with_field(row, at, replace(row.fields[at], key=rng.choice(_KEYS).lower().replace(" ", "_")))


def _with_new_number(row: Row, rng: Random) -> Row | None:
    number = rng.randrange(41, 990)
    if any(str(number) in field.value for field in row.fields):
        return None
    phrase = rng.choice(("with {} wins", "ranked {}th", "worth ${},500", "at {}.5 m", "in 1{:03}", "in the top-{}"))
    if any(f"1{number:03}" in field.value for field in row.fields):
        return None
    return replace(row, sentence=f"{row.sentence[:-1]} {phrase.format(number)}.")


def _with_other_date(part: str, choices: tuple[str, ...]) -> Form:
    def form(row: Row, rng: Random) -> Row | None:
        for date in _DATE.findall(row.sentence):
            other = re.sub(part, rng.choice(choices), date, count=1)
            if other != date and any(date in field.value for field in row.fields):
                return replace(row, sentence=row.sentence.replace(date, other))
        return None

    return form


def _about_something_else(row: Row, rng: Random) -> Row:
    things = rng.sample(("granite", "barley", "lanterns", "ferries", "quilts", "herring", "copper", "moss"), 5)
    return replace(row, sentence=f"The valley exports {', '.join(things)} and {rng.randbytes(4).hex()}.")


IN_ONE_ROW: dict[str, list[Form]] = {
    "markup_in_table": [_with_value(_at_a_word(_marked_up))],
    "markup_in_sentence": [_with_sentence(_at_a_word(_marked_up))],
    "hole_in_sentence": [
        _substituting(r"\([^()]+\)", "()"),
        _substituting(r"\(born", "( ; born"),
        _substituting(rf"(?<=\(born )(?:{_DATE.pattern})", ""),
        _substituting(rf"(?<=\()(?:{_DATE.pattern}) – (?:{_DATE.pattern})", " – "),
        _substituting(r", [^,()]+,", ", ,"),
        _substituting(r"(?<= (?:in|of) )[A-Z]\w+(?=[.,])", ""),
        _substituting(r'"[^"]+"', '""'),
        _with_sentence(lambda text, _: _tokenized(re.sub(r"\([^()]+\)", "()", text)) if ")" in text else text),
    ],
    "cut_off_sentence": [
        _with_sentence(lambda text, rng: text[: rng.randrange(20, len(text) - 1)].strip() if len(text) > 30 else text),
        _with_sentence(lambda text, _: " ".join(_tokenized(text).split()[:12]) if len(text.split()) > 12 else text),
        _substituting(r"\(born .*", "(b."),
        _with_sentence(lambda text, rng: f"{text[:-1]} and a pupil of {rng.choice(('Dr.', 'Prof.', 'Mrs.', 'Gen.'))}"),
    ],
    "several_sentences": [
        _with_sentence(lambda text, rng: f"{text} {rng.choice(_SEQUELS)}"),
        _with_sentence(lambda text, rng: _tokenized(f"{text} {rng.choice(_SEQUELS)}")),
    ],
    "broken_encoding": [_with_sentence(_at_a_word(_misdecoded)), _with_value(_at_a_word(_misdecoded))],
    "junk_field_name": [_with_junk_key],
    "low_coverage": [_about_something_else],
    "unsupported_number": [_with_new_number],
    "contradicted_date": [
        _with_other_date(r"\b\d\d?\b", tuple(map(str, range(1, 29)))),
        _with_other_date(_MONTH, _MONTHS),
        _with_other_date(r"\d{4}", tuple(map(str, range(1850, 2000)))),
    ],
}

SAME: list[Form] = [lambda row, _: row, _with_sentence(lambda text, _: text.upper())]
NEAR_SENTENCE: list[Form] = [
    _with_sentence(_at_a_word(lambda word, _: "noted")),
    _with_sentence(_at_a_word(lambda word, _: f"{word} also")),
    _with_sentence(_at_a_word(lambda word, _: word + word[-1])),
    _substituting(r" (?:is|was) ", " remains "),
    _substituting(r"[()]", ","),
]
NEAR_TABLE: list[Form] = [
    _with_value(_at_a_word(lambda word, _: "other")),
    lambda row, _: replace(row, fields=[*row.fields, make_field("height", ["1.80 m"])]),
    lambda row, _: replace(row, fields=row.fields[:-1]) if len(row.fields) > 8 else None,
    lambda row, _: replace(row, fields=[row.fields[0], *row.fields[:0:-1]]) if len(row.fields) > 2 else None,
    lambda row, _: _with_field(row, 0, make_field(row.fields[0].key, [f"{row.title} (person)"])),
]

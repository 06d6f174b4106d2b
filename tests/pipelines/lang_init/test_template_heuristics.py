"""Guessed rules, and the flags that they raise."""

import random

import pytest

from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import TEMPLATE_NAMESPACE
from tests.pipelines.articles import values
from tests.pipelines.dumps.writing import page
from tests.pipelines.lang_init.wiki import drafted, extract, person, word

# WORD stands for another word on every page, NUMBER for another number, and CODE for another language's code.
IN_SENTENCES = {
    "day first": (" ({{du|24|3|1950}})", " (24 maart 1950)"),
    "year first": (" ({{du|1950|3|24}})", " (24 maart 1950)"),
    "month first": (" ({{du|3|24|1950}})", " (24 maart 1950)"),
    "the later of two dates": (" ({{du|1880|1|13|1950|3|24}})", " (24 maart 1950)"),
    "a date in two parts": (" ({{du|24 maart|1950|11 maart}})", " (24 maart 1950)"),
    "an age": (" (1950, {{du|1950|3|24}})", " (1950)"),
    "a wrapper": (" aux {{vu|WORD}}", " aux WORD"),
    "a language's code first": (" aux {{vu|CODE|WORD}}", " aux WORD"),
    "a family of languages": (" ({{vol-CODE|WORD}})", " (Duits: WORD)"),
    "a link to another wiki": (" aux {{vu|Titlu|WORD|CODE|Title}}", " aux WORD"),
    "a pronunciation": (" ({{pu|ˈWORDə}})", ""),
    "a sound file": (" ({{pu|WORD.ogg|askultu}})", ""),
    "a footnote": (",{{nu|WORD|NUMBER}} aux", ", aux"),
    "a footnote in a script without spaces": (" 漢{{nu|WORD}}、漢", " 漢、漢"),
    "a measure": (" aux {{mu|NUMBER|km}}", " aux NUMBER km"),
    "a dash": (" (1900{{tu}}1950)", " (1900 – 1950)"),
    "an entity": (" aux{{mdash}}aux", " aux—aux"),
    "an ending": (" aux 4{{ku}} aux 5ku", " aux 4ku aux 5ku"),
    "honours": (" {{hu|OB|KG}}", " OB KG"),
    "a name that is a link too": (" aux {{Rezu Zan}} aux [[Rezu Zan]]", " aux Rezu Zan aux Rezu Zan"),
}
IN_VALUES = {
    "a list": ("{{lu|\n* WORD\n* alu}}", "WORD, alu"),
    "a flag": ("{{fu|WORD}} [[Landu]]", "Landu"),
    "a country": ("{{lu|COUNTRY}}", "Duitsland"),
}
UNGUESSED = {
    "no arguments": " aux {{xu}} aux",
    "a phrase built from a key": " aux {{xu|WORD|NUMBER}}",
    "a bare number": " aux {{xu|NUMBER}}",
    "days that could be months": " ({{xu|3|4|1950}})",
}


def filled(text, number):
    places = {"WORD": word(random.Random(number)), "NUMBER": str(number + 20)}
    places |= {"CODE": ["de", "fi", "pl"][number % 3], "COUNTRY": ["DEU", "FIN", "POL"][number % 3]}
    for place, value in places.items():
        text = text.replace(place, value)
    return text


def learn(make, extra=()):
    pages = [make(number) for number in range(201, 207)]
    return pages[0], extract(drafted([*pages, *extra], "nl")[1], pages[0])


@pytest.mark.parametrize(("wikitext", "text"), IN_SENTENCES.values(), ids=IN_SENTENCES)
def test_a_guess_in_a_sentence_is_flagged(wikitext, text):
    one, outcome = learn(lambda number: person(number, inside=filled(wikitext, number)))
    assert outcome.example.sentence.partition(" (nas.")[0] == one.title + filled(text, 201)
    assert "guessed_sentence" in outcome.example.flags


@pytest.mark.parametrize(("wikitext", "text"), IN_VALUES.values(), ids=IN_VALUES)
def test_a_guess_in_a_value_leaves_the_sentence_unflagged(wikitext, text):
    _, outcome = learn(lambda number: person(number, fields=f"| x = {filled(wikitext, number)}\n"))
    assert values(outcome)["x"] == filled(text, 201)
    assert outcome.example.flags == ["guessed_value"]


@pytest.mark.parametrize("wikitext", UNGUESSED.values(), ids=UNGUESSED)
def test_a_template_that_shows_nothing_of_its_text_rejects_the_page(wikitext):
    _, outcome = learn(lambda number: person(number, inside=filled(wikitext, number)))
    assert (outcome.reject.reason, outcome.reject.detail) == ("unrendered_template", "xu")


def test_a_template_that_its_page_renders_gets_no_guess():
    pages = [person(number, inside=filled(" {{vu|WORD}} {{wu|WORD}}", number)) for number in range(201, 207)]
    pages.append(page(300, "''{{{1}}}''", title="Sablun:Vu", namespace=TEMPLATE_NAMESPACE))
    assert {name for rule in drafted(pages)[1].templates for name in rule.names} == {"datu", "wu"}


RULES = """
lang = "nl"
people.fields = "naskitu"
tables.infoboxes = "karta homu"
templates = [
  { names = "datu", date = "dmy" },
  { names = "sure", format = "{1:upper}" },
  { names = "unsure", format = "{1}", guessed = true },
  { names = "note", drop = "footnote", guessed = true },
]
"""


@pytest.mark.parametrize(
    ("rest", "flags"),
    [
        ("esu {{sure|a}}.", []),
        ("esu {{unsure|a}}.", ["guessed_sentence"]),
        ("esu {{sure|{{unsure|a}}}}.", ["guessed_sentence"]),
        ("esu {{note}} fabrok.", ["guessed_sentence"]),
        ("esu {{unsure|fabrok. Ilu vivu}} longatemp.", ["guessed_sentence"]),
        ("esu un fabrok de granda famu {{note}}", ["no_full_stop", "guessed_sentence"]),
        ("esu fabrok.{{note}} Ilu {{unsure|vivu}}.", []),
    ],
)
def test_only_a_guess_within_the_sentence_flags_it(rest, flags):
    lead = "'''{name}''' " + rest.replace("{", "{{").replace("}", "}}")
    assert extract(Pack.load(RULES, "the pack"), person(1, lead=lead)).example.flags == flags

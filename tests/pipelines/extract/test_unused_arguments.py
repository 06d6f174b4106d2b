"""An argument that a rule neither uses nor ignores sends the call to its page, or flags the row."""

import pytest

from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from tests.pipelines.articles import TITLE, article, outcome_of, values
from tests.pipelines.dumps.writing import NAMESPACES
from tests.pipelines.wikitext.wiki import template

PACK = Pack.load(
    """
    lang = "en"
    tables.infoboxes = "infobox*"
    units.m = { name = "metre", plural = "metres", symbol = "m", size = 1 }
    lookups.sign.dot = "dot"
    lookups.label.urS = "Urdu"
    lookups.country.URS = "Soviet Union"
    templates = [
        { names = "pair", format = ["{1} and {2}< in {3:month}>", "{1}"], ignore = "size | link=no | x* | 5+" },
        { names = "shout", format = "{1:upper}" },
        { names = "first", argument = "text | 1" },
        { names = "any", argument = "1", ignore = "*" },
        { names = "word", literal = "word" },
        { names = "items", list = 1 },
        { names = "joined", join = "-" },
        { names = "born", date = "ymd" },
        { names = "long", measure = "positional" },
        { names = "tall", measure = "named" },
        { names = "efn", drop = "footnote" },
        { names = ":label", format = "{*:label} {1}" },
        { lookup = "sign" },
    ]
    """,
    "the tests' pack",
)


def extract(value="Judge", lead="'''Una Marl''' is a judge.", **pages):
    store = TemplateStore.of(template(number, *pair) for number, pair in enumerate(pages.items())) if pages else None
    extractor = Extractor(PACK, Site("enwiki", "en", NAMESPACES), "all", store)
    return outcome_of(extractor, Page(7, 70, None, TITLE, article(lead, f"| a = {value}")))


@pytest.mark.parametrize(
    ("call", "text", "unused"),
    [
        ("{{pair|a|b|5}}", "a and b in May", ""),
        ("{{pair|a|b|never}}", "a and b", "pair|3"),
        ("{{pair|a||5}}", "a", "pair|3"),
        ("{{pair|a|b||d|e|f}}", "a and b", "pair|4"),
        ("{{pair|a|size=9|link=No|xy=1|lang= |note=<ref>x</ref>{{efn|x}}}}", "a", ""),
        ("{{pair|a|link=yes}}", "a", "pair|link"),
        ("{{first|a|text=b}}", "b", ""),
        ("{{first|a|b}}", "a", "first|2"),
        ("{{any|a|b|c=d}}", "a", ""),
        ("{{word|s}}", "word", "word|1"),
        ("{{items|a|b|last=and}}", "a, b", "items|last"),
        ("{{joined|a|b|sep=,}}", "a-b", "joined|sep"),
        ("{{born|1950|3|4|1951}}", "4 March 1950", "born|4"),
        ("{{born|1950-03-04|iso}}", "4 March 1950", "born|2"),
        ("{{long|5|m|spell=in}}", "5 metres", "long|spell"),
        ("{{long|5|m|abbr=values}}", "5 metres", "long|abbr"),
        ("{{tall|m=2|hands=3}}", "2 m", "tall|hands"),
        ("{{dot|2}}", "dot", "dot|1"),
        ("{{FRA|name=Gaul}}", "France", "fra|name"),
        ("{{shout|{{first|a|b}}}}", "A", "first|2"),
        ("{{any|a|{{first|a|b}}}}", "a", ""),
        ("{{URS}}, {{UrS|a}}", "Soviet Union, Urdu a", ""),
    ],
)
def test_every_kind_of_rule_accounts_for_its_arguments(call, text, unused):
    outcome = extract(call)
    assert values(outcome)["a"] == text
    assert outcome.example.flags == ["guessed_value"] * bool(unused)
    assert outcome.templates.unused_arguments == ({unused} if unused else set())


def test_only_the_first_sentence_counts():
    outcome = extract(lead="'''Una Marl''' is a {{first|judge|x}}. She is {{word|y}}.")
    assert (outcome.example.flags, outcome.templates.unused_arguments) == (["guessed_sentence"], {"first|2"})


@pytest.mark.parametrize(
    ("call", "page", "text", "flags"),
    [
        ("{{first|a}}", "wrong", "a", []),
        ("{{first|[[b|a]]|''c''}}", "{{{1}}} or {{{2}}}", "a or c", []),
        ("{{pair|a|{{first|b|c}}}}", "{{{1}}} or {{shout|{{{2}}}}}", "a and b or C", []),
        ("{{first|a|b}}", "{{#invoke:x|y}}", "a", ["guessed_value"]),
        ("{{first|a|b}}", '<div class="navbox">{{{1}}}</div>', "a", ["guessed_value"]),
        ("{{first|a|b}}", "{{shout}}", "a", ["guessed_value"]),
        ("{{first|a|b}}", "{{first|{{{1}}}|{{{2}}}}}", "a", ["guessed_value"]),
    ],
)
def test_the_page_serves_where_the_rule_would_guess(call, page, text, flags):
    outcome = extract(call, First=page)
    assert (values(outcome)["a"], outcome.example.flags) == (text, flags)


def test_the_page_serves_where_no_rule_fits():
    outcome = extract("{{shout|text=a}}", Shout="{{{text}}}!")
    assert (values(outcome)["a"], outcome.example.flags) == ("a!", [])

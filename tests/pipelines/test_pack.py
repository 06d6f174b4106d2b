import re
from pathlib import Path

import pytest

from boxscribe.errors import InputError
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from tests.pipelines.articles import outcome_of

RULE = 'lang = "en"\n[[templates]]\nnames = "tin"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lang = "en"\n[tables]\ninfobox = "x"', "unknown setting 'tables.infobox'. Did you mean 'infoboxes'?"),
        ('lang = "en"\nversion = 2', "Upgrade boxscribe"),
        ('lang = "en"\n[people]\ncategories = ["("]', "people.categories.0 = '(': this is not a regular expression"),
        ('lang = "ru"\nstemmer = "rusian"', "stemmer = 'rusian': Snowball has no stemmer 'rusian'. Leave the key out"),
        ('lang = "ru"\n[[tables.rewrites]]\nfields = "a"\npattern = "b"\nwikitext = \'\\1\'', "doesn't fit `pattern`"),
        ('lang = "en"\npeople.categories = ["(?i)births"]', "Write flags as (?i:text)"),
        ('lang = "en"\npeople.categories = ["(?P<a>b)", "(?P<a>c)"]', "people.categories: redefinition of group"),
        ('lang = "en"\ntables.drop_text = ["a", "(?i)b"]', "tables.drop_text: global flags"),
        ('lang = "en"\n[[tables.rewrites]]\npatern = "a"', "Did you mean 'pattern'?"),
        ('lang = "en"\n[[templates]]\nlookup = ""', "this rule needs `names`"),
        (RULE, "the rule for 'tin' needs exactly one of"),
        (RULE + 'format = "{1:mnth}"', "unknown filter 'mnth'. Did you mean 'month'?"),
        (RULE + 'list = 2\njoin = " "', "needs exactly one of"),
        (RULE + 'literal = "a"\nignore = 4', 'Write it like ignore = "size | abbr=on | 4+"'),
        ('lang = "en"\nreplacements.a = { "(" = "" }', "this is not a regular expression"),
        ("lang = 'en'\nreplacements.a = { b = '\\1' }", "replacements.a: '\\1' doesn't fit 'b'"),
        (
            'lang = "en"\nreplacements.a = {}\ntemplates = [{ names = ":a", literal = "" }]',
            "would match every template",
        ),
        (RULE + 'format = "{1"', "stray '{'"),
        (RULE + 'format = "<{1}"', "Close it with '>'"),
        (RULE + 'lookup = "metals"', "Add a table [lookups.metals]"),
        ('lang = "en"\n[dates]\nformat = "dd MMMM yyyy"', "dates.format = 'dd MMMM yyyy': every date would be"),
        ('lang = "en"\n[templates]\nnames = "tin"\nliteral = "a"', "in double brackets"),
        ('lang = "en"\ninfoboxes = "box"', "'infoboxes' is before every section. Move it under [tables]"),
        (RULE + 'literal = "a"\nstop_words = "a"', "'stop_words' is under [[templates]]. Move it under [sentences]"),
        ('lang = "en"\n[people]\nstemmer = "dutch"', "Move it above the first section"),
        ('lang = "en"\n[people]\ncategories = "Births"', "people.categories is a list"),
        (RULE + "argument = 1", "number 1 ('tin'): argument = 1"),
        (RULE + "argument = 1", 'Write it like argument = "1"'),
        (RULE + "drop = true", 'Write it like drop = "footnote"'),
        (RULE + 'formt = "a"', "number 1 ('tin'): unknown setting 'formt'. Did you mean 'format'?"),
    ],
)
def test_a_mistake_gets_its_key_and_a_remedy(text, message):
    with pytest.raises(InputError, match=f"^xx.toml.*{re.escape(message)}"):
        Pack.load(text, "xx.toml")


@pytest.mark.parametrize("text", ["", 'lang = "NL"', 'lang = "Dutch."'])
def test_a_language_code_is_explained(text):
    with pytest.raises(InputError, match='in lower case, above the first section: lang = "nl"'):
        Pack.load(text, "xx.toml")


def test_a_language_without_a_pack_is_told_what_to_do():
    with pytest.raises(InputError, match=r"no language pack for 'tlh'.*--pack"):
        Pack.shipped("tlh")


def test_the_pack_in_the_manual_extracts_its_example():
    manual = (Path(__file__).parents[2] / "docs" / "languages.md").read_text(encoding="utf-8")
    pack, wikitext, sentence = (
        re.findall(rf"```{kind}\n(.*?)\n```", manual, re.S)[0] for kind in ("toml", "wikitext", "text")
    )
    extractor = Extractor(Pack.load(pack, "the manual"), Site("nlwiki", "nl", {14: "Categorie"}))
    assert outcome_of(extractor, Page(1, 1, None, "Una Marl", wikitext)).example.sentence == sentence


def test_decomposed_accents_in_a_pack_match_composed_text():
    assert Pack.load('lang = "de"\n[sentences]\nopeners = "Spa\u0308ter"', "pack").sentences.openers == ("Später",)


@pytest.mark.parametrize(
    "text",
    [
        '[people]\ncategories = ["\\d+ births"]',
        "[tables]\ninfoboxes = “box”",
        "```",
        "version =\xa01",
        "[tables]\ninfoboxes = box",
        "[tables]\ninfoboxes: box",
        '[tables]\ninfoboxes = [\n"a"\n"b"',
        "[dates.months]\nмая = 5",
        "[sentences]\nordinal_dot = True",
        "[tables]\n[people]\n[tables]",
        '[[templates]]\nnames = "tin"\nliteral = "a"\nnames = "zinc"',
    ],
)
def test_a_syntax_error_gives_the_file_and_quotes_the_line(text):
    lines = ['lang = "en"', *text.split("\n")]
    with pytest.raises(InputError, match=f"^xx.toml.*at line {len(lines)},.*{re.escape(repr(lines[-1]))}"):
        Pack.load("\n".join(lines) + "\n", "xx.toml")


def test_a_syntax_error_shows_what_an_editor_hides():
    with pytest.raises(InputError, match=r"lang\\xa0="):
        Pack.load('lang\xa0= "de"', "pack")

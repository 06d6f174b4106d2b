import re
from pathlib import Path

import pytest

from boxscribe.errors import InputError
from boxscribe.pipelines.dumps.page import Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.languages.pack import Pack

RULE = 'lang = "en"\n[[templates]]\nnames = "tin"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('lang = "en"\n[tables]\ninfobox = "x"', "unknown setting 'tables.infobox'. Did you mean 'infoboxes'?"),
        ('lang = "en"\nversion = 2', "Upgrade boxscribe"),
        ('lang = "en"\n[people]\ncategories = ["("]', "people.categories.0 = '(': this is no regular expression"),
        ('lang = "ru"\nstemmer = "rusian"', "stemmer = 'rusian': Snowball has no stemmer 'rusian'. Leave the key out"),
        ('lang = "ru"\n[[tables.rewrites]]\nfields = "a"\npattern = "b"\nwikitext = \'\\1\'', "doesn't fit `pattern`"),
        (RULE, "the rule for 'tin' needs exactly one of"),
        (RULE + 'format = "{1:mnth}"', "unknown filter 'mnth'. Did you mean 'month'?"),
        (RULE + 'format = "{1"', "stray '{'"),
        (RULE + 'format = "<{1}"', "Close it with '>'"),
        (RULE + 'lookup = "metals"', "Add a table [lookups.metals]"),
    ],
)
def test_a_mistake_gets_its_key_and_a_remedy(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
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
    assert extractor.extract(Page(1, 1, None, "Una Marl", wikitext)).example.sentence == sentence


def test_decomposed_accents_in_a_pack_match_composed_text():
    assert Pack.load('lang = "de"\n[sentences]\nopeners = "Spa\u0308ter"', "pack").sentences.openers == ("Später",)


def test_a_syntax_error_shows_what_an_editor_hides():
    with pytest.raises(InputError, match=r"lang\\xa0="):
        Pack.load('lang\xa0= "de"', "pack")

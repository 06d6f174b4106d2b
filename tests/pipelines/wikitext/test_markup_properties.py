"""Properties of the code that finds brackets, joins rendered pieces and splits sentences."""

import html

from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe import sentinels
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.extract.sentences import SentenceSplitter
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.joins import join_apart

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)
SPLITTER = SentenceSplitter(Pack.shipped("en"))


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=20).map("".join)


def enclosed(inner):
    content = st.lists(inner, max_size=3).map("".join)
    return st.builds(str.format, st.sampled_from(["[[a|{}]]", "{{{{a|{}}}}}", "[[a|{}[//b c]]]"]), content)


@seeded
@given(st.lists(enclosed(st.recursive(st.sampled_from(["a", " [1] "]), enclosed, max_leaves=6)), max_size=4))
def test_each_link_and_template_is_found_whole(pieces):
    text = "".join(pieces)
    assert [text[span] for span in braces.outermost(text)] == pieces


@seeded
@given(texts("[", "]", "{", "}", "[[", "]]", "{{", "}}", "|", "a"))
def test_escaping_loses_nothing_and_leaves_only_pairs(text):
    escaped = braces.escape_unpaired(text)
    assert html.unescape(escaped).replace(" ", "") == text
    assert (escaped.count("["), escaped.count("{")) == (escaped.count("]"), escaped.count("}"))


@seeded
@given(st.lists(texts("Ayr", "ott", "Mc", "7", " ", ")", sentinels.LINK_END, sentinels.NOTE), max_size=6))
def test_joining_adds_only_separators_and_only_before_a_capital(pieces):
    parts = join_apart(pieces, "|").split("|")
    assert "".join(parts) == "".join(pieces)
    assert all(sentinels.strip_textless(part)[0].isupper() for part in parts[1:])


@seeded
@given(st.sampled_from(['""', "“”", "„“", "‚‘", "«»", "»«"]), texts(". The", "! He", "? It", " ott", " V.", ".Ayr"))
def test_a_sentence_never_ends_inside_a_quotation(marks, quoted):
    sentence = f"Una Marl sang {marks[0]}Oh{quoted[:70]}{marks[1]} at home."
    assert SPLITTER.first(sentence + " She sits.", {"una", "marl"}).startswith(sentence.removesuffix(" at home."))

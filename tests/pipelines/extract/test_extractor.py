import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe import sentinels
from boxscribe.labels.labeller import Labeller
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.wikitext import limits
from boxscribe.pipelines.wikitext.postprocess import MARKUP
from boxscribe.schemas.rows import rows_to_arrow
from tests.pipelines.articles import article, cases, extract, values


def each(name):
    return [
        pytest.param(lang, *case, id=f"{lang}: {kind}")
        for lang, kinds in cases(name).items()
        for kind, case in kinds.items()
    ]


@pytest.mark.parametrize(("lang", "lead", "sentence"), each("sentences"))
def test_the_first_sentence_is_what_a_reader_sees(lang, lead, sentence):
    assert extract(article(lead, lang=lang), lang).example.sentence == sentence


@pytest.mark.parametrize(("lang", "wikitext", "items"), each("values"))
def test_a_value_is_what_a_reader_sees_and_harms_no_other(lang, wikitext, items):
    example = extract(article(arguments=f"| a = {wikitext}\n| b = Judge", lang=lang), lang).example
    _, field, other = example.fields
    assert (field.value, len(field.item_starts), other.value) == (", ".join(items), len(items), "Judge")
    assert not example.flags


def test_fields_keep_their_order_without_empty_image_and_layout_ones():
    arguments = """| Birth Place = Ayr | image = Marl.jpg | spouse = <!-- none --> | seal = Seal.svg | width = 20
        | module = {{Infobox musical artist|embed=yes|instrument=Cello}} | job = Judge | job = Poet"""
    example = extract(article(arguments=arguments)).example
    assert [(field.key, field.value) for field in example.fields] == [
        ("article_title", "Una Marl"),
        ("birth_place", "Ayr"),
        ("instrument", "Cello"),
        ("job", "Judge"),
        ("job", "Poet"),
    ]
    assert (example.id, example.infobox) == ("enwiki:7", "person")


def test_person_data_at_the_end_is_a_table_and_joins_the_infobox():
    person_data = "\n== Leben ==\nText.\n{{Personendaten\n|NAME=Marl, Una\n|GEBURTSORT=[[Ayr]]\n}}"
    alone = extract("'''Una Marl''' ist eine Richterin." + person_data, "de")
    both = extract(article("'''Una Marl''' ist eine Richterin.", lang="de") + person_data, "de")
    assert (alone.example.infobox, values(alone)["geburtsort"]) == ("personendaten", "Ayr")
    assert (both.example.infobox, list(values(both))) == ("person", ["article_title", "job", "name", "geburtsort"])


RIVER = "{{Infobox river|length=9 km}}\nThe '''Marl''' is a river."


@pytest.mark.parametrize(
    ("wikitext", "page", "reason"),
    [
        (article(), {"namespace": 1}, "other_namespace"),
        ("#REDIRECT [[Marl]]", {}, "redirect"),
        (RIVER, {}, "not_a_person"),
        ("{{Infobox character|birth_date=1950}}\n'''Una Marl''' is a witch.", {}, "not_a_person"),
        ("'''Una Marl''' is a judge.\n[[Category:Living people]]", {}, "no_infobox"),
    ],
)
def test_pages_that_are_skipped(wikitext, page, reason):
    assert extract(wikitext, **page).skipped == reason


def test_a_date_of_birth_signals_a_biography():
    assert extract("{{Infobox judge|birth_date=1950}}\n'''Una Marl''' is a judge.").example


def test_all_entities_keep_their_type():
    assert extract(RIVER, entities="all").example.infobox == "river"


@pytest.mark.parametrize(
    ("wikitext", "reason", "detail"),
    [
        (article("'''Una Marl''' sits at {{Court of_Tin|7}}."), "unrendered_template", "court of tin"),
        (article("{{Bio|name=Una}}\nShe retired in 1990."), "unrendered_template", "bio"),
        (article(arguments="| name = Una Marl | image = Marl.jpg"), "empty_table", "person"),
        (article(arguments="| job = {{nowrap|Judge"), "unparsed_infobox", "Infobox person is never closed"),
        (article("'''Una Marl''' is a [[judge."), "broken_markup", "Una Marl is a [[judge."),
        (article("'''Una Marl''' " + "{{a|[[b|" * 19 + "}}" * 19 + "."), "unrendered_template", "a"),
        (article("'''Una Marl''' is a {{age|1950|3|4}}-year-old judge."), "unrendered_template", "age"),
        (article("'''Una Marl''' lifts {{convert|80|kg|talent}}."), "unrendered_template", "convert"),
        (article("'''Una Marl''' died {{death date|when=1999}}."), "unrendered_template", "death date"),
        (article(""), "no_sentence", ""),
        (article("'''Una Marl''' may be:\n* a judge"), "no_sentence", "Una Marl may be:"),
        (article(arguments="| job = " + "{{nowrap|" * 50 + "}}" * 50), "too_deep", "more than 40 deep"),
        (article("word " * 11_000), "too_large", "50,000 characters"),
        (article("word\n\n" * 100_000), "too_large", "500,000 characters"),
    ],
    ids=lambda value: value[:40],
)
def test_pages_that_are_rejected(wikitext, reason, detail):
    reject = extract(wikitext).reject
    assert (reject.page_id, reject.reason) == (7, reason)
    assert detail in reject.detail


def test_a_page_that_takes_too_long_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CPU_SECONDS", -1)
    assert extract(article(arguments="| job = {{nowrap|Judge}}")).reject.reason == "too_slow"


def test_templates_are_counted_only_where_they_cost_text():
    lead = "'''Una Marl'''{{efn|{{Odd note}}}} is a judge. She sits at {{Later court}}."
    outcome = extract(article(lead, "| job = Judge of {{Tin court}} | home = {{flagicon|FRA}} Ayr | b = [[Ayr"))
    assert outcome.example.flags == ["unrendered_template", "broken_value"]
    assert (outcome.templates.unrendered_in_value, outcome.templates.dropped) == ({"tin court"}, {"efn", "flagicon"})
    assert values(outcome) == {"article_title": "Una Marl", "job": "Judge of", "home": "Ayr"}


@pytest.mark.parametrize(
    ("lead", "flag"),
    [("'''Una Marl''' is a judge who sits in Ayr", "no_full_stop"), ("The court is old.", "subject_not_named")],
)
def test_suspect_sentences_are_flagged(lead, flag):
    assert extract(article(lead)).example.flags == [flag]


SYNTAX = """{{ }} {{{ [[ ]] [ ] {| |} | = '' ''' < > <!-- --> <ref> </ref> <br> <nowiki> </nowiki> <li> &#0; &#xFDD7;
    &amp; {{date| {{convert| {{height|m= {{hlist| {{IPA| {{lang-xx| {{formatnum: {{s| {{Infobox File: http://
    - . ( ) , ; 0 1 1950 ² km May Una ˈ /"""
PIECES = [*SYNTAX.split(), " ", "\n", "\n\n", "\n*", "\n==", "\0", "\ufdd0", "\U000f0000", "\U00100001", "\u0301"]
wikitexts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["en", "fr", "de"]), wikitexts, wikitexts)
def test_any_wikitext_gives_a_clean_row_or_a_reason(lang, lead, value):
    outcome = extract(
        article(f"'''Una Marl''' {lead} is a judge.", f"| job = Judge | a = {value}", lang), lang, entities="all"
    )
    assert [outcome.example, outcome.reject, outcome.skipped].count(None) == 2
    if outcome.example:
        for text in (outcome.example.sentence, *values(outcome).values()):
            assert text == " ".join(text.split()) == unicodedata.normalize("NFC", text) != ""
            assert not re.search(MARKUP, text)
            assert not sentinels.ANY.search(text)
        assert len(rows_to_arrow([Labeller(Pack.shipped(lang)).label(outcome.example)])) == 1


def test_a_german_quotation_may_close_the_sentence():
    row = extract(article("'''Una Marl''' schrieb »Halt.«", "| beruf = Autorin", "de"), "de").example
    assert (row.sentence, row.flags) == ("Una Marl schrieb »Halt.«", [])

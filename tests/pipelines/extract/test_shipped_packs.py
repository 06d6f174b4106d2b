"""What the shipped packs make of templates and fields."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe.languages.pack import Pack
from boxscribe.pipelines.wikitext.rules.conversion import Rounding, convert
from boxscribe.pipelines.wikitext.rules.filters import Filters
from tests.pipelines.articles import CATEGORIES, article, cases, extract, values

CALLS = [(lang, *case) for lang, kinds in cases("calls").items() for kind in kinds.values() for case in kind.items()]
UNITS = Pack.shipped("en").units


def page(infobox, lang="en"):
    return f"{{{{{infobox}}}}}\n'''Una Marl''' is a judge.\n{CATEGORIES[lang]}"


@pytest.mark.parametrize(("lang", "call", "text"), CALLS)
def test_a_call_prints_what_the_wiki_prints(lang, call, text):
    outcome = extract(article(arguments=f"| a = {call}", lang=lang), lang)
    assert (values(outcome)["a"], outcome.example.flags) == (text, [])


@pytest.mark.parametrize(
    ("lang", "call", "text"),
    [
        ("en", "{{convert|9.5|mi|spell=in}}", "9.5 miles (15.3 km)"),
        ("en", "{{Korean/auto|마우나|rr=yes}}", "Korean: 마우나"),
        ("en", "{{ushr|CA|2|X}}", "California's 2nd congressional district"),
        ("en", "{{INRConvert|5|c}}", "₹5 crore"),
        ("en", "{{birth date|1950|5|40}}", "May 40, 1950"),
        ("en", "{{birth date|May|1950}}", "1950 May"),
        ("en", "{{birth based on age as of date|40|1990}}", "1949 or 1950"),
        ("en", "{{lang-de|Una|the one}}", "German: Una"),
        ("en", "{{langx|de|Una|the one}}", "German: Una"),
        ("en", "{{langx|grc-x-tessel|Οὔνα}}", "Ancient Greek: Οὔνα"),
        ("de", "{{Datum|4|30|1950}}", "4. 30 1950"),
        ("fr", "{{coord|12.5|7.25}}", "12,5°, 7,25°"),
        ("fr", "{{parcours junior|1994|Ayr|12 (3)|1999|Tessel|4 (0)}}", "1994 Ayr 12 (3), 1999 Tessel 4 (0)"),
        ("fr", "{{parcours pro|1994|Ayr|1999|Tessel|depuis 2003|Oak}}", "1994 Ayr, 1999 Tessel, depuis 2003 Oak"),
    ],
)
def test_a_call_that_no_rule_can_print_for_certain_is_flagged(lang, call, text):
    outcome = extract(article(arguments=f"| a = {call}", lang=lang), lang)
    assert (values(outcome)["a"], outcome.example.flags) == (text, ["guessed_value"])


@pytest.mark.parametrize("call", ["{{convert|5|km|C}}", "{{convert|5|kg|lb ft}}", "{{duration|s=187}}"])
def test_a_call_that_is_an_error_on_the_wiki_prints_nothing(call):
    outcome = extract(article(arguments=f"| job = Judge | a = {call}"))
    assert ("a" in values(outcome), outcome.example.flags) == (False, ["unrendered_template"])


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["en", "fr"]), st.lists(st.sampled_from(["", "5", "10", "40", "100", "1950"]), max_size=3))
def test_a_date_loses_no_digit_in_silence(lang, parts):
    call = "|".join(["{{date de naissance" if lang == "fr" else "{{birth date", *parts]) + "}}"
    outcome = extract(article(arguments=f"| job = Judge | a = {call}", lang=lang), lang)
    printed = values(outcome).get("a", "").replace(",", "").split()
    assert {word for word in printed if word.isdigit()} <= set(parts)


@pytest.mark.parametrize("lang", ["en", "de", "ru", "ja"])
def test_no_rule_takes_a_countrys_code(lang):
    pack = Pack.shipped(lang)
    filters, codes = Filters(pack), [name.upper() for rule in pack.templates for name in rule.names if len(name) == 3]
    assert [code for code in codes if filters.spelling("country", code)] == []


@pytest.mark.parametrize(
    ("lang", "facts", "layout"),
    [
        (
            "en",
            "haircolour eye_color colors photographer flagbearer coordinator pilgrimage",
            "bgcolor photo flag lat_d",
        ),
        ("de", "ausbildung schulbildung vorbilder haarfarbe fotograf", "bild abbildung logobild trikotfarbe"),
        ("ru", "цвет_волос фотограф флагман ширина_колеи размер_флота", "цвет фото флаг ширина_изображения"),
        ("ja", "スリーサイズ 写真集 hair_color", "画像サイズ 写真 bgcolor"),
    ],
)
def test_patterns_for_layout_fields_spare_facts(lang, facts, layout):
    arguments = "".join(f"| {key} = Tin" for key in (*facts.split(), *layout.split()))
    assert list(values(extract(article(arguments=arguments, lang=lang), lang)))[1:] == facts.split()


@pytest.mark.parametrize(
    ("infobox", "fields"),
    [
        ("Infobox bridge|width=12 m|size=200", {"width": "12 m"}),
        ("Infobox river|source=Tin Hill|colour=blue", {"source": "Tin Hill"}),
        ("Infobox racehorse|source=Stud book|colour=Bay", {"colour": "Bay"}),
        ("Infobox Korean name/auto|hangul=%마_우나|child=yes", {"hangul": "마우나"}),
        ("Infobox person/Wikidata|noicon=on|list=ubl|maxvals=3|job=Judge", {"job": "Judge"}),
        ("Virusbox|taxon=Marlvirus", {"taxon": "Marlvirus"}),
    ],
)
def test_a_field_is_a_fact_or_layout_by_its_infobox_and_value(infobox, fields):
    assert values(extract(page(infobox), entities="all")) == {"article_title": "Una Marl", **fields}


def test_the_settings_of_a_german_taxobox_are_no_facts():
    box = "Taxobox|Taxon_Name=Marlie|Modus=Paläobox|Rangunterdrückung=ja|Taxon2_LinkName=nein"
    assert list(values(extract(page(box, "de"), "de"))) == ["article_title", "taxon_name"]
    assert values(extract(page("Infobox Turnier|Modus=K.-o.", "de"), "de"))["modus"] == "K.-o."


@pytest.mark.parametrize(
    ("kind", "is_person"), [("horse person", True), ("doge", True), ("racehorse", False), ("dog breed", False)]
)
def test_people_are_told_from_animals(kind, is_person):
    assert bool(extract(page(f"Infobox {kind}|job=Judge")).example) == is_person


WORDS = [
    "0",
    "1",
    "5",
    "-3",
    "1.25",
    "6+1/2",
    "999999999999",
    ".000000001",
    "to",
    "-",
    "x",
    "m",
    "ft",
    "in",
    "ftin",
    "kg",
    "lb",
    "C",
    "F",
    "km mi",
    "",
    "adj=mid",
    "abbr=off\n",
    "disp=flip",
    "disp=number",
    "sigfig=2",
    "round=5",
]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["1", "0", "-40", "2.5"]), st.lists(st.sampled_from(WORDS), max_size=6))
def test_any_conversion_gives_text_or_a_flag(number, words):
    call = "|".join(["{{convert", number, *words]) + "}}"
    outcome = extract(article(arguments=f"| job = Judge | a = {call}"))
    assert any(map(str.isdigit, values(outcome).get("a", ""))) or "unrendered_template" in outcome.example.flags


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 10**6), st.sampled_from([code for code, unit in UNITS.items() if not unit.offset]))
def test_a_conversion_keeps_two_significant_digits(number, code):
    unit = UNITS[code]
    target = UNITS[unit.to[0]]
    [[(text, _)]] = convert([[(str(number), unit)]], [target], Rounding())
    assert float(text) == pytest.approx(number * unit.size / target.size, rel=0.05)

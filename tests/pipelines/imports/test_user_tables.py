import re

import pytest

from boxscribe.errors import InputError
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.imports.user_tables import make_table, read_tables
from boxscribe.pipelines.tabular.text import StandardInput


def read(text):
    tables = read_tables(StandardInput(text.encode()), Pack.shipped("en"))
    return [[(field.key, field.value) for field in table.fields] for table in tables]


UNA, OTT = '{"name": "Una"}', '{"name": "Ott"}'


@pytest.mark.parametrize("text", [f"[{UNA}, {OTT}]", f"{UNA}\n\n{OTT}\n", f" [\n{UNA}]\n[{OTT}]"])
def test_lists_and_lines_give_the_same_tables(text):
    assert read(text) == [[("article_title", name), ("name", name)] for name in ("Una", "Ott")]


def test_values_stay_as_they_are_written():
    text = """{"Height (m)": 1.80, "job": ["poet", null, "judge"], "job": "cook", "born": {"in place": "Ayr"},
        "alive": true, "spouse": "", "article_title": "Una\\u001b Marl"}"""
    assert read(text) == [
        [
            ("article_title", "Una Marl"),
            ("height_(m)", "1.80"),
            ("job", "poet, judge"),
            ("job", "cook"),
            ("born_in_place", "Ayr"),
            ("alive", "true"),
        ]
    ]


def test_a_mapping_from_a_data_frame_has_no_nan():
    table = make_table({"job": "poet", "height": float("nan"), "born": 1950}, Pack.shipped("en"), "table")
    assert [field.value for field in table.fields] == ["poet", "1950"]


def test_wikitext_takes_its_title_from_the_name_in_bold():
    wikitext = "{{Infobox person|born={{birth date|1950|3|4}}|image=a.jpg}}\n'''Una Marl''' is a judge."
    assert read(wikitext) == [[("article_title", "Una Marl"), ("born", "March 4, 1950")]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{UNA}\n{{"name": Ott}}', "standard input, line 2, column 10: this isn't valid JSON"),
        (f"[{UNA}, 7]", "standard input, table 2 is not an object"),
        ('{"name": null}', "standard input, table 1 has no values"),
        ("[]", "holds no table"),
        ("Una is a judge.", "neither CSV, JSON nor an infobox"),
        ("{{Infobox person|job=Judge", "{{Infobox person is never closed"),
    ],
)
def test_bad_tables_name_the_place(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


def test_wikitext_with_commas_is_not_taken_for_csv():
    wikitext = "{{Infobox person\n| name = Una\n| born = Ayr, Fife\n| job = poet, judge\n}}"
    assert read(wikitext)[0][2:] == [("born", "Ayr, Fife"), ("job", "poet, judge")]


def test_csv_gives_a_table_for_each_row_below_its_title():
    assert read("People, May\nname;job;born\nUna;poet, judge;\nOtt;{{cook}};007\n") == [
        [("article_title", "Una"), ("name", "Una"), ("job", "poet, judge")],
        [("article_title", "Ott"), ("name", "Ott"), ("job", "{{cook}}"), ("born", "007")],
    ]


def test_a_template_that_is_left_out_is_named(caplog):
    read("{{Infobox person|job=Judge|home={{Tin town}}}}")
    assert "tin town" in caplog.text

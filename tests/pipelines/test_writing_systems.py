"""From a page to a checked row, in scripts other than Latin."""

import dataclasses
from functools import cache

import pytest

from boxscribe.labels.labeller import Labeller
from boxscribe.languages.pack import Pack
from boxscribe.languages.page_sections import Sentences, Tables
from boxscribe.pipelines.audit import faithfulness
from boxscribe.pipelines.checks.batch import RowBatch
from boxscribe.pipelines.checks.rules import labels, text
from boxscribe.pipelines.dumps.page import Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.schemas.rows import rows_to_arrow
from tests.pipelines.articles import article, cases, extract, outcome_of, values

CASES = cases("scripts")


@cache
def made(lang):
    case = CASES[lang]
    sentences = Sentences(abbreviations=case.get("abbreviations", ""), openers=case.get("openers", ""))
    pack = Pack(lang=lang, tables=Tables(infoboxes="box"), sentences=sentences)
    page = Page(1, 1, None, "Una Marl", f"{{{{box|{case['field']}}}}}\n{case['sentence']}{case['rest']}")
    return Labeller(pack).label(outcome_of(Extractor(pack, Site("wiki", lang), "all"), page).example), pack


def findings(row, pack):
    batch = RowBatch(rows_to_arrow([row]).to_batches()[0], pack)
    checks = [text.hole_in_sentence, text.cut_off_sentence, text.junk_field_name, text.broken_encoding]
    checks += [labels.false_match, faithfulness.several_sentences, faithfulness.contradicted_date]
    return [check.name for check in checks if check.find(batch).any()]


@pytest.mark.parametrize("lang", CASES)
def test_a_page_gives_its_first_sentence_and_a_plan_without_findings(lang):
    row, pack = made(lang)
    assert row.sentence == CASES[lang]["sentence"].translate(dict.fromkeys(map(ord, "'[]")))
    assert [row.fields[step.field].tokens[step.token] for step in row.plan] == CASES[lang]["plan"].split()
    assert not row.flags
    assert not findings(row, pack)


@pytest.mark.parametrize(
    ("lang", "sentence", "finding"),
    [
        ("zh", "马乌娜（），中国法官。", "hole_in_sentence"),
        ("zh", "马乌娜（，1950年），中国法官。", "hole_in_sentence"),
        ("zh", "马乌娜（1950年。", "cut_off_sentence"),
        ("zh", "马乌娜，中国法官。现居乡下。", "several_sentences"),
        ("ur", "اونا مارل ایک", "cut_off_sentence"),
        ("ur", "اونا مصنفہ ہیں۔ وہ لکھتی ہیں۔", "several_sentences"),
        ("fa", "اونا (، ۱۳۲۹) است.", "hole_in_sentence"),
    ],
)
def test_true_defects_are_still_found(lang, sentence, finding):
    row, pack = made(lang)
    assert findings(dataclasses.replace(row, sentence=sentence), pack) == [finding]


def test_numbers_are_supported_in_any_digits():
    row, pack = made("hi")
    unplanned = dataclasses.replace(row, plan=[], sentence_tokens=["1950", "۴", "१९५१"])
    assert faithfulness.unsupported_number.find(
        RowBatch(rows_to_arrow([unplanned]).to_batches()[0], pack)
    ).tolist() == [1]


def test_a_pack_rewrites_fields_as_their_infobox_does():
    awards = '{{{!}} style="background: none"\n{{!}}{{Орден Олова}}{{!!}}{{Медаль За труд|1960}}\n{{!}}}'
    arguments = f"|Дата рождения = 29.7.1888 (17)\n|Счёт = 1.2.2003\n|Награды =\n{awards}"
    page = article("'''Уна''' — судья.", arguments, "ru")
    assert list(values(extract(page, "ru")).values())[1:] == [
        "17 (29) июля 1888",
        "1.2.2003",
        "Орден Олова, Медаль За труд",
    ]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxscribe.schemas.tokenizer import detokenize, fold, tokenize

SENTENCES = [
    ("en", "Quill (1 March 1920 – 2 May 1999) was a poet.", "Quill ( 1 March 1920 – 2 May 1999 ) was a poet ."),
    ("en", "J. R. Mott (1914–1988) lived in Washington, D.C.", "J. R. Mott ( 1914 – 1988 ) lived in Washington , D.C."),
    ("en", "Ida O'Fenn was Harbour's singer-songwriter.", "Ida O'Fenn was Harbour 's singer-songwriter ."),
    ("en", 'Owen "Red" Pike won $1,000 (1.5%).', 'Owen " Red " Pike won $ 1,000 ( 1.5 % ) .'),
    ("en", "The Lunds' tour of 1990-91; it sold out!", "The Lunds ' tour of 1990 - 91 ; it sold out !"),
    ("fr", "Née près d'Orléans, dite « l'Ourse » ; poète.", "Née près d' Orléans , dite « l' Ourse » ; poète ."),
    ("de", "Jens „Okki“ Okrat (* 20. März 1984) spielte.", "Jens „ Okki “ Okrat ( * 20 . März 1984 ) spielte ."),
    ("hi", "वह एक हिन्दी कवि हैं", "वह एक हिन्दी कवि हैं"),
    ("hi", "वह कवि हैं।", "वह कवि हैं ।"),
    ("ru", "У́на Марл (1900—1950) — автор «Олова».", "У́на Марл ( 1900 — 1950 ) — автор « Олова » ."),
    ("fa", "او نویسنده\u200cای است، با ۱٫۵ کتاب؟", "او نویسنده\u200cای است ، با ۱٫۵ کتاب ؟"),
    ("he", "ג'ורג׳ שירת בצה\"ל.", "ג'ורג׳ שירת בצה\"ל ."),
    (
        "ja",
        "丸（まる うな、1950年 - ）はNHKのアナウンサー。",
        "丸 （ まる うな 、 1950 年 - ） は NHK の アナウンサー 。",
    ),
    ("zh", "马乌娜（Una Marl），法官。", "马 乌 娜 （ Una Marl ） ， 法 官 。"),
    ("th", "เกิด พ.ศ. 2493 ที่ไทย", "เกิ ด พ.ศ. 2493 ที่ ไท ย"),
    ("en", "Una Marl (丸宇奈, Maru) is a judge.", "Una Marl ( 丸 宇 奈 , Maru ) is a judge ."),
]


@pytest.mark.parametrize(("lang", "text", "tokens"), SENTENCES)
def test_text_becomes_tokens_and_comes_back(lang, text, tokens):
    assert tokenize(text) == tokens.split()
    assert detokenize(tokens.split(), lang) == text


@given(st.text() | st.text("aZé1.,'’-–( s") | st.text("丸のアー。เกิ.א׳\u0301\u200c\u200f 1a"))
def test_tokens_hold_every_character_but_the_spaces(text):
    tokens = tokenize(text)
    assert all(tokens)
    assert "".join(tokens) == "".join(text.split())


@given(st.lists(st.sampled_from(["a", "s", "12", "1914", "-", "–", "'", '"', "„", "“", "«", "»", "(", ")", ".", "l'"])))
def test_detokenizing_only_adds_spaces(tokens):
    assert detokenize(tokens, "fr").replace(" ", "") == "".join(tokens)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Écrivaine", "ecrivaine"), ("D.C.", "DC"), ("Straße", "STRASSE"), ("Łódź", "lodz"), ("d’", "d'"), ("Ёж", "еж")],
)
def test_case_accents_and_dots_fold_away(one, other):
    assert fold(one) == fold(other) != ""


@pytest.mark.parametrize(
    ("one", "other"), [("У́на", "уна"), ("१९५०", "1950"), ("ＮＨＫ", "nhk"), ("ｶﾞﾝ", "ガン"), ("كَاتِب", "کاتب")]
)
def test_stress_digits_widths_and_vowel_points_fold_away(one, other):
    assert fold(one) == fold(other) != ""


@pytest.mark.parametrize(("one", "other"), [("1.85", "185"), ("कुल", "कल"), ("が", "か")])
def test_marks_that_change_the_meaning_stay(one, other):
    assert fold(one) != fold(other)


@pytest.mark.parametrize("token", [",", "...", "–", "†"])
def test_punctuation_folds_to_nothing(token):
    assert fold(token) == ""

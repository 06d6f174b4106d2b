import pickle
import random
import re
import tomllib
from pathlib import Path

import pytest

from boxscribe.languages.pack import Pack
from boxscribe.schemas.tokenizer import detokenize, tokenize
from boxscribe.support.checker import Checker
from boxscribe.support.reference import is_confirmed
from boxscribe.support.trimmer import trim, with_place
from tests.training.people import person, table

TABLES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))["tables"]
CASES = [pytest.param(one["lang"], one["fields"], case, id=case[0]) for one in TABLES for case in one["cases"]]
SPAN = re.compile(r"\{(\w+) (.*?)}")


def checker_of(lang):
    return Checker.of(Pack.shipped(lang).text)


@pytest.mark.parametrize(("lang", "values", "case"), CASES)
def test_spans_are_marked_and_trimmed(lang, values, case):
    checker, fields, tokens = checker_of(lang), table(**values).fields, tokenize(SPAN.sub(r"\2", case[0]))
    checked = checker.check(fields, tokens)
    found = [(span.kind, tokens[span.start : span.end]) for span in checked.spans]
    assert found == [(kind, tokenize(text)) for kind, text in SPAN.findall(case[0])]
    trimmed = [token.text for token in trim(checker, fields, checked)]
    assert detokenize(trimmed, lang) == detokenize(tokenize(SPAN.sub(r"\2", case[-1])), lang)


@pytest.mark.parametrize(
    ("sentence", "is_garbled"),
    [
        ("Ada Quill (born 1931) is a poet.", False),
        ("Ada Quill (born 1931 is a poet.", True),
        ("Ada Quill (born 1931) is a poet and", True),
        ("Ada Quill is a poet who played for.", True),
        ("Ada Quill is a a poet.", True),
        ("Ada Quill is a poet,, editor.", True),
        ("Ada Quill is a poet from Ayr and a poet from Ayr.", True),
        ("", True),
    ],
)
def test_a_garbled_sentence_is_told_by_its_form(sentence, is_garbled):
    fields = table(**TABLES[0]["fields"]).fields
    assert checker_of("en").check(fields, tokenize(sentence)).is_garbled == is_garbled


@pytest.mark.parametrize(
    ("sentence", "reference", "expected"),
    [
        ("Ada Quill was a Scottish poet.", "Ada Quill was a poet and spy.", True),
        ("Ada Quill was a spy.", "Ada Quill was a poet and spy.", True),
        ("Ada Quill was a pilot.", "Ada Quill was a poet and spy.", False),
        ("Ada Quill was a Scottish poet.", "Ada Quill was a Canadian poet.", False),
        ("Ada Quill is a poet.", "Ada Quill was a poet.", False),
        ("Ada Quill (born May 2, 1931) was a poet.", "Ada Quill (born May 3, 1931) was a poet.", False),
    ],
)
def test_the_reference_confirms_or_contradicts(sentence, reference, expected):
    checker, fields = checker_of("en"), table(**TABLES[0]["fields"]).fields
    row = type(person(0))(**vars(person(0)) | {"fields": fields, "sentence_tokens": tokenize(reference)})
    assert is_confirmed(checker.check(fields, tokenize(sentence)), row, checker) == expected


@pytest.mark.parametrize(
    ("sentence", "target"),
    [
        ("Ada Quill was a poet.", "Ada Quill was a poet from Ayr, Scotland."),
        ("Ada Quill (born 1931 in Ayr) was a poet.", "Ada Quill (born 1931 in Ayr) was a poet."),
    ],
)
def test_a_target_that_names_no_place_is_given_one(sentence, target):
    checker, fields = checker_of("en"), table(**TABLES[0]["fields"]).fields
    tokens = with_place(checker, fields, checker.check(fields, tokenize(sentence)).tokens)
    assert [token.text for token in tokens] == tokenize(target)


def test_any_table_can_be_checked_as_a_persons():
    checker, fields, tokens = checker_of("en"), table(article_title="Ayr").fields, tokenize("Ayr is a cyclist.")
    assert [checker.check(fields, tokens, as_biography).unsupported for as_biography in (False, True)] == [0, 1]


def test_a_stored_pack_without_the_section_takes_ours_and_one_of_another_language_still_checks():
    fields, tokens = table(**TABLES[2]["fields"]).fields, tokenize("Rua Tane is a famous footballer from Perth.")
    for lang, marked in (("en", ["famous", "Perth"]), ("xx", ["Perth"])):
        checker = pickle.loads(pickle.dumps(Checker.of(f'lang = "{lang}"\nsentences.stop_words = "is a from"')))
        assert [token.text for token in checker.check(fields, tokens).tokens if token.unsupported] == marked


@pytest.mark.parametrize("number", range(len(TABLES)))
def test_trimming_any_jumble_adds_no_word_that_the_table_and_the_pack_lack(number):
    dice, lang, fields = random.Random(number), TABLES[number]["lang"], table(**TABLES[number]["fields"]).fields
    checker, sentences = checker_of(lang), [tokenize(SPAN.sub(r"\2", case[0])) for case in TABLES[number]["cases"]]
    words = [*(token for sentence in sentences for token in sentence), *'()[]",;.–«»']
    known = f"{checker.pack.text} {' '.join(field.value for field in fields)}".lower()
    for _ in range(200):
        tokens = list(dice.choice(sentences))
        for _ in range(dice.randint(1, 6)):
            at = dice.randint(0, len(tokens))
            tokens[at : at + dice.randint(0, 3)] = dice.choices(words, k=dice.randint(0, 3))
        kept = trim(checker, fields, checker.check(fields, tokens))
        assert all(token.text.lower() in known for token in kept if token.index is None)
        assert len(indexes := [token.index for token in kept if token.index is not None]) == len(set(indexes))

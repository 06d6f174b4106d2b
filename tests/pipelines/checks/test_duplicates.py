from dataclasses import replace

import pytest

from boxscribe import check
from boxscribe.schemas.rows import Field
from tests.pipelines.checks.valid import dataset_with, found
from tests.schemas.datasets import invented_row

ORIGINAL = invented_row(1)
COPY = replace(ORIGINAL, id="copy")
SAME_TABLE = replace(COPY, sentence=ORIGINAL.sentence.replace(".", "!"))
SAME_SENTENCE = replace(
    COPY,
    sentence=ORIGINAL.sentence.lower(),
    fields=[*ORIGINAL.fields, Field("spouse", "Kit", ["Kit"], [0])],
    selection=[*ORIGINAL.selection, [False]],
)


def test_an_id_in_two_shards_is_an_error(tmp_path):
    verdict = check(dataset_with(tmp_path, train=[ORIGINAL], test=[replace(invented_row(2), id=ORIGINAL.id)]))
    assert (verdict.passed, found(verdict)) == (False, {"duplicate_id": [ORIGINAL.id]})


@pytest.mark.parametrize("copy", [SAME_SENTENCE, SAME_TABLE], ids=["sentence", "table"])
@pytest.mark.parametrize(("earlier", "later"), [("train", "valid"), ("train", "test"), ("valid", "test")])
def test_the_copy_in_the_later_split_is_the_leak(tmp_path, copy, earlier, later):
    verdict = check(dataset_with(tmp_path, **{earlier: [ORIGINAL], later: [copy]}))
    assert (verdict.passed, found(verdict)) == (True, {"split_leakage": ["copy"]})


def test_widespread_leakage_is_an_error(tmp_path):
    assert not check(dataset_with(tmp_path, train=[ORIGINAL], test=[COPY], size=50)).passed


def test_a_copy_within_a_split_is_no_leak(tmp_path):
    assert found(check(dataset_with(tmp_path, test=[ORIGINAL, COPY]))) == {}


def test_tables_of_one_field_are_equal_by_chance(tmp_path):
    bare = {"fields": [Field("charted", "no", ["no"], [0])], "selection": [[False]], "plan": []}
    one, other = (replace(invented_row(number), **bare) for number in (1, 2))
    assert found(check(dataset_with(tmp_path, train=[one], test=[other]))).keys() == {"empty_plan"}

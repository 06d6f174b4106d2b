from dataclasses import replace

import pytest

from boxscribe.pipelines.audit import minhash
from boxscribe.pipelines.checks import tolerant_reader
from tests.pipelines.audit.rows import dataset_of, found_in, person, row

SENTENCE = "Ada Lind is a Swedish poet, critic and translator who lives in Visby and writes about the sea."
VALUES = {"occupation": "poet, critic, translator", "home": "Visby, Gotland, Sweden", "subject": "the sea and ships"}
ORIGINAL = row("Ada Lind", SENTENCE, **VALUES)
OTHER = "Lind writes of Visby."

COPIES = {
    "sentence": row("Copy", SENTENCE.upper(), job="Swedish poet, critic, translator"),
    "table": replace(row("Ada Lind", OTHER, **VALUES), id="Copy"),
    "near sentence": row("Copy", SENTENCE.replace("lives", "works"), job="Swedish poet, critic, translator"),
    "near table": replace(row("Ada Lind", OTHER, **VALUES, height="tall"), id="Copy"),
}


@pytest.mark.parametrize(
    ("copy", "split", "name"),
    [
        ("sentence", "train", "duplicate_sentence"),
        ("table", "train", "duplicate_table"),
        ("near sentence", "train", "near_duplicate_sentence"),
        ("near table", "train", "near_duplicate_table"),
        ("sentence", "test", "split_leakage"),
        ("near sentence", "test", "near_split_leakage"),
        ("near table", "valid", "near_split_leakage"),
    ],
)
def test_the_later_copy_is_found_across_batches(tmp_path, monkeypatch, copy, split, name):
    monkeypatch.setattr(tolerant_reader, "BATCH_ROWS", 4)
    monkeypatch.setattr(minhash, "_PAIRS_AT_ONCE", 1)
    rows = {"train": [ORIGINAL]}
    rows.setdefault(split, []).append(COPIES[copy])
    assert found_in(dataset_of(tmp_path, **rows)) == {name: ["Copy"]}


def test_rows_that_only_follow_one_formula_are_no_duplicates(tmp_path):
    assert found_in(dataset_of(tmp_path, size=500)) == {}


def test_a_long_value_that_all_rows_share_makes_no_duplicates(tmp_path):
    terms = " ".join(f"term{number}" for number in range(60))
    assert found_in(dataset_of(tmp_path, [person(number, shipping=terms) for number in range(30)])) == {}


def test_the_same_values_of_other_entities_are_another_table(tmp_path):
    def game(team):
        base = row(team, f"{team} won.", **VALUES)
        return replace(base, fields=[replace(field, entity=team) for field in base.fields])

    assert found_in(dataset_of(tmp_path, [game("Wrens"), game("Otters")])) == {}

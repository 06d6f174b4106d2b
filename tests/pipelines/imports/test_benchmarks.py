import random

import pytest

import boxscribe
from boxscribe.errors import InputError
from boxscribe.pipelines.imports.e2e import parse_meaning
from boxscribe.pipelines.imports.webnlg import triple_fields
from tests.pipelines.imports.benchmarks import entry, import_e2e, import_webnlg, poet, references, webnlg_file
from tests.pipelines.imports.catalogue import import_folder, planned, values


def test_e2e_keeps_its_splits_and_groups_the_references_of_a_table(tmp_path):
    dataset = import_e2e(tmp_path)
    assert [dataset.count_tables(split) for split in ("train", "valid", "test")] == [24, 8, 8]
    first = next(dataset.examples("test"))
    assert [row.id for row in first.rows] == ["test-1", "test-1#2", "test-1#3"]
    assert [row.sentence for row in first.rows] == references("The Quill", "Cuban")
    assert [key for key, _ in values(first.row)] == ["name", "eat_type", "food", "customer_rating"]
    assert {"Quill", "pub", "Cuban"} <= set(planned(first.row))
    assert (dataset.manifest.benchmark, dataset.manifest.format_version) == ("e2e", 2)


def test_e2e_passes_although_a_third_of_its_references_lack_a_full_stop(tmp_path):
    verdict = boxscribe.check(import_e2e(tmp_path))
    assert verdict.passed
    assert [(one.name, one.severity, one.count) for one in verdict.findings] == [("cut_off_sentence", "warning", 40)]


def test_new_splits_or_a_filter_end_the_benchmark_and_keep_references_together(tmp_path):
    resplit = import_e2e(tmp_path / "a", resplit=True)
    assert {len(one.rows) for split in ("train", "valid", "test") for one in resplit.examples(split)} == {3}
    filtered = boxscribe.filter_dataset(import_e2e(tmp_path / "b"), tmp_path / "filtered", drop="cut_off_sentence")
    assert {len(one.rows) for one in filtered.examples("test")} == {2}
    assert resplit.manifest.benchmark is filtered.manifest.benchmark is None


@pytest.mark.parametrize("meaning", ["name[A], food", "name[A] food[B]", "name[]", "[A]", "name[A[B]]"])
def test_a_malformed_meaning_is_named_with_its_line(tmp_path, meaning):
    with pytest.raises(InputError, match=r"devset.csv, line 2: .* isn't a slot"):
        import_e2e(tmp_path, {"devset.csv": f'mr,ref\n"{meaning}",Text.\n'})


def test_any_meaning_is_parsed_whole_or_refused():
    rng = random.Random(0)
    for _ in range(300):
        slots = [(rng.choice(["name", "near"]), "x" + "".join(rng.choices("é£,-. 5", k=4)) + "y") for _ in range(4)]
        meaning = rng.choice([",", " ,  "]).join(f"{key}[{value}]" for key, value in slots)
        assert [(field.key, field.value) for field in parse_meaning(meaning, "")] == slots
        at = rng.choice([at for at, mark in enumerate(meaning) if mark in "[]"])
        with pytest.raises(InputError):
            parse_meaning(meaning[:at] + meaning[at + 1 :], "")


def test_webnlg_has_a_field_for_each_subject_and_marks_unseen_categories(tmp_path):
    dataset = import_webnlg(tmp_path)
    examples = list(dataset.examples("test"))
    assert [(one.row.infobox, one.row.subset, len(one.rows)) for one in examples] == [
        ("Poet", "seen", 2),
        ("Poet", "seen", 2),
        ("Chef", "unseen", 2),
    ]
    assert [(field.entity, field.key, field.value) for field in examples[0].row.fields] == [
        ("Zoë Lind6", "subject", "Zoë Lind6"),
        ("Zoë Lind6", "birth_place", "Visby"),
        ("Visby", "subject", "Visby"),
        ("Visby", "country", "Sweden"),
    ]
    assert (dataset.manifest.benchmark, boxscribe.check(dataset).passed) == ("webnlg2017", True)
    assert import_webnlg(tmp_path / "2020", shape=True).manifest.benchmark == "webnlg2020"


def test_no_triple_is_lost_whatever_the_graph():
    rng = random.Random(0)
    for _ in range(200):
        triples = [(rng.choice("ABC"), rng.choice("pq"), rng.choice("ABCD")) for _ in range(rng.randint(1, 7))]
        fields = triple_fields(triples, {})
        assert sorted((one.entity, one.key, one.value) for one in fields if one.key != "subject") == sorted(triples)
        assert sorted(one.value for one in fields if one.key == "subject") == sorted({one[0] for one in triples})


def test_a_russian_file_gives_its_russian_texts_and_names(tmp_path):
    links = "<links><link>Visby | sameAs | Висбю</link></links>"
    texts = ["Visby is in Sweden.", ("ru", "Висбю находится в Швеции.")]
    files = {"train/a.xml": webnlg_file(entry(1, ["Visby | country | Sweden"], texts, more=links, shape=True))}
    [row] = import_folder("webnlg", tmp_path, files, lang="ru").rows()
    assert (row.sentence, values(row)[0]) == ("Висбю находится в Швеции.", ("subject", "Висбю (Visby)"))
    with pytest.raises(InputError, match="texts in 'en'. Check --lang"):  # noqa: RUF043
        import_folder("webnlg", tmp_path / "en", files)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (webnlg_file(poet(1), poet(2))[:-60], "isn't valid XML"),
        (webnlg_file(entry(1, ["Visby | Sweden"], ["Text."])), "line 3: 'Visby | Sweden' isn't subject"),
        (webnlg_file(poet(1), poet(1)), "repeats the id"),
    ],
    ids=["cut short", "no triple", "twice"],
)
def test_a_faulty_webnlg_file_is_refused(tmp_path, content, message):
    with pytest.raises(InputError) as refusal:
        import_folder("webnlg", tmp_path, {"train/a.xml": content})
    assert message in str(refusal.value)

import pytest

import boxscribe
from benchmarks.public.bench import Bench, verdicts
from benchmarks.public.e2e_facts import dropped_and_added
from boxscribe.pipelines.imports.e2e import parse_meaning
from tests.pipelines.imports.benchmarks import import_e2e

TABLE = parse_meaning("name[The Quill], food[French], priceRange[high], familyFriendly[no], near[Otter Arms]", "")
RIGHT = "The Quill, near Otter Arms, serves expensive French food and is not for children."


@pytest.mark.parametrize(
    ("old", "new", "dropped", "added"),
    [
        ("", "", [], []),
        ("expensive French food", "French food for more than £30", [], []),
        ("The Quill", "The restaurant Quill", [], []),
        (", near Otter Arms,", "", ["name"], []),
        ("expensive", "highly rated", ["price_range"], ["customer_rating"]),
        ("not for", "for", ["family_friendly"], ["family_friendly"]),
        ("near Otter Arms", "near Otter Arms and the Riverside Indian", [], ["name"]),
    ],
)
def test_dropped_and_added_facts(old, new, dropped, added):
    found = dropped_and_added(TABLE, RIGHT.replace(old, new), ["The Quill", "Otter Arms", "Riverside Indian"])
    assert [[key for key, _ in facts] for facts in found] == [dropped, added]


def test_a_verdict_gives_our_lead(tmp_path):
    dataset = import_e2e(tmp_path)
    right = [example.row.sentence for example in dataset.examples("test")]
    (tmp_path / "a.txt").write_text("nothing\n" * len(right))
    (tmp_path / "b.txt").write_text("\n".join(right))
    report = boxscribe.compare(dataset, [tmp_path / "a.txt", tmp_path / "b.txt"])
    assert verdicts(report, ["Theirs", "Ours"], ["Ours"]).startswith("- Ours less Theirs: +100.00, significant")


def test_missing_files_are_named(tmp_path):
    with pytest.raises(boxscribe.InputError, match=r"neither e2e nor e2e\.tar\.gz"):
        Bench(tmp_path, tmp_path / "out").dataset("e2e")

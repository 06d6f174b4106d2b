"""Each benchmark's own BLEU, and the forms in which outputs were published."""

import re

import pytest
import sacrebleu

import boxscribe
from benchmarks.public.bench import Bench
from boxscribe.errors import InputError
from boxscribe.training.metrics.official import RECIPES
from boxscribe.training.metrics.text import bleu_of_counts
from tests.pipelines.imports.benchmarks import PLACES, import_e2e, import_webnlg, meaning, references
from tests.real import SHARED, needs_real_data

OUTPUTS = {place: f"{place} is a Pub, with cuban food, rated 5 out of 5." for place in PLACES}


@pytest.fixture(scope="module")
def e2e(tmp_path_factory):
    return import_e2e(tmp_path_factory.mktemp("e2e"))


def published(quote="", places=PLACES):
    rows = [("MR", "output"), *((meaning(place, "Cuban"), OUTPUTS[place]) for place in places)]
    return "".join(f"{quote}{mr}{quote}\t{quote}{output}{quote}\n" for mr, output in rows)


FORMS = {
    "as published": published(),
    "in another order": published(places=PLACES[::-1]),
    "in double quotes": published('"'),
    "under the heading prediction": published(places=PLACES[::-1]).replace("output", "prediction"),
    "with a decoder's marks": "".join(f"<pad> {output}</s>\n" for output in OUTPUTS.values()),
    "in single quotes": published("'").replace("'MR'\t'output'", "MR\toutput"),
    "a line for each table": "\n".join(OUTPUTS.values()),
    "a line for each reference": "\n".join([*OUTPUTS.values()] * 3),
    "a stray tab": "\n".join(OUTPUTS.values()).replace("Linden is", "Linden\tis"),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_e2e_is_scored_in_lower_case_against_all_references(e2e, tmp_path, content):
    (tmp_path / "outputs").write_text(content)
    evaluation = boxscribe.score(tmp_path / "outputs", e2e)
    streams = list(zip(*(references(place, "Cuban") for place in PLACES), strict=True))
    expected = sacrebleu.corpus_bleu(list(OUTPUTS.values()), streams, lowercase=True).score
    assert (evaluation.rows, evaluation.scores["official_bleu"]) == (8, pytest.approx(expected))
    assert re.match(r"e2e\|nrefs:var\|case:lc\|.*tok:13a", evaluation.summary()["official_signature"])


def test_outputs_for_another_split_are_refused(e2e, tmp_path):
    (tmp_path / "outputs").write_text(published())
    with pytest.raises(InputError, match="line 2: no table of this split has the MR"):
        boxscribe.score(tmp_path / "outputs", e2e, split="valid")


def test_a_missing_output_is_named_by_its_meaning(e2e, tmp_path):
    (tmp_path / "outputs").write_text(published(places=PLACES[1:]))
    with pytest.raises(InputError, match=r"lacks 1 of the 8 MRs of this split, such as name\[The Quill]"):
        boxscribe.score(tmp_path / "outputs", e2e)


def bleu(benchmark, prediction, *texts):
    return bleu_of_counts(RECIPES[benchmark].counts(prediction, texts))


def test_the_recipes_of_webnlg():
    said, plain = "Zoë Lind (born 1931-05-02) wrote.", "zoe lind ( born 1931 - 05 - 02 ) wrote ."
    assert bleu("webnlg2017", plain, said) == bleu("webnlg2020", said, "a", "b", "c", said) == pytest.approx(100)
    assert bleu("webnlg2017", said, "a", "b", "c", said) == 0
    assert bleu("webnlg2020", said.lower(), said) < 90
    # A missing reference is empty, and so the nearest in length to a short output.
    assert RECIPES["webnlg2017"].counts("a", ["a b c d"])[:2] == [1, 0]


def test_webnlg_is_scored_by_subset_and_a_subsets_file_alone(tmp_path):
    dataset = import_webnlg(tmp_path)
    right = [example.row.sentence for example in dataset.examples("test")]
    subsets = boxscribe.score([*right[:2], "nothing"], dataset).summary()["by_subset"]
    assert {name: (one["rows"], round(one["official_bleu"])) for name, one in subsets.items()} == {
        "seen": (2, 100),
        "unseen": (1, 0),
    }
    (tmp_path / "webnlg-unseen.txt").write_text(right[2])
    assert boxscribe.score(tmp_path / "webnlg-unseen.txt", dataset).scores["official_bleu"] == pytest.approx(100)


@needs_real_data
@pytest.mark.parametrize(
    ("format", "source", "outputs", "file", "expected"),
    [
        ("e2e", "testset_w_refs.csv.gz", "e2e/system_outputs", "slug.tsv", 66.19),
        ("webnlg", "test", "webnlg2017/submissions", "final_result.txt", 45.13),
    ],
)
def test_published_outputs_get_their_published_scores(tmp_path, format, source, outputs, file, expected):
    bench = Bench(SHARED / "data" / "benchmarks", tmp_path)
    source = bench.find("e2e" if format == "e2e" else "webnlg2017/data", source)
    dataset = boxscribe.import_dataset(format, source, tmp_path / "dataset", lang="en")
    score = boxscribe.score(bench.find(outputs, file), dataset).scores["official_bleu"]
    assert score == pytest.approx(expected, abs=0.02)

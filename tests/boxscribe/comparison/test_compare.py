import json
import subprocess
import sys

import pytest

import boxscribe
from boxscribe.comparison.html import marked
from boxscribe.comparison.systems import system_names
from boxscribe.schemas.spans import Span
from boxscribe.storage.location import Location
from tests.boxscribe.comparison.systems import write_systems


@pytest.fixture(scope="module")
def systems(tmp_path_factory):
    return write_systems(tmp_path_factory.mktemp("systems"))


def test_every_pair_is_tested_in_every_metric(cli, systems):
    dataset, files = systems
    report = json.loads(cli("compare", dataset.location, *files, "--json").out)
    assert report["systems"]["liar"] == json.loads(cli("score", files[1], dataset.location, "--json").out)
    found = {(one["first"], one["second"], one["metric"]): one for one in report["differences"]}
    assert (report["rows"], len(found)) == (30, 3 * 5)
    lies = found["exact", "liar", "unsupported_sentences"]
    assert (lies["difference"], lies["significant"]) == (pytest.approx(-100 / 3), True)
    assert lies["p_value"] == pytest.approx(2 / 2**10, abs=0.002)
    assert lies["adjusted_p_value"] == pytest.approx(3 * lies["p_value"])
    assert not found["exact", "terse", "unsupported_sentences"]["significant"]


def test_the_text_stars_significant_differences(cli, systems):
    lines = cli("compare", systems[0].location, *systems[1][::2]).out.splitlines()
    assert lines[1].split()[:2] == ["exact", "100.00"]
    assert (lines[4].count("*"), lines[4].split()[-1]) == (4, "-3.33")


def test_a_run_is_evaluated_and_must_be_of_the_others_kind(systems, tmp_path):
    dataset, files = systems
    options = {"preset": "tiny", "settings": {"epochs": 1}}
    run, planner = (boxscribe.train(dataset, tmp_path / model, model=model, **options) for model in ("bifocal", "gsc"))
    report = boxscribe.compare(dataset, [run, files[0]])
    evaluation = boxscribe.evaluate(run, dataset)
    assert list(report.systems) == ["bifocal", "exact"]
    assert report.scores["bifocal"] == evaluation.scores | {"unsupported_sentences": evaluation.unsupported_sentences}
    with pytest.raises(boxscribe.InputError, match=r"has sentences, and .*gsc has plans"):
        boxscribe.compare(dataset, [files[0], planner.location])
    (tmp_path / "empty.jsonl").write_text('{"plan": []}\n' * 30)
    plans = boxscribe.compare(dataset, [planner, tmp_path / "empty.jsonl"], out=tmp_path / "plans.html")
    assert [one.metric for one in plans.differences] == ["precision", "recall", "dld"]


def test_a_sample_is_taken_from_whole_files_runs_and_sampled_evaluations(systems, tmp_path):
    dataset, files = systems
    run = boxscribe.train(dataset, tmp_path / "run", model="bifocal", preset="tiny", settings={"epochs": 1})
    sampled = boxscribe.evaluate(run, dataset, max_rows=7)
    report = boxscribe.compare(dataset, [files[0], run, sampled.predictions], max_rows=7)
    exact, *ours = report.systems.values()
    assert (report.rows, exact.scores["bleu"]) == (7, pytest.approx(100))
    assert [one.scores for one in ours] == [sampled.scores] * 2


def test_files_alone_need_no_torch(systems):
    code = "import sys, boxscribe; boxscribe.compare(sys.argv[1], sys.argv[2:]); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, systems[0].location, *systems[1][:2]]).returncode == 0


def test_mistakes_end_with_2_and_replace_nothing(cli, systems, tmp_path):
    dataset, (exact, liar, _) = systems
    (short := tmp_path / "short.txt").write_text("One line.")
    (mine := tmp_path / "mine.html").write_text("mine")
    for arguments, message in (
        ([exact], "two or more"),
        ([exact, exact], "given twice"),
        ([exact] * 23, "at most 22"),
        ([exact, tmp_path / "absent"], "no such file"),
        ([exact, tmp_path], "not a finished run"),
        ([exact, short], "has 1 prediction"),
        ([exact, liar, "--out", tmp_path / "page.pdf"], "ends in .html"),
        ([exact, liar, "--out", mine], "--overwrite"),
    ):
        result = cli("compare", dataset.location, *arguments)
        assert (result.code, message in result.err) == (2, True), result.err
    assert mine.read_text() == "mine"
    for flags in (["--overwrite"], []):
        assert cli("compare", dataset.location, exact, liar, "--out", mine, *flags).code == 0


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["/a/tgen.tsv", "/b/slug.tsv"], ["tgen", "slug"]),
        (["/a/out.tsv", "/a/out.txt"], ["out.tsv", "out.txt"]),
        (["/x/amazon/primary.en", "/x/bt5/primary.en"], ["amazon", "bt5"]),
        (["/x/a/out", "/y/a/out", "/y/best"], ["x/a/out", "y/a/out", "best"]),
        (["/a/out", "/b/a/out"], ["/", "b"]),
    ],
)
def test_a_system_is_named_by_what_sets_its_path_apart(paths, names):
    assert system_names(list(map(Location, paths))) == names


def test_marks_cover_the_spans_and_lose_no_text():
    tokens, spans = ["Ada", "of", "New", "Quay", ",", "1931"], [Span(2, 4, "name"), Span(5, 6, "number")]
    pieces = list(marked(boxscribe.Prediction(tokens, " Ada of New  Quay, 1931", unsupported=spans)))
    assert pieces == [(" Ada of ", None), ("New  Quay", "name"), (", ", None), ("1931", "number"), ("", None)]

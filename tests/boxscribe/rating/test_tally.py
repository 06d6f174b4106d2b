import json
import random
import shutil
import subprocess

import krippendorff
import numpy as np
import pytest
from scipy import stats

import boxscribe
from boxscribe.rating.agreement import krippendorff_alpha
from boxscribe.rating.criteria import choose_criteria
from boxscribe.rating.ratings import Rating
from tests.boxscribe.rating.study import FORMULA, fill, items, rows_of, write_study
from tests.pipelines.imports.catalogue import delimited, saved, workbook


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    write_study(folder := tmp_path_factory.mktemp("filled"))
    return fill(folder / "study")


@pytest.fixture(scope="module")
def expected(filled):
    return boxscribe.tally_ratings(filled)


@pytest.fixture
def study(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "study")


@pytest.fixture
def rows(study):
    """The rows of the first rater's sheet, whose file is removed."""
    taken = rows_of(file := study / "sheets" / "rater-1.xlsx")
    file.unlink()
    return taken


def test_the_tally_undoes_the_shuffle(expected):
    def means(criterion):
        return [one.mean for one in expected.means[criterion].values()]

    assert (expected.raters, means("adequacy"), means("true")) == (2, [4.5, 2.5, 1.5], [1, 0, 1])
    assert means("preference") == [1, 2.25, 2.75]
    found = {(one.first, one.second, one.metric): one for one in expected.differences}
    ranks, fluency = found["exact", "liar", "preference"], found["exact", "liar", "fluency"]
    assert (ranks.difference, ranks.wins, ranks.losses, ranks.significant) == (pytest.approx(-1.25), 12, 0, True)
    assert (fluency.ties, fluency.p_value, fluency.significant) == (12, 1, False)
    assert (expected.agreement["true"], expected.agreement["fluency"]) == (1, None)


def test_the_command_prints_text_or_json(cli, filled):
    assert "exact − liar * +2.00" in " ".join(cli("rating", "tally", filled).out.split())
    summary = json.loads(cli("rating", "tally", filled, "--json").out)
    assert summary["means"]["adequacy"]["exact"] == {"mean": 4.5, "interval": [4.5, 4.5], "tables": 12}


def with_answers(rows, spell):
    return [
        rows[0],
        *([*row[:3], *(spell(cell) if isinstance(cell, int) else cell for cell in row[3:])] for row in rows[1:]),
    ]


def test_a_column_that_a_rater_adds_takes_no_criterions_place(study, rows, expected):
    def save(added, own):
        header = [rows[0][0], added, *(own if cell == "fluency (1-5)" else cell for cell in rows[0][1:])]
        saved(study, {"sheets/1.csv": delimited([header, *([row[0], 1, *row[1:]] for row in rows[1:])])})

    for added, own in (("fluency (first pass)", "fluency (1-5)"), ("notes", "Fluency")):
        save(added, own)
        assert boxscribe.tally_ratings(study) == expected
    save("fluency (first pass)", "Fluency")
    with pytest.raises(boxscribe.InputError, match="several columns could be 'fluency"):
        boxscribe.tally_ratings(study)


def test_a_comment_is_given_with_its_system(cli, study, rows):
    rows[1][-1], item = "Odd, but true.", items(study)[rows[1][0]]
    saved(study, {"sheets/1.csv": delimited(rows)})
    comments = json.loads(cli("rating", "tally", study, "--json").out)["comments"]
    assert comments == [item | {"rater": "1", "text": "Odd, but true."}]
    assert "their 1 comment." in cli("rating", "tally", study).out


FORMS = {
    "CSV": delimited,
    "Excel's CSV UTF-8": lambda rows: delimited(rows, end="\r\n").encode("utf-8-sig"),
    "a German CSV": lambda rows: delimited(with_answers(rows, "{},0".format), ";", "\r\n").encode("cp1252"),
    "Excel's Unicode text": lambda rows: delimited(rows, "\t", "\r\n").encode("utf-16"),
    "answers as padded text": lambda rows: workbook(
        Sheet1=with_answers([[*r[:2], "", *r[3:]] for r in rows], " {} ".format)
    ),
    "sorted, with a title": lambda rows: delimited([["Mine"], [], rows[0], *sorted(rows[1:], reverse=True), []]),
    "columns moved": lambda rows: delimited([row[:2:-1] + row[:1] for row in rows]),
}


@pytest.mark.parametrize("save", FORMS.values(), ids=FORMS)
def test_a_sheet_tallies_alike_however_it_is_saved_or_named(study, rows, expected, save):
    saved(study / "sheets", {"from Ada (1).txt": save(rows), "~$rater-2.xlsx": "lock", ".DS_Store": b"\0"})
    assert boxscribe.tally_ratings(study) == expected


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice isn't installed")
@pytest.mark.parametrize("form", ["xlsx", "ods", "xls", "csv"])
def test_a_round_trip_through_libreoffice_changes_nothing(filled, expected, tmp_path, form):
    shutil.copy(filled / "key.json", tmp_path)
    profile = f"-env:UserInstallation={(filled.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", tmp_path / "sheets"]
    subprocess.run([*command, *(filled / "sheets").iterdir()], check=True, capture_output=True)
    assert boxscribe.tally_ratings(tmp_path) == expected
    if form == "xlsx":
        assert FORMULA in [row[2] for row in rows_of(tmp_path / "sheets" / "rater-1.xlsx")]
    if form == "csv":
        assert b"=HYPERLINK" in (tmp_path / "sheets" / "rater-1.csv").read_bytes()


def test_each_bad_cell_is_named(cli, study, rows):
    rows[2][3], rows[5][9] = 7, "maybe"
    saved(study / "sheets", {"mine.xlsx": workbook(Ratings=[[*row[:2], "", *row[3:]] for row in rows])})
    result = cli("rating", "tally", study)
    assert result.code == 2
    assert f"mine.xlsx, sheet 'Ratings', row 3, column 'adequacy' of item {rows[2][0]} holds '7'" in result.err
    assert f"row 6, column 'true' of item {rows[5][0]} holds 'maybe'. Give yes or no" in result.err


@pytest.mark.parametrize(
    ("row", "column", "cell", "message"),
    [
        (1, 0, "zzzz-1-1a", "key.json has no item 'zzzz-1-1a'"),
        (1, 0, "", "has answers, but no item"),
        (1, 5, "", "another sentence of its table has none"),
        (0, 4, "Sprache", "no column 'fluency"),
        (0, 0, "code", "no column 'item'"),
    ],
)
def test_a_damaged_sheet_is_refused(study, rows, row, column, cell, message):
    rows[row][column] = cell
    saved(study / "sheets", {"mine.csv": delimited(rows)})
    with pytest.raises(boxscribe.InputError, match=message):
        boxscribe.tally_ratings(study)


def test_copies_of_a_sheet_count_once_and_must_agree(study, rows, expected, caplog):
    saved(study / "sheets", {"first half.csv": delimited(rows[:19])})
    boxscribe.tally_ratings(study)
    assert "Rater 1 left 126 of 252 cells empty" in caplog.text
    saved(study / "sheets", {"whole.csv": delimited(rows)})
    assert boxscribe.tally_ratings(study) == expected
    rows[1][4] = 1
    saved(study / "sheets", {"whole.csv": delimited(rows)})
    with pytest.raises(boxscribe.InputError, match=r"whole.csv.* differs from .*first half"):
        boxscribe.tally_ratings(study)


def test_a_cell_is_an_answer_on_its_scale_or_none():
    rng, adequacy = random.Random(0), choose_criteria(["adequacy"], 2)[0]
    for _ in range(3000):
        cell = "".join(rng.choices("00123569.,-/e²", k=rng.randint(1, 4)))
        value = adequacy.parse(cell)
        assert value is None or (value in range(1, 6) and value == float(cell.replace(",", ".")))
    assert [adequacy.parse(cell) for cell in ("4", "4E+00", "4,00", "４", "4.5", "0", "4/5")] == [4] * 4 + [None] * 3


@pytest.mark.parametrize(
    ("scale", "level", "highest"), [("grade", "ordinal", 5), ("yes_no", "nominal", 1), ("slider", "interval", 100)]
)
def test_alpha_is_that_of_another_library(scale, level, highest):
    rng = np.random.default_rng(0)
    value_RN = ((rng.random(40) + rng.normal(scale=0.2, size=(4, 40))).clip(0, 1) ** 2 * highest).round()
    value_RN[rng.random(value_RN.shape) < 0.4] = np.nan
    ratings = [Rating(str(r), str(n), "a", "", value) for (r, n), value in np.ndenumerate(value_RN) if value >= 0]
    assert krippendorff_alpha(ratings, scale) == pytest.approx(krippendorff.alpha(value_RN, level_of_measurement=level))


def test_webnlgs_ratings_are_averaged_by_table_and_then_by_system(tmp_path):
    ours = {
        "1": {"w1": {"Fluency": 40}, "w2": {"Fluency": 60}},
        "2": {"w1": {"Fluency": 56}},
        "3": {"w3": {"Fluency": 59, "feedback": "Reads well."}},
    }
    saved(tmp_path, {"a/primary.json": json.dumps(ours), "b/primary.json": json.dumps({"2": {"w2": {"Fluency": 50}}})})
    tally = boxscribe.tally_ratings(tmp_path)
    a, b = tally.means["Fluency"].values()
    assert (a.mean, b.interval, tally.differences[0].difference) == (55, None, 6)
    assert [one.text for one in tally.comments] == ["Reads well."]
    assert a.interval == pytest.approx(tuple(stats.ttest_1samp([50, 56, 59], 0).confidence_interval()))
    saved(tmp_path, {"b/primary.json": json.dumps({"2": {"w2": {"Fluency": 101}}})})
    with pytest.raises(boxscribe.InputError, match='"2", "w2", "Fluency": Input should be less'):
        boxscribe.tally_ratings(tmp_path)
    with pytest.raises(boxscribe.InputError, match=r"has no key\.json"):
        boxscribe.tally_ratings(tmp_path / "a")

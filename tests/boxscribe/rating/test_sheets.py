import re
import zipfile
from collections import Counter

import openpyxl
import pytest

import boxscribe
from tests.boxscribe.comparison.systems import write_systems
from tests.boxscribe.rating.study import FORMULA, QUALITY, fill, items, rows_of, write_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    write_study(folder := tmp_path_factory.mktemp("study"))
    return folder / "study"


def test_no_part_of_a_sheet_names_a_system_or_a_tables_id(study):
    with zipfile.ZipFile(study / "sheets" / "rater-1.xlsx") as archive:
        content = b"".join(map(archive.read, archive.namelist())).decode()
    assert not re.search(r"exact|liar|terse|en:\d", content)


def test_each_rater_has_every_sentence_in_an_order_of_their_own(study):
    key, orders = items(study), []
    for rater in (1, 2):
        header, *rows = rows_of(study / "sheets" / f"rater-{rater}.xlsx")
        orders.append([(key[row[0]]["table"], key[row[0]]["system"]) for row in rows])
        assert {key[row[0]]["system"] for row in rows if "Zürich" in row[2]} == {"liar"}
        assert Counter(system for _, system in orders[-1][::3]).keys() == QUALITY.keys()
    assert (header[:4], header[5]) == (["item", "table", "sentence", "adequacy (1-5)"], "preference (1-3)")
    assert (len(set(orders[0])), sorted(orders[0])) == (36, sorted(orders[1]))
    assert orders[0] != orders[1]


def test_a_sentence_that_starts_with_an_equals_sign_is_text(study):
    sheet = openpyxl.load_workbook(study / "sheets" / "rater-1.xlsx").active
    assert {(cell.data_type, cell.quotePrefix) for cell in sheet["C"] if cell.value == FORMULA} == {("s", True)}


def test_filled_sheets_are_never_replaced_and_raters_can_be_added(tmp_path):
    write_study(tmp_path)
    sheet = fill(tmp_path / "study") / "sheets" / "rater-1.xlsx"
    filled, key = sheet.read_bytes(), items(tmp_path / "study")
    assert len(write_study(tmp_path, raters=3)) == 3
    write_study(tmp_path, raters=1)
    assert key.items() < items(tmp_path / "study").items()
    with pytest.raises(boxscribe.InputError, match="nothing replaces"):
        write_study(tmp_path, max_rows=5)
    assert sheet.read_bytes() == filled


def test_one_system_is_not_ranked_and_may_hold_any_character(cli, tmp_path):
    dataset, (file, *_) = write_systems(tmp_path)
    file.write_text("\n".join(["Bell\a \uffff" + "long " * 7000, *["Ada."] * 29]))
    sheet = cli("rating", "sheets", dataset.location, file, "--out", tmp_path / "study").out.splitlines()[0]
    header, *rows = rows_of(sheet)
    assert not any("preference" in heading for heading in header)
    assert max(len(row[2]) for row in rows) == 32_767
    for flags, message in ((["--criterion", "preference"], "two or more"), (["--criterion", "flency"], "'fluency'?")):
        result = cli("rating", "sheets", dataset.location, file, "--out", tmp_path / "other", *flags)
        assert (result.code, message in result.err) == (2, True)
    assert "holds files" in cli("rating", "sheets", dataset.location, file, "--out", tmp_path).err

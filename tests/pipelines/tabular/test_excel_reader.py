import datetime
import io
import zipfile

import pytest

from boxscribe.errors import InputError
from tests.pipelines.imports.catalogue import workbook
from tests.pipelines.tabular.reading import dicts

HEADER = ["name", "value"]


def edited(content, old, new):
    """The workbook with a change in its first sheet's XML, for what openpyxl can't write."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file, "w") as copy:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new) if "sheet1" in name else source.read(name))
    return file.getvalue()


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (1950.0, "1950"),
        (4006381333931, "4006381333931"),
        (0.1 + 0.2, "0.3"),
        (0.00001, "0.00001"),
        ((1.8, "0.00"), "1.80"),
        ((2.675, '#,##0.00 "€";-#,##0.00'), "2.68"),
        ((7, "000"), "007"),
        ((0.15, "0%"), "15%"),
        ((1500, "0.00E+00"), "1500"),
        ("007", "007"),
        (" two_x000D_\nlines ", "two\r\nlines"),
        (True, "true"),
        (datetime.date(1950, 3, 4), "1950-03-04"),
        (datetime.datetime(1950, 3, 4, 12, 30), "1950-03-04 12:30:00"),
        (datetime.time(12, 30), "12:30:00"),
        (None, ""),
    ],
)
def test_a_cell_is_read_as_its_owner_sees_it(cell, text):
    assert dicts(workbook(Sheet=[HEADER, ["Una", cell]])) == [{"name": "Una", "value": text}]


def test_a_formula_gives_its_stored_result():
    content = workbook(Sheet=[HEADER, ["Una", "=1+1"]])
    assert dicts(edited(content, b"<v></v>", b"<v>2</v>"))[0]["value"] == "2"
    assert dicts(edited(content, b'r="B2"', b'r="B2" t="str"'))[0]["value"] == ""
    with pytest.raises(InputError, match="sheet 'Sheet', cell B2 has a formula but no result"):
        dicts(content)


def test_titles_margins_and_a_wrong_size_lose_no_row(caplog):
    content = workbook(Sheet=[["Our range"], [], [None, *HEADER], [None, "Una", 1], [], [None, "Ott", 2]])
    assert [row["name"] for row in dicts(edited(content, b'ref="A1:C6"', b'ref="A1:A1"'))] == ["Una", "Ott"]
    assert "sheet 'Sheet', row 3 is the header" in caplog.text


@pytest.mark.parametrize("keys", [[], ["text"]])
def test_of_several_sheets_the_table_is_read_and_the_rest_named(keys, caplog):
    table = [[*HEADER, "text"], ["Una", 1, "Una is."]]
    content = workbook(Empty=[], Notes=[["by", "Ott"]], _Old=[table[0], ["Ida", 2, "Ida was."]], Data=table)
    assert dicts(content, keys=keys) == [{"name": "Una", "value": "1", "text": "Una is."}]
    assert "the sheet 'Data' is read, and these aren't: Notes\n" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(Sheet=[]), "holds no table"),
        (workbook(Sheet=[HEADER, ["Una", "#N/A"]]), "cell B2 shows the error #N/A"),
        (workbook(Sheet=[HEADER, ["Una", 1], ["Ott", 2, "new"]]), "row 3: column 3 holds 'new', but has no name"),
        (workbook(Sheet=[HEADER])[:-40], "can't be read as an Excel workbook"),
        (edited(workbook(Sheet=[HEADER]), b"</row>", b""), "sheet 'Sheet' is cut short or damaged"),
    ],
    ids=["empty", "error", "nameless column", "cut short", "damaged sheet"],
)
def test_a_bad_workbook_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        dicts(content)

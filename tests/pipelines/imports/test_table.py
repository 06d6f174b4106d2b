import codecs
import gzip
import io
import json
import re
import unicodedata
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from boxscribe.errors import InputError
from boxscribe.predict.describe import read_given
from boxscribe.schemas.rows import split_of
from tests.pipelines.imports.catalogue import (
    COLUMNS,
    PRODUCTS,
    RECORDS,
    delimited,
    import_folder,
    import_table,
    planned,
    splits_by_id,
    values,
    workbook,
)


def parquet(table):
    file = io.BytesIO()
    pq.write_table(table, file)
    return file.getvalue()


CLEAN = delimited()
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
FORMS = {
    "byte-order mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "UTF-16 with tabs": delimited(delimiter="\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "a NUL after a value": CLEAN.replace("Lamp,", "Lamp\0,"),
    "semicolons": delimited(delimiter=";"),
    "sep=": "sep=;\r\n" + delimited(delimiter=";", end="\r\n"),
    "a title with commas": "Export of name, description, price\n" + CLEAN,
    "UTF-32": CLEAN.encode("utf-32"),
    "Excel": workbook(Products=[["Our range"], [], COLUMNS, *PRODUCTS]),
    "nested JSON": json.dumps({"data": {"items": RECORDS}, "status": "ok"}),
    "CRLF": delimited(end="\r\n"),
    "a title": "Products, May\n\n" + CLEAN,
    "a title in brackets": "[Catalogue 2026]\n" + CLEAN,
    "a padded title": "Products;;;;\nExported;today;;;\n" + delimited(delimiter=";"),
    "empty rows": delimited([[], COLUMNS, [""] * 5, *PRODUCTS, [], [" "]]),
    "empty columns": delimited(["", *row, ""] for row in [COLUMNS, *PRODUCTS]),
    "row numbers": delimited([["", *COLUMNS], *([number, *row] for number, row in enumerate(PRODUCTS))]),
    "two files joined": delimited([COLUMNS, PRODUCTS[0], COLUMNS, *PRODUCTS[1:]]),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "JSON": json.dumps(RECORDS, indent=1).replace('"1.80"', "1.80"),
    "wrapped JSON": json.dumps({"products": RECORDS}),
    "JSON with a summary": json.dumps({"description": "Our range.", "products": RECORDS, "tags": ["new"]}),
    "JSON Lines": JSON_LINES,
    "Parquet": parquet(pa.Table.from_pylist(RECORDS)),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return import_table(tmp_path_factory.mktemp("clean"), CLEAN, id_column="sku")


def in_order(dataset):
    return sorted(dataset.rows(), key=lambda row: row.id)


def test_values_stay_as_written_and_get_labels(clean):
    lamp, _, shelf = in_order(clean)
    assert (lamp.id, lamp.title) == ("007", "Café Lamp")
    assert values(lamp) == [
        ("article_title", "Café Lamp"),
        ("name", "Café Lamp"),
        ("maker", "Müller & Söhne"),
        ("height_(m)", "1.80"),
    ]
    assert planned(lamp) == ["Café", "Lamp", "Müller", "Söhne", "1.80"]
    assert shelf.sentence == "The Wren Shelf costs 90 €, and is 2.10 m tall."
    assert splits_by_id(clean) == {sku: split_of(sku) for sku, *_ in PRODUCTS}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_rows_to_import_and_to_describe(form, clean, tmp_path):
    assert in_order(import_table(tmp_path, FORMS[form], id_column="sku")) == in_order(clean)
    run = SimpleNamespace(langs=["en"], reads="table", location="run", pack_text=lambda lang: clean.pack_text())
    assert read_given(run, tmp_path / "products", None) == [row.table for row in in_order(clean)]


def test_tsv_may_leave_its_quotation_marks_unescaped(tmp_path):
    (row,) = import_table(tmp_path, 'name\tdescription\n"Tiny" Tim\t"Tiny" Tim is 5" tall.\n').rows()
    assert (row.title, row.sentence) == ('"Tiny" Tim', '"Tiny" Tim is 5" tall.')


@pytest.mark.parametrize("sizes", [['"', "12", '"', "3"], ['"Big', "", '12"', "3"]])
def test_stray_quotation_marks_join_no_rows_of_tsv(sizes, tmp_path):
    lines = "".join(f"{name}\t{size}\t{name} is.\n" for name, size in zip("ABCD", sizes, strict=True))
    rows = sorted(import_table(tmp_path, f"name\tsize\tdescription\n{lines}").rows(), key=lambda row: row.title)
    assert [dict(values(row)).get("size", "") for row in rows] == sizes


def test_rows_of_csv_that_quotation_marks_join_are_named(tmp_path, caplog):
    import_table(tmp_path / "valid", CLEAN)
    assert "look like a row" not in caplog.text
    import_table(tmp_path, 'name,description\nA,A is.\nB,"B is.\nC,C is.\nD,D is 12"\nE,E is.\n')
    assert "line 3: a quoted value runs over lines that each look like a row" in caplog.text


def test_windows_1252_may_be_utf8_in_places_by_chance(tmp_path):
    (row,) = import_table(tmp_path, "name;description\nA;“HYVÄ”\n".encode("cp1252")).rows()
    assert row.sentence == "“HYVÄ”"


@pytest.mark.parametrize("text", ["Café", "1914–1918", "Это лампа", "東京都"])
@pytest.mark.parametrize("order", [1, -1])
def test_one_stray_byte_doesnt_turn_utf8_into_mojibake(text, order, tmp_path):
    rows = [f"A,{text}.\n".encode(), b"B,Plain.\n" * 30_000, b"C,\xe9t\xe9.\n"][::order]
    with pytest.raises(InputError, match=r"line \d+ (looks like UTF-8, but other text isn't|isn't valid UTF-8)"):
        import_table(tmp_path, b"name,description\n" + b"".join(rows))


@pytest.mark.parametrize("content", ["Лампа,Это лампа.".encode("cp1251"), "Été,«\xa0Un été\xa0»…".encode("cp1252")])
def test_a_doubtful_encoding_gets_a_warning_that_names_the_option(content, tmp_path, caplog):
    import_table(tmp_path, b"name,description\n" + content)
    assert "read as Windows-1252. If that is wrong, name its encoding, as in --encoding" in caplog.text


def test_a_folder_may_hold_workbooks(tmp_path, caplog):
    def sheet(name):
        return workbook(Sheet=[["id", "name", "text"], [name, name, f"{name} is."]])

    files = {"train.csv": "id,name,text\nUna,Una,Una is.\n", "train.xlsx": sheet("Una"), "test.xlsx": sheet("Ott")}
    dataset = import_folder("table", tmp_path, files | {"~$test.xlsx": "lock"}, text_column="text", id_column="id")
    assert splits_by_id(dataset) == {"Una": "train", "Ott": "test"}
    assert "aren't read: train.xlsx\n" in caplog.text
    only = import_folder(
        "table", tmp_path / "only", {"a.xlsx": sheet("Ida"), "b.xlsx": sheet("Eli")}, text_column="text"
    )
    assert {row.title for row in only.rows()} == {"Ida", "Eli"}


def test_a_lone_record_keeps_its_list_of_objects(tmp_path):
    (row,) = import_table(tmp_path, '{"description": "Big.", "parts": [{"kind": "lid"}]}').rows()
    assert values(row) == [("parts_kind", "lid")]


@pytest.mark.parametrize(("index", "fields"), [("SKU-1", [("index", "SKU-1")]), (7, [])])
def test_a_pandas_index_is_kept_unless_it_numbers_the_rows(index, fields, tmp_path):
    table = pa.table({"size": ["S"], "description": ["Big."], "__index_level_0__": [index]})
    assert values(next(import_table(tmp_path, parquet(table)).rows())) == [("size", "S"), *fields]


def test_parquet_numbers_are_printed_as_their_owner_sees_them(tmp_path):
    columns = {"size": pa.array([1.8], pa.float32()), "year": [1950.0], "gap": [float("nan")], "description": ["Big."]}
    box = pa.array([{"sides": [1.8, 2]}], pa.struct({"sides": pa.list_(pa.float32())}))
    (row,) = import_table(tmp_path, parquet(pa.table({**columns, "ean": [12345678901234.0], "box": box}))).rows()
    assert values(row) == [("size", "1.8"), ("year", "1950"), ("ean", "12345678901234"), ("box_sides", "1.8, 2")]


def test_an_error_in_long_json_keeps_its_place(tmp_path):
    records = [{"name": f"Lamp {number}", "description": "é" * 5000} for number in range(60)]
    text = json.dumps(records, ensure_ascii=False, indent=0)
    assert {row.title for row in import_table(tmp_path, text).rows()} == {record["name"] for record in records}
    broken = text.replace('"Lamp 50"', "Lamp")
    with pytest.raises(json.JSONDecodeError) as whole:
        json.loads(broken)
    with pytest.raises(InputError, match=f"line {whole.value.lineno}, column {whole.value.colno}:"):
        import_table(tmp_path, broken)


def test_splits_come_from_a_column_or_from_names(tmp_path):
    files = {
        "data/train-00000.csv": "id,name,text\na,Una,Una is.\n",
        "dev.jsonl": '{"id": "b", "name": "Ott", "text": "Ott is."}',
        "rest.csv": "id,name,text,split\nc,Ida,Ida is.,Test\nd,Eli,Eli is.,validation\n",
        "README.md": "No table.",
    }
    dataset = import_folder("table", tmp_path, files, text_column="text", id_column="id")
    assert splits_by_id(dataset) == {"a": "train", "b": "valid", "c": "test", "d": "valid"}
    assert {field.key for row in dataset.rows() for field in row.fields} == {"article_title", "name"}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"text_column": None}, "as in --text-column 'description'"),
        (CLEAN, {"text_column": "descripton"}, "Did you mean 'description'?"),
        (CLEAN, {"id_column": "code"}, "no column 'code' for --id-column"),
        (CLEAN.replace("009", "007"), {"id_column": "sku"}, "line 4 repeats the id '007' of"),
        (CLEAN.replace("008", ""), {"id_column": "sku"}, "line 3 has no id"),
        (CLEAN.replace('"Brandt, Ltd",', "Brandt, Ltd,"), {}, "line 3 has 6 cells, and the header on line 1 has 5"),
        (CLEAN.replace("0.45,", ""), {}, "line 3 has 4 cells"),
        (CLEAN[:-5], {}, "line 4: the quotation marks don't pair up"),
        (CLEAN.replace("maker", ""), {}, "line 2: column 3 holds 'Müller & Söhne', but has no name"),
        (",name,description\n100234,A,A is.\n", {}, "line 2: column 1 holds '100234', but has no name"),
        (",name,description\n1,A,A is.\n5,B,B is.\n", {}, "line 3: column 1 holds '5'"),
        ("Export of name,description,price\nname,description,price\nA,A is.,3\n", {}, "line 2 looks like a header"),
        ("name,description,price\nA,A is.,3\nname,price,description\nB,4,B is.\n", {}, "line 3 looks like a header"),
        ('{"name": {"0": "A"}, "description": {"0": "A is."}}', {}, 'orient="records"'),
        ("a,b;c\n1,2;3\n", {}, "may be separated by ';' or by ','"),
        (CLEAN.encode("utf-16")[:-1], {}, "line 5 isn't valid UTF-16"),
        (gzip.compress(CLEAN.encode())[:-20], {}, "cut short or damaged"),
        (FORMS["Parquet"][:-20], {}, "cut short or damaged"),
        (b"PK\x03\x04workbook", {}, "an Excel workbook"),
        ("```json\n" + JSON_LINES, {}, "line 1, column 1: this isn't valid JSON (Expecting value: '```json')"),
        (json.dumps(RECORDS)[:-1], {}, "Expecting ',' delimiter"),
        ('{"name": "Una", "description": "One.", "split": ["train", "test"]}', {}, "several values for 'split'"),
        ("name,description,split\nUna,Una is.,yes\n", {}, "line 2: the column 'split' says 'yes'"),
        ("name,description,split\nUna,Una is.,test\nOtt,Ott is.,\n", {}, "line 3 is in none"),
        ("name,description\nUna,\n", {}, "no row with both a text and a table"),
        ("name,description\n", {}, "holds no table"),
        (CLEAN, {"lang": "English"}, "not a language code"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value and len(value) < 70 else "",
)
def test_bad_tables_name_the_cause_and_write_nothing(content, options, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        import_table(tmp_path, content, **options)
    assert not (tmp_path / "dataset").exists()

"""An invented product catalogue, and ways to save and import it."""

import csv
import io

import openpyxl

import boxscribe

COLUMNS = ["sku", "Name", "maker", "Height (m)", "description"]
PRODUCTS = [
    ["007", "Café Lamp", "Müller & Söhne", "1.80", "The Café Lamp by Müller & Söhne is 1.80 m tall."],
    ["008", "Oak Stool", "Brandt, Ltd", "0.45", 'Brandt, Ltd makes the "Oak Stool"; it is low.'],
    ["009", "Wren Shelf", "", "2.10", "The Wren Shelf costs 90 €,\nand is 2.10 m tall."],
]
RECORDS = [dict(zip(COLUMNS, product, strict=True)) for product in PRODUCTS]


def delimited(rows=(COLUMNS, *PRODUCTS), delimiter=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    """A cell that is a tuple is a value and its number format. Sheets whose name starts with `_` are hidden."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name.startswith("_") else "visible"
        for row, cells in enumerate(rows, start=1):
            for column, cell in enumerate(cells, start=1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(row, column, value)
                written.number_format = number_format or written.number_format
    book.save(file)
    return file.getvalue()


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def import_table(folder, content, **options):
    source = saved(folder, {"products": content}) / "products"
    options = {"lang": "en", "text_column": "Description", **options}
    return boxscribe.import_dataset("table", source, folder / "dataset", **options)


def import_folder(format, folder, files, **options):
    source = saved(folder / "source", files)
    return boxscribe.import_dataset(format, source, folder / "dataset", **{"lang": "en", **options})


def values(row):
    return [(field.key, field.value) for field in row.fields]


def planned(row):
    return [row.fields[step.field].tokens[step.token] for step in row.plan]


def splits_by_id(dataset):
    return {row.id: split for split in ("train", "valid", "test") for row in dataset.rows(split)}

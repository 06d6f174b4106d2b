"""A study of three systems, and raters who fill its sheets by a rule."""

import json

import openpyxl

import boxscribe
from tests.boxscribe.comparison.systems import write_systems

FORMULA = '=HYPERLINK("http://localhost/","Zoë")'
QUALITY = {"exact": 5, "liar": 3, "terse": 2}


def write_study(folder, **options):
    dataset, files = write_systems(folder)
    files[2].write_text(
        "\n".join(FORMULA if at % 2 else line for at, line in enumerate(files[2].read_text().split("\n")))
    )
    return boxscribe.rating_sheets(dataset, files, folder / "study", **{"max_rows": 12, "raters": 2, **options})


def items(study):
    return json.loads((study / "key.json").read_text())["items"]


def answers(item):
    """Rater 2 gives one point less in adequacy, and ties the two worse systems."""
    quality, is_second = QUALITY[item["system"]], item["rater"] == 2
    rank = min(list(QUALITY).index(item["system"]) + 1, 2 if is_second else 3)
    return [quality - is_second, 4, rank, 3, min(quality, 3), 2, "no" if item["system"] == "liar" else "Yes"]


def fill(study):
    key = items(study)
    for file in (study / "sheets").iterdir():
        book = openpyxl.load_workbook(file)
        for row in book.active.iter_rows(min_row=2):
            for cell, answer in zip(row[3:], answers(key[row[0].value]), strict=False):
                cell.value = answer
        book.save(file)
    return study


def rows_of(file):
    return [["" if cell is None else cell for cell in row] for row in openpyxl.load_workbook(file).active.values]

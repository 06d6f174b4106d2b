import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import boxscribe
from boxscribe.cli import app
from boxscribe.errors import InputError, OutputConflictError
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.imports import importer
from boxscribe.schemas.rows import split_of
from tests.pipelines.imports.catalogue import delimited, import_folder, import_table, planned, saved, splits_by_id


def lamps(count):
    return [["name", "description"], *([f"Lamp {n}", f"Lamp {n} is a lamp."] for n in range(count))]


def stamps(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*") if file.is_file()}


def test_every_row_is_accounted_for_across_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "PART_ROWS", 40)
    dataset = import_table(tmp_path, delimited([*lamps(100), ["Mute", ""], ["", "Of nothing."]]))
    counts = dataset.manifest.counts
    assert (counts.pages, counts.total_rows, counts.rejects) == (102, 100, {"empty_text": 1, "empty_table": 1})
    assert len(dataset.shards("train")) == 3
    rejects = pq.read_table(tmp_path / "dataset/rejects")
    assert rejects["detail"].to_pylist() == ["products, line 102", "products, line 103"]
    assert boxscribe.check(dataset).passed


def test_copies_of_a_row_have_their_own_ids_and_one_split(tmp_path):
    splits = splits_by_id(import_table(tmp_path, delimited([*lamps(30), *lamps(30)[1:]])))
    firsts = [row_id for row_id in splits if "-" not in row_id]
    assert (len(firsts), len(set(splits.values()))) == (30, 3)
    assert all(splits[f"{row_id}-2"] == splits[row_id] for row_id in firsts)


def test_resplit_makes_a_training_split_and_keeps_duplicates_together(tmp_path, caplog):
    # In each trio the outer rows are tied only through the last, by its table and by its text.
    trios = [[[n, "a", f"One {n}."], [n, "b", f"Two {n}."], [n, "a", f"TWO {n}."]] for n in range(40)]
    files = {"test.csv": delimited([["name", "kind", "text"], *(row for trio in trios for row in trio)])}
    assert import_folder("table", tmp_path, files, text_column="text").manifest.counts.rows["test"] == 120
    assert "--resplit" in caplog.text
    dataset = import_folder("table", tmp_path, files, text_column="text", resplit=True, overwrite=True)
    splits = splits_by_id(dataset)
    assert len({(row.title, splits[row.id]) for row in dataset.rows()}) == 40
    assert dataset.manifest.counts.rows["train"] > 60


@pytest.mark.parametrize("step", [1, -1])
def test_duplicates_take_the_split_of_their_smallest_id_in_any_order(step, tmp_path):
    rows = [[f"{side}{n}", f"{side}{n}", f"Text {n}."] for side in "ab" for n in range(30)]
    content = delimited([["sku", "name", "description"], *rows[::step]])
    dataset = import_table(tmp_path, content, id_column="sku", resplit=True)
    assert splits_by_id(dataset) == {sku: split_of(f"a{sku[1:]}") for sku, *_ in rows}


@pytest.mark.parametrize(
    ("format", "files", "options"),
    [
        ("table", {"train.csv": delimited(lamps(2)), "test.txt": ""}, {"text_column": "description"}),
        ("wikibio", {"train.box": "name_1:una\n", "train.summary": "una .\n", "test.summary": "ott .\n"}, {}),
    ],
)
def test_a_split_that_would_not_be_read_is_an_error(format, files, options, tmp_path):
    with pytest.raises(InputError, match=r"a split would be missing, as this format doesn't read test\."):
        import_folder(format, tmp_path, files, **options)


def test_the_use_of_each_file_is_reported(tmp_path, caplog):
    files = {"training-shoes.csv": delimited(lamps(2)), "more.xlsx": "", "train.url": "", "README.md": ""}
    import_folder("table", tmp_path, files, text_column="description")
    assert "aren't read: more.xlsx, train.url\n" in caplog.text
    assert "train split, by name: training-shoes.csv" in caplog.text


def test_a_rerun_does_nothing_unless_a_shard_is_gone(tmp_path):
    dataset = import_table(tmp_path, delimited(lamps(20)))
    before = stamps(tmp_path / "dataset")
    assert import_table(tmp_path, delimited(lamps(20))) == dataset
    assert stamps(tmp_path / "dataset") == before
    (tmp_path / "dataset" / dataset.shards()[0].path).unlink()
    assert len(list(import_table(tmp_path, delimited(lamps(20))).rows())) == 20


def test_a_dataset_is_replaced_only_on_request_and_by_valid_input(tmp_path):
    import_table(tmp_path, delimited(lamps(20)))
    before = stamps(tmp_path / "dataset")
    with pytest.raises(OutputConflictError):
        import_table(tmp_path, delimited(lamps(21)))
    with pytest.raises(InputError, match="line 23 has 3 cells"):
        import_table(tmp_path, delimited([*lamps(21), "abc"]), overwrite=True)
    assert stamps(tmp_path / "dataset") == before


def test_an_encoding_is_in_the_fingerprint_only_when_it_is_given(tmp_path):
    content = "name,description\nŁucja,Łucja is.\n".encode("cp1250")
    assert "encoding" not in import_table(tmp_path, content).manifest.settings
    with pytest.raises(OutputConflictError):
        import_table(tmp_path, content, encoding="cp1250")
    named = import_table(tmp_path, content, encoding="cp1250", overwrite=True)
    assert next(named.rows()).title == "Łucja"
    assert import_table(tmp_path, content, encoding="Windows-1250") == named


def test_a_corpus_takes_an_encoding_but_no_option_of_another_format(tmp_path):
    files = {"train.box": "name_1:łucja\n".encode("cp1250"), "train.summary": "łucja .\n".encode("cp1250")}
    assert next(import_folder("wikibio", tmp_path, files, encoding="cp1250").rows()).sentence == "łucja ."
    with pytest.raises(InputError, match="The wikibio format has no option --id-column"):
        import_folder("wikibio", tmp_path, files, id_column="sku")


NEW_IMPORTER = """
from dataclasses import dataclass
from typing import Annotated

from boxscribe.option_types import Option
from boxscribe.options import ImportOptions
from boxscribe.pipelines.imports.base import Importer, SourceRow
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import make_field
from boxscribe.schemas.tokenizer import tokenize


@dataclass(frozen=True, kw_only=True)
class GlossaryOptions(ImportOptions):
    separator: Annotated[str, Option("TEXT", "What stands between a term and its text.")] = "="


class Glossary(Importer):
    options_type = GlossaryOptions

    def __init__(self, options: GlossaryOptions) -> None:
        super().__init__(options)
        self.files, self.separator = [self.source], options.separator

    def __iter__(self):
        with TextFile.of(self.source, self.encoding).open() as lines:
            for number, line in enumerate(lines, start=1):
                term, _, text = line.strip().partition(self.separator)
                fields = [make_field("term", [term])]
                yield SourceRow(f"{self.source}, line {number}", term, fields, text, tokenize(text), split=None)


@dataclass(frozen=True, kw_only=True)
class LexiconOptions(ImportOptions):
    separator: Annotated[str, Option("TEXT", "What stands between a term and its text.")] = ":"


class Lexicon(Glossary):
    options_type = LexiconOptions
"""
USE_OF_NEW_IMPORTER = """
from boxscribe.pipelines.imports import IMPORTERS
IMPORTERS["glossary"] = "glossary:Glossary"
IMPORTERS["lexicon"] = "glossary:Lexicon"

from typer.testing import CliRunner
from boxscribe.cli import app
print(CliRunner().invoke(app, "import --help").stdout)
for format, file in ("glossary", "equals"), ("lexicon", "terms"):
    CliRunner().invoke(app, f"import {format} {file}.txt --out {format} --lang en")
for rest in ("glossary --separator :", "glossary --separator i", "table --separator :"):
    print(CliRunner().invoke(app, f"import {rest} terms.txt --out dataset --lang en").exception)
"""


def test_a_new_importer_with_a_flag_is_one_file_and_one_line(tmp_path):
    saved(tmp_path, {"glossary.py": NEW_IMPORTER, "terms.txt": "Wren:A wren is a bird.\n", "equals.txt": "Wren=A: b."})
    printed = subprocess.check_output([sys.executable, "-c", USE_OF_NEW_IMPORTER], cwd=tmp_path, text=True)
    *_, imported, changed, foreign = printed.splitlines()
    assert "table, glossary" in printed
    assert "--separator TEXT" in printed
    assert imported == "None"
    assert "other input or settings" in changed
    assert "The table format has no option --separator" in foreign
    (row,) = boxscribe.Dataset.open(tmp_path / "dataset").rows()
    assert (row.title, row.sentence) == ("Wren", "A wren is a bird.")
    by_default = [next(boxscribe.Dataset.open(tmp_path / name).rows()).sentence for name in ("glossary", "lexicon")]
    assert by_default == ["A: b.", "A wren is a bird."]


def test_an_out_that_is_inside_the_source_by_a_link_is_refused(tmp_path):
    source = saved(tmp_path / "source", {"lamps.csv": delimited(lamps(3))})
    (tmp_path / "link").symlink_to(source)
    with pytest.raises(InputError, match="would be read as part of it"):
        boxscribe.import_dataset("table", source, tmp_path / "link/dataset", lang="en", text_column="description")


def test_a_language_without_a_pack_gets_a_neutral_one(tmp_path):
    dataset = import_table(tmp_path, "doğum,description\n1986-07-18,18 Temmuz 1986 doğumlu.\n", lang="TR")
    assert Pack.load(dataset.pack_text(), "pack").lang == "tr"
    assert planned(next(dataset.rows())) == ["18", "07", "1986"]


def test_the_commands_import_and_export_without_claiming_a_licence(tmp_path):
    source = saved(tmp_path, {"lamps.csv": delimited(lamps(20))}) / "lamps.csv"
    dataset, runner = f"{tmp_path}/dataset", CliRunner()
    options = ["--out", dataset, "--lang", "en", "--text-column", "description"]
    assert "20 rows" in runner.invoke(app, ["import", "table", str(source), *options]).stdout
    assert "train.box" in runner.invoke(app, ["export", "wikibio", dataset, "--out", f"{tmp_path}/out"]).stdout
    for file in ("dataset/README.md", "dataset/manifest.json", "out/README.md", "out/export.json"):
        text = (tmp_path / file).read_text().lower()
        assert "wikipedia" not in text
        assert "by-sa" not in text


@pytest.mark.parametrize("resplit", [False, True])
def test_a_source_whose_rows_are_all_rejected_is_refused(resplit, tmp_path):
    with pytest.raises(InputError, match="no row with both a text and a table"):
        import_table(tmp_path, "name,description\nLamp,\nDesk,\n", resplit=resplit)

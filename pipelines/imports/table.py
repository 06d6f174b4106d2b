"""A user's own table: one column is the text, and the others are its fields."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from boxscribe.errors import InputError
from boxscribe.languages.pack import ImportColumns
from boxscribe.messages import suggest
from boxscribe.option_types import Option
from boxscribe.options import ImportOptions
from boxscribe.pipelines.imports.base import Importer, SourceRow
from boxscribe.pipelines.imports.boxscribe_jsonl import exported_row, is_exported_row
from boxscribe.pipelines.imports.split_files import SPLIT_NAMES, files_in, split_named
from boxscribe.pipelines.imports.user_tables import hints_for, record_fields, record_items, table_of
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Record, Records, abridged
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.rows import TITLE_KEY, Field, Split
from boxscribe.schemas.tokenizer import chunks, tokenize
from boxscribe.storage.location import Location

_TABLE_FILE = re.compile(r"\.(?:csv|tsv|tab|json|jsonl|ndjson|parquet)(?:\.gz)?$", re.IGNORECASE)
_WORKBOOK = re.compile(r"\.xlsx(?:\.gz)?$", re.IGNORECASE)
_ROWS_TO_GUESS_FROM = 200
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TableOptions(ImportOptions):
    text_column: Annotated[str | None, Option("NAME", "The column of a table that is its text.")] = None
    id_column: Annotated[str | None, Option("NAME", "The column of a table's ids. [default: a hash of the row]")] = None


class UserTable(Importer):
    options_type, finds_references = TableOptions, True

    def __init__(self, options: TableOptions) -> None:
        self._columns = ImportColumns(text=field_key(options.text_column or ""), id=field_key(options.id_column or ""))
        super().__init__(options, self._columns)
        self.settings = {}  # The pack holds both options.
        splits = {self.source: None} if self.source.is_file() else _tables_in(self.source)
        self._parts = [(self._open(file), split) for file, split in splits.items()]
        self.files = list(splits)

    def __iter__(self) -> Iterator[SourceRow]:
        for records, split in self._parts:
            for row in records():
                yield from self._source_rows(row, split)

    def _open(self, file: Location) -> Records:
        records = open_records(file, hints_for(self.pack, many=True), self.encoding)
        if isinstance(records, TextFile) or next(records(), None) is None:
            raise InputError(
                f"{file} holds no table. Give CSV, TSV or Excel with a header and at least two columns, JSON, "
                "JSON Lines or Parquet."
            )
        if not self._columns.text:
            words = _words_by_column(records)
            raise InputError(
                f"{file}: say which column holds the text, as in --text-column '{words.most_common(1)[0][0]}', "
                f"which has the most words. Its columns: {', '.join(words)}."
                if words
                else f"{file} has no columns. Give each row a text and some fields."
            )
        for option, key in (("--text-column", self._columns.text), ("--id-column", self._columns.id)):
            if key and not any(key in _keys(row) for row in records()):
                raise InputError(
                    f"{file} has no column '{key}' for {option}. {suggest(key, _words_by_column(records))}"
                )
        numbered = re.compile(rf"{re.escape(self._columns.text)}[_.-]?\d+")
        if texts := sorted(filter(numbered.fullmatch, _words_by_column(records))):
            _log.warning(
                f"{file}: these columns become fields, which a model sees: {abridged(texts)}. If they are further "
                f"references, give each the heading '{self._columns.text}'."
            )
        return records

    def _source_rows(self, row: Record, split: Split | None) -> Iterator[SourceRow]:
        """Yield a row for each of the record's texts. A list of them, or a repeated column, gives references."""
        if self._columns.text == "sentence" and is_exported_row(row):
            yield exported_row(row, split)
            return
        given = record_fields(row.value, row.place)
        row_id, split_name = (_single(given, key, row.place) for key in (self._columns.id, self._columns.split))
        fields = table_of(given, self.pack).fields
        texts = (text for key, items in record_items(row.value) if key == self._columns.text for text in items)
        for text in dict.fromkeys(texts) or [""]:
            yield SourceRow(
                row.place,
                title=fields[0].value if fields and fields[0].key == TITLE_KEY else self.title(fields),
                fields=fields,
                text=text,
                tokens=tokenize(text),
                split=_split(split_name.value, row.place) if split_name else split,
                id=row_id.value if row_id else "" if self._columns.id else None,
            )


def _tables_in(folder: Location) -> dict[Location, Split | None]:
    """Find a folder's tables. A workbook beside other formats is often their source, so it must add a split."""
    files = files_in(folder)
    splits = {path: split_named(path) for path in files if _TABLE_FILE.search(path)}
    covered = {None, *splits.values()} if splits else set()
    splits |= {path: split_named(path) for path in files if _WORKBOOK.search(path) and split_named(path) not in covered}
    if not splits:
        raise InputError(f"{folder} has no file that ends in .csv, .tsv, .xlsx, .json, .jsonl or .parquet. Name one.")
    return {files[path]: split for path, split in splits.items()}


def _keys(row: Record) -> set[str]:
    """The keys of a row, with those of empty cells and of nested values."""
    return {field.key for field in record_fields(row.value, row.place)} | {field_key(name) for name, _ in row.value}


def _words_by_column(records: Records) -> Counter[str]:
    words: Counter[str] = Counter()
    for row in islice(records(), _ROWS_TO_GUESS_FROM):
        if is_exported_row(row):
            return Counter(["sentence"])
        for field in record_fields(row.value, row.place):
            words[field.key] += len(chunks(field.value))
    return words


def _single(fields: Sequence[Field], key: str, place: str) -> Field | None:
    found = [field for field in fields if field.key == key]
    if sum(len(field.item_starts) for field in found) > 1:
        raise InputError(f"{place} has several values for '{key}'. Keep one, or give each a row of its own.")
    return found[0] if found else None


def _split(name: str, place: str) -> Split:
    if name.lower() not in SPLIT_NAMES:
        raise InputError(
            f"{place}: the column 'split' says '{name}'. Write train, valid or test, or rename the column if it "
            "is an ordinary field."
        )
    return SPLIT_NAMES[name.lower()]

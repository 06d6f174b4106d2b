"""A user's own table: one column is the text, and the others are its fields."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.option_types import Option
from boxscribe.options import ImportOptions
from boxscribe.pipelines.imports.base import Entry, name_in
from boxscribe.pipelines.imports.boxscribe_jsonl import exported_entry, is_export_marker, is_exported_row
from boxscribe.pipelines.imports.split_files import SPLIT_NAMES, files_in, split_named
from boxscribe.pipelines.imports.user_tables import record_fields, table_of
from boxscribe.pipelines.languages.pack import ImportColumns, Pack
from boxscribe.pipelines.tabular.reader import Records, open_records
from boxscribe.pipelines.tabular.records import Placed
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.rows import TITLE_KEY, Field, Split
from boxscribe.schemas.tokenizer import chunks
from boxscribe.storage.location import Location

_TABLE_FILE = re.compile(r"\.(?:csv|tsv|tab|json|jsonl|ndjson|parquet)(?:\.gz)?$", re.IGNORECASE)
_ROWS_TO_GUESS_FROM = 200


@dataclass(frozen=True, kw_only=True)
class TableOptions(ImportOptions):
    text_column: Annotated[str | None, Option("NAME", "The column of a table that is its text.")] = None
    id_column: Annotated[str | None, Option("NAME", "The column of a table's ids. [default: a hash of the row]")] = None


class OwnTable:
    def __init__(self, source: Location, pack: Pack) -> None:
        self._pack, self._columns = pack, pack.columns or ImportColumns(text="")
        splits = {source: None} if source.is_file() else _tables_in(source)
        self._sheets = [(self._open(file), split) for file, split in splits.items()]
        self.files = list(splits)

    def __iter__(self) -> Iterator[Entry]:
        for records, split in self._sheets:
            yield from (self._entry(row, split) for row in records())

    def _open(self, file: Location) -> Records:
        records = open_records(file, self._columns.text)
        if records is None or next(records(), None) is None:
            raise InputError(
                f"{file} holds no table. Give CSV or TSV with a header and at least two columns, JSON, JSON Lines "
                "or Parquet."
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
        return records

    def _entry(self, row: Placed, split: Split | None) -> Entry:
        if self._columns.text == "sentence" and is_exported_row(row):
            return exported_entry(row, split)
        given = record_fields(row.record, row.place)
        text, row_id, split_name = (_single(given, key, row.place) for key in self._columns.keys)
        fields = table_of(given, self._pack).fields
        return Entry(
            row.place,
            title=fields[0].value if fields and fields[0].key == TITLE_KEY else name_in(fields, self._pack),
            fields=fields,
            text=text.value if text else "",
            tokens=text.tokens if text else [],
            split=_split(split_name.value, row.place) if split_name else split,
            id=row_id.value if row_id else "" if self._columns.id else None,
        )


def _tables_in(folder: Location) -> dict[Location, Split | None]:
    files = files_in(folder).items()
    splits = {
        file: split_named(path) for path, file in files if _TABLE_FILE.search(path) and not is_export_marker(file)
    }
    if not splits:
        raise InputError(f"{folder} has no file that ends in .csv, .tsv, .json, .jsonl or .parquet. Name one file.")
    return splits


def _keys(row: Placed) -> set[str]:
    """Those of empty cells and of nested values too."""
    return {field_key(name) for name, _ in row.record} | {field.key for field in record_fields(row.record, row.place)}


def _words_by_column(records: Records) -> Counter[str]:
    words: Counter[str] = Counter()
    for row in islice(records(), _ROWS_TO_GUESS_FROM):
        if is_exported_row(row):
            return Counter(["sentence"])
        for field in record_fields(row.record, row.place):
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

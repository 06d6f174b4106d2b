"""A file's records, in whichever format its content shows it to be."""

from collections.abc import Callable, Iterator
from functools import partial

from boxscribe.pipelines.tabular.csv_reader import find_layout, read_rows
from boxscribe.pipelines.tabular.json_reader import is_json, read_objects
from boxscribe.pipelines.tabular.parquet_reader import is_parquet, read_parquet
from boxscribe.pipelines.tabular.records import Placed
from boxscribe.pipelines.tabular.text import Readable, TextFile

Records = Callable[[], Iterator[Placed]]
"""Each call reads the file from its start."""


def open_records(file: Readable, known_column: str = "") -> Records | None:
    """None for text that has no columns. `known_column` is a key that helps to find the header, if it is there."""
    if is_parquet(file):
        return partial(read_parquet, file)
    return text_records(TextFile.of(file), known_column, many=True)


def text_records(text: TextFile, known_column: str = "", many: bool = False) -> Records | None:
    if is_json(text):
        return partial(read_objects, text, known_column, many)
    layout = find_layout(text, known_column)
    return None if layout is None else partial(read_rows, text, layout)

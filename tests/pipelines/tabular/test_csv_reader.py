import csv
import io
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints
from boxscribe.pipelines.tabular.text import StandardInput, TextFile
from tests.pipelines.tabular.reading import dicts

SEEDED = settings(max_examples=100, derandomize=True, deadline=None, database=None)
HEADER = ["name", "size", "text"]


@SEEDED
@given(
    st.lists(st.lists(st.text("aé1 ,;|\"'\n").map(lambda cell: f"x{cell}x"), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "Our range\n\n", "Saved on May 4, 2024\n"]),
)
def test_what_a_csv_writer_wrote_comes_back(rows, delimiter, quoting, title):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([HEADER, *rows])
    assert dicts(title + text.getvalue(), keys=["text"]) == [dict(zip(HEADER, row, strict=True)) for row in rows]


@SEEDED
@given(
    st.lists(st.sampled_from([*',;|\t\n\r" {}[]:-01\0', "id", "text", '"text"', "sep="])).map("".join),
    st.sampled_from([Hints(), Hints(["text"], many=True), Hints(["id", "text"], ids={"1"})]),
)
def test_any_text_gives_placed_records_or_an_input_error(text, hints):
    with suppress(InputError):
        opened = open_records(StandardInput(text.encode()), hints)
        assert isinstance(opened, TextFile) or all(row.place.startswith("standard input, ") for row in opened())

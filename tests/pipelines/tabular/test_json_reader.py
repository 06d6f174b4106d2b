import json
import math
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular import json_reader
from boxscribe.pipelines.tabular.reader import open_records
from boxscribe.pipelines.tabular.records import Hints
from boxscribe.storage.location import Location
from tests.pipelines.tabular.reading import dicts, records

LAYOUTS = {
    "list": json.dumps,
    "lines": lambda rows: "".join(f"{json.dumps(row)}\n" for row in rows),
    "indented objects": lambda rows: "".join(json.dumps(row, indent=1) for row in rows),
}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e15, 1e15) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture(params=[1 << 22, 32], ids=["short", "long"])
def any_length(request, monkeypatch):
    monkeypatch.setattr(json_reader, "_LONGEST_IN_MEMORY", request.param)


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(VALUES, min_size=2, max_size=4), st.sampled_from(list(LAYOUTS)), st.sampled_from([8, 64, 1 << 22]))
def test_any_values_come_back_whether_or_not_they_are_streamed(values, layout, longest):
    rows = [{"name": "Una", "value": value} for value in values]
    with patch.object(json_reader, "_LONGEST_IN_MEMORY", longest):
        assert dicts(LAYOUTS[layout](rows)) == rows


def test_numbers_and_repeated_keys_stay_as_written(any_length):
    written = ["1.80", "0.00000001", "123456789012345678901234567890"]
    assert records("[{" + ", ".join(f'"n": {n}' for n in written) + "}]") == [tuple(("n", n) for n in written)]


@pytest.mark.parametrize(
    "text", ['[{"a": NaN, "b": "x\ty"}, {"a": 1},\n]', '{"a": NaN, "b": "x\ty"}\n{"a": 1}\n\ufeff']
)
def test_what_python_and_people_write_beyond_the_standard_is_read(text, any_length):
    first, second = dicts(text)
    assert (math.isnan(first["a"]), first["b"], second) == (True, "x\ty", {"a": 1})


@pytest.mark.parametrize(
    "text", ['[{"a": 1},\n{"a": 2},\n{"a": three, "b": 4}]', '{"a": 1}\n{"a": 2}\n{"a": three, "b": 4}']
)
def test_an_error_names_its_line_and_column(text, any_length):
    with pytest.raises(InputError, match="line 3, column 7: this isn't valid JSON"):
        dicts(text)


def test_endless_nesting_is_refused(any_length):
    with pytest.raises(InputError, match="nests too deeply"):
        records('{"a": ' * 5000 + "1" + "}" * 5000)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_long_file_is_never_in_memory(layout, tmp_path, monkeypatch):
    monkeypatch.setattr(json_reader, "_LONGEST_IN_MEMORY", 1 << 16)
    (tmp_path / "long").write_text(LAYOUTS[layout]([{"name": "Una", "text": "a" * 8000}] * 1000))
    opened = open_records(Location.of(tmp_path / "long"), Hints())
    tracemalloc.start()
    count, (_, peak) = sum(1 for _ in opened()), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 1000
    assert peak < 2_000_000

"""A file has one result, whatever the command knows of its columns."""

import json

import pytest

from boxscribe.errors import InputError
from tests.pipelines.tabular.reading import dicts

LAMPS = [{"name": "Fern Lamp", "text": "It glows."}, {"name": "Moss Lamp", "text": "It hums."}]
COMMANDS = {
    "import": {"keys": ["text"], "many": True},
    "describe": {},
    "describe after an import": {"keys": ["text"]},
    "score": {"keys": ["id", "text"], "ids": {"a"}},
}
ROWS = "Fern Lamp,It glows.\nMoss Lamp,It hums.\n"
FILES = {
    "wrapped": json.dumps({"lamps": LAMPS, "total": 2}),
    "wrapped, with a note": json.dumps({"status": "ok", "lamps": LAMPS}),
    "nested": json.dumps({"data": {"items": LAMPS}}),
    "pandas, as a table": json.dumps({"schema": {"fields": [{"name": "text"}]}, "data": LAMPS}),
    "a title with a comma": f"Saved by Una, 4 May\nname,text\n{ROWS}",
    "two such titles": f"Lamps, all kinds\nSaved by Una, Sales\n\nname,text\n{ROWS}",
    "spaces in the header only": f"name, text\n{ROWS}",
    "Markdown": "| name | text |\n|:---|---|\n| Fern Lamp | It glows. |\n| Moss Lamp | It hums. |\n",
}
BY_COLUMNS = {
    "columns": {"name": {"0": "Fern", "1": "Moss"}, "text": {"0": "It glows.", "1": "It hums."}},
    "index": dict(enumerate(LAMPS)),
    "split": {"columns": ["name", "text"], "index": [0], "data": [["Fern", "It glows."]]},
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("file", FILES)
def test_every_command_finds_the_same_rows(file, command):
    assert dicts(FILES[file], **COMMANDS[command]) == LAMPS


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("orient", BY_COLUMNS)
def test_other_layouts_of_pandas_are_named(orient, command):
    with pytest.raises(InputError, match='orient="records"'):
        dicts(json.dumps(BY_COLUMNS[orient]), **COMMANDS[command])


def test_lists_of_columns_are_not_one_table():
    with pytest.raises(InputError, match="by column"):
        dicts('{"name": ["Fern", "Moss"], "size": ["S", "L"]}')


@pytest.mark.parametrize(
    "table",
    [
        {"name": "Una", "clubs": [{"team": "Ayr"}, {"team": "Fife"}]},
        {"job": "poet", "clubs": [{"team": "Ayr"}]},
        {"person": {"name": "Una"}, "clubs": [{"team": "Ayr"}]},
        {"birth": {"place": "Ayr"}, "death": {"place": "Fife"}},
        {"jobs": ["poet", "judge"], "homes": ["Ayr", "Fife"]},
    ],
)
def test_a_lone_table_may_have_lists_and_objects(table, caplog):
    assert dicts(json.dumps(table)) == [table]
    assert not caplog.text


def test_a_lone_object_that_may_be_a_wrapper_is_pointed_out(caplog):
    table = {"title": "Our range", "lamps": LAMPS}
    assert dicts(json.dumps(table)) == [table]
    assert "is read as one table" in caplog.text


def test_spaces_after_some_commas_make_no_title():
    assert [row["name"] for row in dicts("name, size\nFern, 2\nMoss,big\n")] == ["Fern", "Moss"]
    assert dicts("kind;size, 2024\nlamp;big,tall\n") == [{"kind": "lamp", "size, 2024": "big,tall"}]


def test_dashes_are_values_except_below_a_markdown_header():
    assert dicts("a|b\n1|2\n-|-\n") == [{"a": "1", "b": "2"}, {"a": "-", "b": "-"}]


def test_an_error_shows_a_cells_terminal_escapes_as_text():
    with pytest.raises(InputError) as raised:
        dicts("name,,text\nA,\x1b]0;TITLE\x07\x1b[2J,A is.\n")
    assert r"column 2 holds '\x1b]0;TITLE\x07\x1b[2J'" in str(raised.value)

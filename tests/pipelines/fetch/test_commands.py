import pytest
from typer.testing import CliRunner

import boxscribe
from boxscribe.cli import app
from tests.pipelines.dumps.writing import biography, dump_xml
from tests.pipelines.fetch.server import part


def test_fetch_prints_only_paths_on_standard_output(server, tmp_path, caplog):
    server.add_export("2026-11-01", [b"one", b"two"])
    arguments = ["fetch", "enwiki", "--out", str(tmp_path), "--date", "20261101", "--mirror", f"{server.url}/"]
    result = CliRunner().invoke(app, arguments)
    assert result.stdout.splitlines() == sorted(map(str, tmp_path.glob("*.bz2")))
    assert "verified (2 of 2)" in caplog.text


def test_run_fetches_a_wiki_unless_a_file_has_its_name(server, tmp_path):
    server.add_classic("20261020", [part(1)])
    config = tmp_path / "config.toml"
    config.write_text(f'out = "out"\n[datasets.en]\ndumps = "enwiki"\nmirror = "{server.url}"\n')

    def rows():
        return sum(boxscribe.run(config, accept_drift=True).datasets["en"].rows.values())

    assert rows() == 1
    server.add_export("2026-11-01", [part(2), part(3)])
    assert rows() == 2
    assert sorted(folder.name for folder in (tmp_path / "out/dumps/enwiki").iterdir()) == ["2026-10-20", "2026-11-01"]

    server.requests.clear()
    config.write_text(config.read_text() + "date = 2026-10-20\n")
    assert rows() == 1
    (tmp_path / "enwiki").write_bytes(dump_xml(map(biography, (4, 5, 6))))
    assert rows() == 3
    assert not server.requests


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('dumps = "enwiki.xml"\ndate = 2026-11-01', "go with a wiki's name"),
        ('dumps = "enwiki"\ndate = "soon"', r"datasets\.en\.date.*not a date"),
        ('dumps = "dumps"', "no such file or folder"),
    ],
)
def test_run_refuses_bad_keys_without_asking_the_server(server, tmp_path, keys, message):
    (tmp_path / "config.toml").write_text(f'out = "out"\n[datasets.en]\n{keys}\n')
    with pytest.raises(boxscribe.InputError, match=message):
        boxscribe.run(tmp_path / "config.toml")
    assert not server.requests

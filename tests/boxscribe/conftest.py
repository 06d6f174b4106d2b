import sys
from dataclasses import dataclass

import pytest

import boxscribe
from boxscribe.cli import main
from boxscribe.demo.dump import write_dump
from boxscribe.storage.location import Location


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["boxscribe", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def dump(tmp_path_factory):
    file = tmp_path_factory.mktemp("dump") / "enwiki.xml.bz2"
    write_dump(Location.of(file), "en", people=60)
    return file


@pytest.fixture(scope="session")
def dataset(dump, tmp_path_factory):
    built = boxscribe.build(dump, tmp_path_factory.mktemp("dataset"))
    assert boxscribe.check(built).passed
    return built

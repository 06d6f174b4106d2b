import pytest

from boxscribe.pipelines.build.steps import deduplicate, write_dataset
from boxscribe.pipelines.dumps import reader
from boxscribe.storage.location import Location
from tests.pipelines.dumps.writing import CONTAINERS, dump_xml


@pytest.fixture
def out(tmp_path):
    return Location.of(tmp_path / "data set [1]")


@pytest.fixture
def write_dump(tmp_path):
    def write_dump(pages, name="dump", container="xml", lang="en"):
        (tmp_path / name).write_bytes(CONTAINERS[container](dump_xml(pages, lang)))
        return tmp_path / name

    return write_dump


@pytest.fixture
def small_pieces(monkeypatch):
    """Make a few dozen pages give many units, buckets and parts."""
    monkeypatch.setattr(reader, "MIN_UNIT_BYTES", 4000)
    monkeypatch.setattr(deduplicate, "BUCKET_PAGES", 20)
    monkeypatch.setattr(write_dataset, "PART_ROWS", 15)

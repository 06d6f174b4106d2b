import pytest

from boxscribe.errors import InputError
from boxscribe.pipelines.dumps import sample
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.dumps.sample import Sample
from tests.pipelines.dumps.writing import CONTAINERS, dump_xml, noise, page

XML = dump_xml(page(number, noise(number, 1000)) for number in range(1, 801))


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(sample, "_MIN_WINDOW_BYTES", 100_000)


def dumps(tmp_path, content):
    (tmp_path / "dump").write_bytes(content)
    return find_dumps([tmp_path / "dump"])


@pytest.mark.parametrize("container", ["xml", "bz2", "gz"])
def test_a_small_dump_is_read_whole(tmp_path, container):
    whole = Sample(dumps(tmp_path, CONTAINERS[container](XML)))
    assert [one.page_id for one in whole] == list(range(1, 801))
    assert whole.is_whole


@pytest.mark.parametrize(("container", "quarters"), [("xml", 4), ("multistream", 4), ("gz", 1)])
def test_a_large_one_is_sampled_all_over_where_it_can_be(tmp_path, container, quarters):
    part = Sample(dumps(tmp_path, CONTAINERS[container](XML)), articles=40)
    ids = [one.page_id for one in part]
    assert len(ids) == len(set(ids)) == 40
    assert len({(number - 1) // 200 for number in ids}) == quarters
    assert not part.is_whole
    assert ids == [one.page_id for one in part]


def test_damage_is_refused_unless_it_is_allowed(tmp_path):
    cut_short = dumps(tmp_path, XML[:-500])
    with pytest.raises(InputError, match=r"cut short.*--allow-damaged"):
        list(Sample(cut_short))
    assert len(list(Sample(cut_short, allow_damaged=True))) == 799

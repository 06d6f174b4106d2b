import bz2
from pathlib import Path

import pytest

from boxscribe.errors import InputError
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.dumps.page_parser import Corruption
from boxscribe.pipelines.dumps.reader import Reader, split_at
from tests.pipelines.dumps.writing import dump_xml, page

ORIGINALS = Path(__file__).parents[4] / "shared/data/originals"
DUMP = bz2.compress(dump_xml([page(1)]))
INDEX = bz2.compress(b"600:1:Page 1\n")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "dumps [new]"
    folder.mkdir()
    for name, content in {
        "part10.xml.bz2": DUMP,
        "part2.xml.bz2": DUMP,
        "part2-index.txt.bz2": INDEX,
        "SHA256SUMS": b"abc  part2.xml.bz2\n",
        "_SUCCESS": b"",
    }.items():
        (folder / name).write_bytes(content)
    return folder


def names(*sources):
    return [dump.location.name for dump in find_dumps(sources)]


def test_a_folder_or_glob_gives_its_dumps_in_the_order_of_their_numbers(folder):
    assert names(folder) == names(folder.parent / "*/part*") == ["part2.xml.bz2", "part10.xml.bz2"]


def test_files_keep_the_order_given_and_count_once(folder):
    assert names(folder / "part10.xml.bz2", folder) == ["part10.xml.bz2", "part2.xml.bz2"]


def test_an_index_that_the_shell_put_among_dumps_is_skipped(folder):
    assert names(*sorted(folder.glob("part2*"))) == ["part2.xml.bz2"]


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", DUMP[:50]])
def test_a_part_that_failed_to_download_is_not_skipped(folder, content):
    (folder / "part3.xml-p1p9.bz2").write_bytes(content)
    with pytest.raises(InputError, match=r"part3\.xml"):
        find_dumps([folder])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Dear diary", "is not a dump: it doesn't begin with <mediawiki>"),
        (INDEX, "is the index of a multistream dump"),
        (DUMP[:50], "near byte 4: the file is cut short"),
        (b"7z\xbc\xaf\x27\x1c", "Unpack it first"),
        (dump_xml([]).decode().encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_another_kind_of_file_is_named_for_what_it_is(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        find_dumps([tmp_path / "file"])


@pytest.mark.parametrize(("name", "message"), [("gone", "no such file"), ("*.bz2", "no file matches"), ("", "no dump")])
def test_a_path_that_leads_to_nothing(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        find_dumps([tmp_path / name])


@pytest.mark.skipif(not ORIGINALS.is_dir(), reason=f"needs real dumps in {ORIGINALS}")
def test_real_dumps_give_their_pages_and_damage():
    found = {}
    for dump in find_dumps([ORIGINALS]):
        reader = Reader()
        items = [item for unit in split_at(dump, [dump.size // 2]) for item in reader.read(unit)]
        damaged = sum(isinstance(item, Corruption) for item in items)
        found[dump.location.name[:15]] = (dump.site.wiki, dump.site.lang, len(items) - damaged, damaged > 0)
    assert found == {
        "Wikipedia-20190": ("enwiki", "en", 113, False),
        "dewiki-history-": ("dewiki", "de", 86, True),
        "enwiki-20090902": ("enwiki", "en", 4, False),
        "enwiki-20140102": ("enwiki", "en", 2, False),
        "enwiki-latest-p": ("enwiki", "en", 206, False),
        "itwiki-sample.x": ("itwiki", "it", 747, False),
        "jawiki-cut-shor": ("jawiki", "ja", 262, True),
        "ltgwiki-pages-a": ("ltgwiki", "ltg", 2004, False),
        "pages-articles-": ("elwikivoyage", "el", 17, False),
    }

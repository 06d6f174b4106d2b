import bz2
import gzip
import lzma
import random
import tracemalloc
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe.errors import InputError
from boxscribe.pipelines.dumps import reader
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.dumps.page import MAX_PAGE_BYTES, Page, Site
from boxscribe.pipelines.dumps.page_parser import Corruption
from boxscribe.pipelines.dumps.reader import Reader, split_at, split_into_units
from tests.pipelines.dumps.writing import CONTAINERS, FOOTER, NAMESPACES, dump_xml, header, noise, page, page_xml

SIZES = [0, 40, 900, 3000, 250_000, *random.Random(0).choices(range(8000), k=60)]
PAGES = [page(number, f"<page>ü & {noise(number, size)}</page>") for number, size in enumerate(SIZES, 1)]
XML = dump_xml(PAGES)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    def store(content):
        file = tmp_path_factory.mktemp("dumps") / "misleading.txt"
        file.write_bytes(content)
        (dump,) = find_dumps([file])
        return dump

    return store


def read(dump, borders=()):
    one = Reader()
    return [item for unit in split_at(dump, borders) for item in one.read(unit)]


def pages_and_damage(dump):
    items = read(dump)
    return [item for item in items if isinstance(item, Page)], [item for item in items if isinstance(item, Corruption)]


def corrupt(content, at):
    return content[:at] + bytes(byte ^ 0xAA for byte in content[at : at + 4]) + content[at + 4 :]


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_content_decides_the_container(store, container):
    assert read(store(CONTAINERS[container](XML))) == PAGES


@pytest.mark.parametrize("schema", range(3, 12))
def test_every_schema_gives_the_same_site_and_pages(store, schema):
    pages = [
        page(1, title="Star Trek: Voyager"),
        page(2, title="Template:Born", namespace=10),
        page(3, "#REDIRECT [[Elsewhere]]", redirect=True),
    ]
    dump = store(dump_xml(pages, "fr", schema))
    assert dump.site == Site("frwiki", "fr", NAMESPACES)
    assert read(dump) == pages


def test_what_an_xml_tool_adds_is_harmless(store):
    rewritten = dump_xml(PAGES[:3]).replace(b"<page>", b'<!-- next --><page xmlns="urn:x">').replace(b"\n", b"\r\n")
    assert read(store(b'\xef\xbb\xbf<?xml version="1.0"?>\n' + rewritten)) == PAGES[:3]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("state", ["intact", "corrupt", "cut short"])
def test_any_split_in_any_order_gives_the_same_pages_and_damage(store, container, state):
    content = CONTAINERS[container](XML)
    late = len(content) * 3 // 4
    dump = store({"intact": content, "corrupt": corrupt(content, late), "cut short": content[:late]}[state])
    whole = read(dump)
    assert (whole == PAGES) == (state == "intact")

    @settings(max_examples=8, derandomize=True, deadline=None, database=None)
    @given(st.sets(st.floats(0.001, 0.999), min_size=1, max_size=6), st.randoms(use_true_random=True))
    def check(shares, order):
        units = split_at(dump, sorted({int(share * dump.size) for share in shares}))
        one = Reader()
        results = {unit.start: list(one.read(unit)) for unit in order.sample(units, len(units))}
        assert [item for unit in units for item in results[unit.start]] == whole

    check()


def test_a_border_at_every_byte(store):
    dump = store(dump_xml(PAGES[:2]))
    assert read(dump, range(1, dump.size)) == PAGES[:2]


def test_a_tag_may_be_split_over_any_number_of_blocks(store):
    xml = dump_xml(PAGES[:2])
    dump = store(b"".join(bz2.compress(xml[start : start + 2]) for start in range(0, len(xml), 2)))
    assert read(dump, range(1, dump.size, 211)) == PAGES[:2]


def test_a_sequential_file_is_read_again_when_it_cannot_rewind(store, monkeypatch):
    monkeypatch.setattr(reader, "_REWIND_BYTES", 1)
    dump = store(gzip.compress(XML))
    assert read(dump, range(1, dump.size, 40_000)) == PAGES


def test_a_unit_can_be_tried_again_after_its_file_was_out_of_reach(store):
    dump = store(gzip.compress(XML))
    file, one, unit = Path(dump.location.path), Reader(), split_at(dump, [dump.size // 2])[1]
    away = file.rename(file.with_name("away"))
    with pytest.raises(FileNotFoundError):
        list(one.read(unit))
    away.rename(file)
    assert list(one.read(unit))[-1] == PAGES[-1]


@pytest.mark.parametrize("container", ["xml", "bz2", "gz", "xz"])
def test_one_file_spreads_over_units(store, container, monkeypatch):
    monkeypatch.setattr(reader, "MIN_UNIT_BYTES", 50_000)
    units = split_into_units([store(CONTAINERS[container](XML))])
    shares = [list(Reader().read(unit)) for unit in units]
    assert sum(map(bool, shares)) >= 3
    assert [item for share in shares for item in share] == PAGES


def test_the_newest_revision_counts_wherever_it_stands(store):
    old, newest, middle = (page(1, f"Day {day}", day=day) for day in (1, 9, 5))
    assert read(store(header() + page_xml(old, newest, middle) + FOOTER)) == [newest]


def test_a_damaged_revision_loses_the_page_only_if_it_is_the_newest(store):
    kept, lost = page_xml(page(1, "BAD"), page(1, day=1)), page_xml(page(2), page(2, "BAD", day=1))
    pages, damage = pages_and_damage(store(header() + (kept + lost).replace(b"BAD", b"\xff") + FOOTER))
    assert pages == [page(1, day=1)]
    assert [found.place.partition(", ")[2] for found in damage] == ["in page 'Page 1'", "in page 'Page 2'"]


def test_dumps_of_one_wiki_may_be_joined_but_not_of_two(store):
    assert read(store(dump_xml([page(1)]) + dump_xml([page(2)]))) == [page(1), page(2)]
    pages, [found] = pages_and_damage(store(dump_xml([page(1)]) + dump_xml([page(2)], "fr")))
    assert pages == [page(1)]
    assert found.fatal
    assert "frwiki" in found.problem


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_file_cut_short_keeps_the_pages_before_the_cut(store, container):
    content = CONTAINERS[container](XML)
    pages, [found] = pages_and_damage(store(content[: len(content) * 9 // 10]))
    assert len(pages) > 30
    assert pages == PAGES[: len(pages)]
    assert found.problem == "the file is cut short"


def test_a_missing_closing_tag_is_damage(store):
    pages, [found] = pages_and_damage(store(XML.removesuffix(FOOTER)))
    assert pages == PAGES
    assert found.place.endswith(f"after page '{PAGES[-1].title}'")


def test_reading_goes_on_after_a_corrupt_block(store):
    streams = [bz2.compress(xml) for xml in (header(), *map(page_xml, PAGES), FOOTER)]
    for at in (5, 50):  # In the block's mark, and in its data.
        pages, [found] = pages_and_damage(store(b"".join([*streams[:10], corrupt(streams[10], at), *streams[11:]])))
        assert pages == PAGES[:9] + PAGES[10:]
        assert found.problem == "a bzip2 block is corrupt"


@pytest.mark.parametrize(
    "part", [b"<page>", b"</page>", b"<revision>", b"</revision>", b"</text>", b"<id>2</id>", b"<title>Page 2</title>"]
)
def test_a_page_that_lacks_a_part_is_the_only_one_lost(store, part):
    xml = header() + page_xml(page(1)) + page_xml(page(2)).replace(part, b"") + page_xml(page(3)) + FOOTER
    pages, damage = pages_and_damage(store(xml))
    assert pages == [page(1), page(3)]
    assert len(damage) == 1


def test_no_entity_is_expanded(store, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    xml = dump_xml([page(1, "ENTITY")]).replace(b"ENTITY", b"&e;")
    with pytest.raises(InputError, match="DOCTYPE"):
        store(f'<!DOCTYPE mediawiki [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'.encode() + xml)
    pages, [found] = pages_and_damage(store(xml))
    assert not pages
    assert "Entity 'e' not defined" in found.problem


def test_an_oversized_page_comes_without_its_text(store):
    giant = page(1, "a" * MAX_PAGE_BYTES)
    assert read(store(dump_xml([giant, page(2)]))) == [replace(giant, text="", oversized=True), page(2)]


def test_an_endless_title_is_damage(store):
    pages, [found] = pages_and_damage(store(dump_xml([page(1, title="a" * 10_000), page(2)])))
    assert pages == [page(2)]
    assert "title" in found.problem


def read_within(dump, megabytes):
    tracemalloc.start()
    try:
        items = read(dump)
        assert tracemalloc.get_traced_memory()[1] < megabytes << 20
    finally:
        tracemalloc.stop()
    return items


@pytest.mark.parametrize("compress", [bz2.compress, gzip.compress, lzma.compress])
def test_a_bomb_of_ten_gigabytes_is_refused_in_little_memory(store, compress):
    opening = header() + page_xml(page(1)) + b"<page><title>Bomb</title><id>2</id><revision><text>"
    first, found = read_within(store(compress(opening) + compress(b"a" * 10_000_000) * 1000), megabytes=64)
    assert first == page(1)
    assert found.fatal
    assert "compression bomb" in found.problem


def test_a_long_history_takes_the_memory_of_one_revision(store):
    opening, revision, closing = page_xml(page(1, "a" * 500_000)).partition(b"    <revision>")
    revision, closing = revision + closing.removesuffix(b"  </page>\n"), b"</page>" + FOOTER
    dump = store(gzip.compress(header() + opening) + gzip.compress(revision) * 200 + gzip.compress(closing))
    assert read_within(dump, megabytes=16) == [page(1, "a" * 500_000)]


def test_an_xz_file_may_not_ask_for_any_amount_of_memory(store):
    content = bytearray(lzma.compress(XML, preset=0))
    content[16] = 37  # The first block's dictionary size: 1.5 GiB.
    content[20:24] = zlib.crc32(content[12:20]).to_bytes(4, "little")
    with pytest.raises(InputError, match="Memory usage limit"):
        store(bytes(content))

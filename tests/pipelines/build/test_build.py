import errno
import functools
import http.server
import io
import json
import os
import re
import threading
import uuid
from collections.abc import Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rich.console import Console

from boxscribe import Dataset, build
from boxscribe.errors import InfrastructureError, InputError
from boxscribe.languages.pack import Pack
from boxscribe.option_types import Option
from boxscribe.options import BuildOptions
from boxscribe.pipelines import progress
from boxscribe.pipelines.build import inputs
from boxscribe.pipelines.build.steps import write_dataset
from boxscribe.pipelines.build.steps.extract_rows import ExtractUnit
from boxscribe.pipelines.dumps import xml_splitter
from boxscribe.pipelines.dumps.page import MAX_PAGE_BYTES
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.rows import ROW_SCHEMA, split_of
from boxscribe.storage.location import Location
from tests.pipelines.dumps.writing import biography, dump_xml, page
from tests.schemas.datasets import flip_bit
from tests.servers import wait_until

PEOPLE = [biography(number) for number in range(1, 61)]
MIXED = [one for person in PEOPLE for one in (person, page(person.page_id + 1000))]


def page_ids(dataset):
    return sorted(row.page_id for row in dataset.rows())


def shard_bytes(dataset):
    return {shard.path: shard.sha256 for shard in (*dataset.manifest.shards, *dataset.manifest.reject_shards)}


@pytest.fixture
def extracted(monkeypatch):
    """The numbers of the units that are extracted."""
    numbers = []
    extract = ExtractUnit._extract

    def spy(self, number):
        numbers.append(number)
        return extract(self, number)

    monkeypatch.setattr(ExtractUnit, "_extract", spy)
    return numbers


def test_a_dataset_accounts_for_every_page_and_file(write_dump, out, small_pieces):
    dump = write_dump([*MIXED, page(5000, "a" * MAX_PAGE_BYTES, title="Giant")], container="multistream")
    dataset = build([dump], out)

    manifest = dataset.manifest
    assert page_ids(dataset) == list(range(1, 61))
    assert (manifest.counts.pages, manifest.counts.total_rows, sum(manifest.counts.skipped.values())) == (121, 60, 60)
    assert pq.read_table(f"{out}/rejects")["title"].to_pylist() == ["Giant"]
    assert manifest.inputs[0].sha256 == Location.of(dump).sha256()
    assert set(out.files()) == {".boxscribe.json", "README.md", "manifest.json", "pack.toml", *shard_bytes(dataset)}
    assert dataset.pack_text() == Pack.shipped("en").text
    for shard in manifest.shards:
        table = pq.ParquetFile(f"{out}/{shard.path}").read()
        assert table.schema == ROW_SCHEMA
        assert {split_of(row_id) for row_id in table["id"].to_pylist()} == {shard.split}
        assert (len(table), (out / shard.path).sha256()) == (shard.rows, shard.sha256)


def test_rows_keep_the_dumps_order_over_many_parts(write_dump, out, small_pieces):
    dataset = build([write_dump(reversed(PEOPLE))], out)
    ids = [row.page_id for row in dataset.rows("train")]
    assert ids == sorted(ids, reverse=True)
    assert 3 <= len(dataset.shards("train")) <= 4


def test_the_card_maps_the_splits_and_credits_the_source(write_dump, out):
    dataset = build([write_dump(PEOPLE, "enwiki.xml")], out)
    card = (out / "README.md").read_bytes().decode()
    assert card.startswith('---\nlanguage: ["en"]\nlicense: "cc-by-sa-4.0"\n')
    assert "  - split: validation\n    path: data/split=valid/*.parquet\n" in card
    assert "contributors to Wikipedia (`enwiki`)" in card
    assert f"| Row: `train` | {dataset.manifest.counts.rows['train']} |" in card
    assert "`enwiki.xml`" in card


@pytest.mark.parametrize("pages", [[], [page(1)]])
def test_no_rows_still_make_a_dataset(write_dump, out, pages):
    counts = build([write_dump(pages)], out).manifest.counts
    assert (counts.pages, counts.total_rows) == (len(pages), 0)


@pytest.mark.parametrize("order", [1, -1])
def test_a_page_given_twice_counts_at_its_newest_revision(write_dump, out, small_pieces, order):
    later = [biography(7, "sculptor", day=1), page(8, "#REDIRECT [[Elsewhere]]", day=1, redirect=True), PEOPLE[8]]
    dataset = build([write_dump(PEOPLE, "old"), write_dump(later, "new")][::order], out)
    assert page_ids(dataset) == [number for number in range(1, 61) if number != 8]
    assert [row.page_id for row in dataset.rows() if "sculptor" in row.sentence] == [7]
    assert (dataset.manifest.counts.pages, dataset.manifest.counts.skipped["superseded"]) == (63, 3)


def test_a_superseded_page_leaves_no_reject_and_no_template_count(write_dump, out):
    broken = biography(1, "{{no such template|x}}")
    manifest = build([write_dump([broken, biography(1, day=1), replace(broken, page_id=2)])], out).manifest
    assert manifest.counts.rejects == {"unrendered_template": 1}
    assert list(manifest.templates.unrendered_in_sentence.values()) == [1]
    assert pq.read_table(f"{out}/rejects")["page_id"].to_pylist() == [2]


def test_a_limit_takes_the_first_rows_and_reads_no_further(write_dump, out, small_pieces, extracted):
    dataset = build([write_dump([PEOPLE[0], *MIXED])], out, limit=10)
    assert page_ids(dataset) == list(range(1, 11))
    assert dataset.manifest.counts.pages == 20
    assert len(extracted) <= 3


def test_a_complete_build_is_not_done_again(write_dump, out, extracted):
    dump = write_dump(PEOPLE)
    first = build([dump], out)
    moved = dump.rename(dump.with_name("moved"))
    assert build([moved], out, workers=2) == first
    assert extracted == [0]


def test_an_unchanged_file_is_not_read_for_its_checksum(write_dump, out, monkeypatch):
    dump = write_dump(PEOPLE)
    first = build([dump], out)
    monkeypatch.setattr(inputs, "_describe", lambda *_: pytest.fail("took the checksum again"))
    assert build([dump], out) == first


def test_a_lost_shard_is_made_again(write_dump, out):
    dump = write_dump(PEOPLE)
    first = build([dump], out)
    (out / first.shards()[0].path).remove()
    assert page_ids(build([dump], out)) == list(range(1, 61))


def test_other_input_or_settings_need_overwrite(write_dump, out):
    dump = write_dump(PEOPLE)
    build([dump], out)
    with pytest.raises(InputError, match="--overwrite"):
        build([dump], out, entities="all")
    write_dump(PEOPLE[:1])
    with pytest.raises(InputError, match="--overwrite"):
        build([dump], out)
    dataset = build([dump], out, overwrite=True)
    assert page_ids(dataset) == [1]
    assert len((out / "data").files()) == 1


def test_damage_stops_the_build_until_it_is_allowed(write_dump, out, small_pieces, extracted):
    dump = write_dump(PEOPLE)
    dump.write_bytes(dump.read_bytes().replace(b"<id>12</id>", b"<id>\xff</id>"))
    refusal = rf"dump, near byte [\d,]+, in page '{PEOPLE[11].title}': .* --allow-damaged"
    with pytest.raises(InputError, match=refusal):
        build([dump], out)
    assert not (out / "manifest.json").exists()
    assert len(extracted) <= 3

    dataset = build([dump], out, allow_damaged=True)
    assert page_ids(dataset) == [number for number in range(1, 61) if number != 12]
    assert len(dataset.manifest.damage) == 1
    assert extracted == list(range(len(extracted)))
    with pytest.raises(InputError, match=refusal):
        build([dump], out)


@pytest.mark.parametrize("name", ["/rows/00000.parquet", "/pages/00000.parquet", "/results/00000.json"])
def test_a_resumed_build_does_a_unit_again_whose_work_file_is_damaged(write_dump, out, tmp_path, monkeypatch, name):
    def fail(*_):
        raise OSError("the disk is full")

    dump = write_dump(PEOPLE)
    with monkeypatch.context() as patch:
        patch.setattr(write_dataset, "publish", fail)
        with pytest.raises(InfrastructureError):
            build([dump], out)
    [file] = (out / path for path in out.files() if path.endswith(name) and "/read/" not in path)
    flip_bit(file)
    assert shard_bytes(build([dump], out)) == shard_bytes(build([dump], tmp_path / "expected"))


def test_a_failed_overwrite_keeps_the_old_dataset_and_resumes(write_dump, out, small_pieces):
    old, dump = build([write_dump(PEOPLE[:3], "old")], out), write_dump(PEOPLE)
    dump.write_bytes(dump.read_bytes().replace(b"<id>12</id>", b"<id>\xff</id>"))
    with pytest.raises(InputError, match="--allow-damaged"):
        build([dump], out, overwrite=True)
    assert page_ids(Dataset.open(out)) == page_ids(old) == [1, 2, 3]

    assert any(name.endswith("/results/00000.json") for name in (out / ".replacement").files())
    dataset = build([dump], out, overwrite=True, allow_damaged=True)
    assert (dataset.location, len(page_ids(dataset))) == (out, 59)
    assert set(out.files()) == {".boxscribe.json", "README.md", "manifest.json", "pack.toml", *shard_bytes(dataset)}


def test_damage_beyond_the_limit_does_not_matter(write_dump, out):
    dump = write_dump(PEOPLE)
    dump.write_bytes(dump.read_bytes()[:-100])
    assert build([dump], out, limit=59).manifest.damage == []


def test_a_bomb_is_refused_whatever_is_allowed(write_dump, out, monkeypatch):
    monkeypatch.setattr(xml_splitter, "MAX_STRETCH_BYTES", 1 << 20)
    with pytest.raises(InputError, match="compression bomb"):
        build([write_dump([PEOPLE[0], page(2, "a" * (4 << 20))], container="gz")], out, allow_damaged=True)


@pytest.mark.parametrize("files_that_fit", [12, -8, -1])
def test_a_full_disk_leaves_no_dataset_and_the_build_resumes(
    write_dump, out, tmp_path, small_pieces, monkeypatch, files_that_fit
):
    dump, written = write_dump(PEOPLE), []
    monkeypatch.setattr("boxscribe.schemas.output_guards.LEASE_SECONDS", 3600)  # A heartbeat would count as a file.
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", written.append)
        expected = build([dump], Location.of(tmp_path / "expected"))
        remaining = written[:files_that_fit]

        def write_until_full(_):
            if not remaining:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            remaining.pop()

        patch.setattr(os, "fsync", write_until_full)
        with pytest.raises(InfrastructureError, match="No space left on device"):
            build([dump], out)
    assert not (out / "manifest.json").exists()
    assert shard_bytes(build([dump], out)) == shard_bytes(expected)


def test_the_first_releases_work_files_are_ignored_and_removed(write_dump, out, monkeypatch):
    dump = write_dump(PEOPLE)

    def fail(*_):
        raise OSError("the disk is full")

    def interrupted_build():
        with monkeypatch.context() as patch:
            patch.setattr(ExtractUnit, "_extract", fail)
            with pytest.raises(InfrastructureError):
                build([dump], out)

    interrupted_build()
    old = out / ".work" / fingerprint([(0, None)])[:12]
    receipt = {"format_version": 1, "unit": 0, "pages": 1, "rows": 1, "damage": [], "seconds": 1, "template_seconds": 0}
    (old / "receipts/00000.json").write_text(json.dumps(receipt))
    for name in ("rows", "ledgers"):
        with (old / name / "00000.parquet").create() as file:
            pq.write_table(pa.table({"page_id": [1], "fate": ["row"]}), file)

    interrupted_build()
    assert not old.exists()
    assert page_ids(build([dump], out)) == list(range(1, 61))


def test_a_new_option_reaches_the_workers_and_is_a_setting_unless_it_has_its_default(write_dump, out, monkeypatch):
    @dataclass(frozen=True)
    class LaterOptions(BuildOptions):
        novel: Annotated[Sequence[str], Option("NAME", "A later release's option.", many=True)] = ()

    dump, seen, extract = write_dump(PEOPLE[:1]), [], ExtractUnit._extract
    first = build([dump], out)
    assert build.__wrapped__(LaterOptions([dump], out)) == first
    with pytest.raises(InputError, match="--overwrite"):
        build.__wrapped__(LaterOptions([dump], out, ["on"]))

    monkeypatch.setattr(ExtractUnit, "_extract", lambda fn, n: seen.append(fn._spec.options.novel) or extract(fn, n))
    later = build.__wrapped__(LaterOptions([dump], out, ["on"], overwrite=True))
    assert seen == [["on"]]
    assert later.manifest.settings == first.manifest.settings | {"novel": ["on"]}


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_a_bar_on_a_terminal_and_logged_elsewhere(
    write_dump, out, small_pieces, monkeypatch, caplog, is_terminal
):
    screen, publish = io.StringIO(), write_dataset.publish
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "Console", lambda **_: Console(file=screen, force_terminal=is_terminal, width=200))
    monkeypatch.setattr("boxscribe.progress.INTERVAL_SECONDS", 0.05)

    def has_shown(text):
        return re.search("Writing shards.*60 rows from 120 pages", text) is not None

    def publish_once_shown(*arguments):
        wait_until(lambda: has_shown(screen.getvalue() + caplog.text), "the progress", 60)
        publish(*arguments)

    monkeypatch.setattr(write_dataset, "publish", publish_once_shown)
    build([write_dump(MIXED)], out)
    assert (has_shown(screen.getvalue()), has_shown(caplog.text)) == (is_terminal, not is_terminal)


def test_from_and_to_memory(small_pieces):
    folder = Location.of(f"memory://{uuid.uuid4()}")
    (folder / "dumps/one").write_bytes(dump_xml(PEOPLE))
    dataset = build([f"{folder}/dumps/*"], folder / "data [set]", workers=2)
    assert page_ids(dataset) == list(range(1, 61))
    assert not any(name.startswith(".work") for name in dataset.location.files())


class WholeFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Ranges(WholeFiles):
    def do_GET(self):
        if "Range" not in self.headers:
            return super().do_GET()
        content = Path(self.translate_path(self.path)).read_bytes()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self.send_response(206)
        self.send_header("Content-Length", str(len(content[first : last + 1])))
        self.end_headers()
        return self.wfile.write(content[first : last + 1])


class Refusals(WholeFiles):
    def send_head(self):
        self.send_error(int(self.path[1:4]))


class RefusedDownloads(Refusals):
    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()


@contextmanager
def serving(handler, folder):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(("status", "error"), [(403, InputError), (404, InputError), (503, InfrastructureError)])
@pytest.mark.parametrize("handler", [Refusals, RefusedDownloads])
def test_a_servers_refusal_does_not_give_away_the_signature(out, tmp_path, monkeypatch, handler, status, error):
    monkeypatch.setenv("BOXSCRIBE_PATIENCE", "0")
    with serving(handler, tmp_path) as url, pytest.raises(error, match=f"{url}/{status}: ") as refusal:
        build([f"{url}/{status}?signature=secret"], out)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(("handler", "is_spread"), [(Ranges, True), (WholeFiles, False)])
def test_from_a_web_server(write_dump, out, tmp_path, small_pieces, extracted, handler, is_spread):
    write_dump([biography(number, filler=2000) for number in range(1, 41)], container="multistream")
    with serving(handler, tmp_path) as url:
        dataset = build([f"{url}/dump?signature=secret"], out)
    assert page_ids(dataset) == list(range(1, 41))
    assert (len(extracted) > 1) == is_spread
    assert dataset.manifest.inputs[0].url == f"{url}/dump"


@pytest.mark.parametrize(
    ("langs", "options", "message"),
    [
        (["en", "fr"], {}, "one dataset for each wiki"),
        (["en"], {"lang": "fr"}, "is in 'en', but --lang is 'fr'"),
        (["fr"], {"pack": "en.toml"}, "is a pack for 'en'"),
        (["en"], {"workers": 0}, "--workers 0"),
        (["en"], {"limit": -1}, "--limit -1"),
        (["en"], {"entities": "al"}, "Did you mean 'all'"),
        (["en"], {"beam_options": ["--job_nam=x"]}, "Did you mean --job_name"),
        (["en"], {"beam_options": ["--num_workers=many"]}, "invalid int value"),
        (["en"], {"beam_options": ["--direct_num_workers=2"]}, "Use --workers"),
        (["en"], {"beam_options": ["--help"]}, "Correct the options after"),
        (["en"], {"beam_options": ["--runner=Nobody"]}, "Check --runner"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(write_dump, out, tmp_path, langs, options, message):
    if "pack" in options:
        options = {"pack": Location.of(tmp_path / options["pack"])}
        options["pack"].write_text(Pack.shipped("en").text)
    with pytest.raises(InputError, match=message):
        build([write_dump(PEOPLE[:1], lang, lang=lang) for lang in langs], out, **options)
    assert not out.exists()


def test_a_dump_that_names_no_language_takes_the_one_given(tmp_path, out):
    dump = tmp_path / "bare"
    dump.write_bytes(b"<mediawiki>" + dump_xml(PEOPLE[:1]).partition(b"</siteinfo>")[2])
    with pytest.raises(InputError, match="--lang"):
        build([dump], out)
    assert [row.id for row in build([dump], out, lang="en").rows()] == ["enwiki:1"]


def test_a_biography_without_dates_is_labelled_as_one(tmp_path):
    text = "{{Infobox person|nationality=Chilean}}\n'''Una Marl''' is a poet at the Bank of Chile.\n"
    pages = [page(1, text + "[[Category:Living people]]", title="Una Marl"), page(2, text, title="Una Marl (novel)")]
    (tmp_path / "dump.xml").write_bytes(dump_xml(pages))
    rows = build(tmp_path / "dump.xml", tmp_path / "out", entities="all", workers=1).rows()
    assert {row.page_id: len(row.plan) for row in rows} == {1: 2, 2: 3}

import json
import sqlite3
import uuid
import zlib
from contextlib import closing

import pytest

from boxscribe import build
from boxscribe.errors import InfrastructureError
from boxscribe.pipelines.build import limit
from boxscribe.pipelines.build.steps.extract_rows import ExtractUnit
from boxscribe.pipelines.build.steps.read_pages import ReadUnit
from boxscribe.pipelines.dumps import reader
from boxscribe.pipelines.wikitext.templates.cache import CACHE, TemplateCache
from boxscribe.pipelines.wikitext.templates.store import TemplatePage
from boxscribe.schemas.base import fingerprint
from boxscribe.storage.location import Location
from tests.pipelines.dumps.writing import biography
from tests.pipelines.wikitext.wiki import template
from tests.real import SHARED, needs_real_data

PEOPLE = [biography(number, "{{trade|painter}}") for number in range(1, 25)]
TEMPLATES = [template(100, "Trade", "#REDIRECT [[Template:Craft]]"), template(101, "Craft", "master {{{1}}}")]
PAGES = [*PEOPLE, *TEMPLATES]


def trades(dataset):
    return [row.sentence.partition("Danish ")[2] for row in dataset.rows()]


def shard_bytes(dataset):
    return [shard.sha256 for shard in dataset.manifest.shards]


@pytest.fixture
def units_read(monkeypatch):
    """The numbers of the units that `ReadPages` reads."""
    numbers, original = [], ReadUnit._read
    monkeypatch.setattr(
        ReadUnit, "_read", lambda self, number, unit: numbers.append(number) or original(self, number, unit)
    )
    return numbers


def test_templates_serve_all_files_and_units_however_they_are_split(write_dump, out, tmp_path, monkeypatch, caplog):
    dumps = [write_dump(PEOPLE, "one"), write_dump(TEMPLATES, "two", "gz")]
    whole = build(dumps, out)
    assert trades(whole) == ["master painter."] * len(PEOPLE)
    assert "Template pages: 2." in caplog.messages

    monkeypatch.setattr(reader, "MIN_UNIT_BYTES", 4000)
    remote = Location.of(f"memory://{uuid.uuid4()}")
    assert shard_bytes(build(dumps, remote)) == shard_bytes(whole)


def test_the_cache_is_kept_for_these_dumps_only(write_dump, out, units_read, caplog):
    dump = write_dump(PAGES)
    first = shard_bytes(build([dump], out))
    assert shard_bytes(build([dump], out, entities="all", overwrite=True)) == first
    assert units_read == [0]
    assert "from the cache" in caplog.text

    write_dump([*PAGES, template(101, "Craft", "young {{{1}}}", day=1)])
    assert set(trades(build([dump], out, overwrite=True))) == {"young painter."}


def test_the_first_releases_cache_is_used(write_dump, out, tmp_path, units_read):
    dump, file = write_dump(PAGES), tmp_path / "templates.sqlite"
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE templates (name TEXT PRIMARY KEY, revised, revision, target, body)")
        database.execute("INSERT INTO templates VALUES ('Trade', 0, 0, NULL, ?)", [zlib.compress(b"old {{{1}}}")])
    build([dump], out)
    key = fingerprint({"inputs": [Location.of(dump).sha256()], "reader": 1})
    stored = {"format_version": 1, "fingerprint": key, "wiki": "enwiki", "pages": 1}
    (out / ".cache/templates.json").write_text(json.dumps(stored | {"sha256": Location.of(file).sha256()}))
    (out / ".cache/templates.sqlite").write_bytes(file.read_bytes())

    assert set(trades(build([dump], out, overwrite=True))) == {"old painter."}
    assert units_read == [0]


def test_a_damaged_cache_is_not_used(out):
    cache = TemplateCache(out / CACHE)
    cache.store(map(TemplatePage.of, TEMPLATES), "inputs", "enwiki")
    metadata = cache.valid_metadata()
    assert (metadata.pages, cache.open().body("craft")) == (2, "master {{{1}}}")
    for text in ("{", *(json.dumps(metadata.model_dump() | {"format_version": version}) for version in (0, 99))):
        (cache.folder / "templates.json").write_text(text)
        assert cache.valid_metadata() is None
    metadata.write(cache.folder / "templates.json")
    cache.file.write_bytes(cache.file.read_bytes().replace(b"Craft", b"Kraft"))
    assert cache.valid_metadata() is None
    cache.file.remove()
    assert cache.valid_metadata() is None


@pytest.mark.parametrize(("worker", "step"), [(ReadUnit, "_read"), (ExtractUnit, "_extract")])
def test_a_build_resumes_in_either_step(write_dump, out, small_pieces, units_read, monkeypatch, worker, step):
    dump, original, done = write_dump(PAGES), getattr(worker, step), []

    def fail_at_the_third(*arguments):
        if len(done) == 2:
            raise OSError("the disk is full")
        done.append(arguments)
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(worker, step, fail_at_the_third)
        with pytest.raises(InfrastructureError):
            build([dump], out)
    assert trades(build([dump], out)) == ["master painter."] * len(PEOPLE)
    assert 2 < len(units_read) == len(set(units_read))


def test_a_limit_takes_the_templates_of_the_inputs_head(write_dump, out, small_pieces, units_read, monkeypatch):
    monkeypatch.setattr(limit, "HEAD_BYTES", 2000)
    later = template(101, "Craft", "young {{{1}}}", day=1)
    dataset = build([write_dump([*TEMPLATES, *PEOPLE, later])], out, limit=3)
    assert trades(dataset) == ["master painter."] * 3
    assert units_read == [0]
    assert not (out / CACHE).exists()


@needs_real_data
def test_a_whole_wiki_is_rendered_by_its_own_templates(out, tmp_path):
    pack = Location.of(tmp_path / "ltg.toml")
    pack.write_text('lang = "ltg"\ntables.infoboxes = "infoskreine*"')
    dataset = build([SHARED / "data/originals/ltgwiki-pages-articles.xml.bz2"], out, pack=pack, entities="all")
    assert dataset.manifest.counts.total_rows >= 260
    assert set(dataset.manifest.templates.unrendered_in_sentence) == {"vol-vi"}  # The wiki lacks its page.
    assert not [row.title for row in dataset.rows() if "rakstīņs" in row.sentence]  # As its banners say.

from collections import Counter

import pytest

from boxscribe import check
from boxscribe.demo.dump import LANGUAGES, write_dump
from boxscribe.errors import InputError
from boxscribe.labels.labeller import Labeller
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.files import Dump
from boxscribe.pipelines.dumps.reader import Reader, Unit
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.schemas.rows import SPLITS, split_of
from boxscribe.storage.location import Location
from tests.pipelines.articles import outcome_of
from tests.schemas.datasets import write_dataset

PEOPLE = 120


@pytest.fixture(scope="module", params=LANGUAGES)
def dump(request, tmp_path_factory):
    file = Location.of(tmp_path_factory.mktemp("demo") / "dump.xml.bz2")
    write_dump(file, request.param, PEOPLE)
    dump = Dump.inspect(file)
    assert (dump.site.lang, dump.site.wiki) == (request.param, f"{request.param}wiki")
    return dump


@pytest.fixture(scope="module")
def pack(dump):
    return Pack.shipped(dump.site.lang)


@pytest.fixture(scope="module")
def outcomes(dump, pack):
    extractor = Extractor(pack, dump.site)
    return [outcome_of(extractor, page) for page in Reader().read(Unit(dump))]


@pytest.fixture(scope="module")
def rows(outcomes, pack):
    labeller = Labeller(pack)
    return [labeller.label(outcome.example) for outcome in outcomes if outcome.example]


def test_every_person_gives_a_row_and_no_other_page_does(outcomes, rows):
    assert len({row.title for row in rows}) == len(rows) == PEOPLE
    assert [outcome.reject.reason for outcome in outcomes if outcome.reject] == ["unrendered_template"]
    skipped = Counter(outcome.skipped for outcome in outcomes if outcome.skipped)
    assert skipped == {"redirect": 3, "not_a_person": 3, "other_namespace": 1}


def test_the_rows_are_free_of_defects(rows, pack, tmp_path):
    shards = [(split, [row for row in rows if split_of(row.id) == split]) for split in SPLITS]
    assert check(write_dataset(tmp_path, shards, pack.text)).findings == []
    assert not any(row.flags for row in rows)


def test_the_tables_support_sentences_of_many_shapes(rows):
    assert sum(row.coverage for row in rows) / len(rows) > 0.7
    assert len({tuple(row.fields[step.field].key for step in row.plan) for row in rows}) > 20


def test_the_dump_depends_only_on_its_arguments(tmp_path):
    def content(seed):
        file = Location.of(tmp_path / "dump.xml.bz2")
        write_dump(file, "en", 10, seed)
        return file.read_bytes()

    assert content(seed=1) == content(seed=1) != content(seed=2)


def test_an_unknown_language_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="Choose from: de, en, fr"):
        write_dump(Location.of(tmp_path / "dump.xml.bz2"), "nl", 10)

"""Drafted packs on real dumps. `benchmarks.drafting` has the large ones."""

import re
import subprocess
import sys
from collections import Counter

import pytest

import boxscribe
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.dumps.sample import Sample
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from tests.pipelines.articles import outcome_of
from tests.real import SHARED, needs_real_data

pytestmark = [needs_real_data, pytest.mark.slow]


def count_outcomes(tmp_path, name, entities="people"):
    dumps = find_dumps([SHARED / "data" / name])
    draft = boxscribe.draft_pack(SHARED / "data" / name, tmp_path / "pack.toml", allow_damaged=True)
    pages = list(Sample(dumps, allow_damaged=True))
    extractor = Extractor(Pack.load(draft.text, name), dumps[0].site, entities, TemplateStore.of(pages))
    outcomes = (outcome for page in pages if not (outcome := outcome_of(extractor, page)).skipped)
    return draft, Counter(outcome.reject.reason if outcome.reject else "row" for outcome in outcomes)


@pytest.mark.parametrize(
    ("name", "entities", "rows"),
    [
        ("originals/jawiki-cut-short.bz2", "people", range(40, 60)),
        ("originals/ltgwiki-pages-articles.xml.bz2", "all", range(200, 300)),
        ("dumps/dewiki-whole.xml.bz2", "people", range(50, 62)),
    ],
)
def test_yield(tmp_path, name, entities, rows):
    assert count_outcomes(tmp_path, name, entities)[1]["row"] in rows


def test_italian_is_diagnosed_and_gives_no_second_sentence(tmp_path):
    draft, counts = count_outcomes(tmp_path, "originals/itwiki-sample.xml.gz")
    assert "'bio' seems to write the first sentence" in draft.warnings[0]
    assert list(counts) == ["sentence_in_template"]


def test_french_matches_mediawiki_from_a_few_hundred_pages(tmp_path):
    reference = SHARED / "data" / "reference"
    dump, pack = reference / "frwiki-reference.xml.bz2", tmp_path / "fr.toml"
    boxscribe.draft_pack(dump, pack)
    boxscribe.build(dump, tmp_path / "data", pack=pack)
    command = [sys.executable, SHARED / "tools" / "score_sentences.py", reference / "fr.jsonl", tmp_path / "data"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    right, pages = map(int, re.search(r"\((\d+) of (\d+)", report).groups())
    assert right >= 0.7 * pages

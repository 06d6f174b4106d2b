"""Extraction against real pages, and against what MediaWiki rendered for them."""

import re
import subprocess
import sys
import tomllib

import pytest

import boxscribe
from boxscribe.labels.labeller import Labeller
from boxscribe.languages.pack import Pack
from tests.pipelines.articles import extract, values
from tests.real import SHARED, needs_real_data

pytestmark = needs_real_data

CASE_FILES = [SHARED / "cases" / name for name in ("wikitext.toml", "templates.toml")]
CASES = [case for file in CASE_FILES if file.exists() for case in tomllib.loads(file.read_text("utf-8"))["case"]]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_pages_on_which_other_extractors_go_wrong(case):
    outcome = extract(case["wikitext"], case["lang"], title=case["title"], entities=case.get("entities", "people"))
    if "rejected" in case:
        assert outcome.reject.reason == case["rejected"]
        return
    assert outcome.example.sentence == case["sentence"]
    assert case.get("fields", {}).items() <= values(outcome).items()
    assert values(outcome).keys().isdisjoint(case.get("absent", []))
    if "plan" in case:
        row = Labeller(Pack.shipped(case["lang"])).label(outcome.example)
        fields = [(row.fields[step.field], step.token) for step in row.plan]
        assert [f"{field.key}:{field.tokens[token]}" for field, token in fields] == case["plan"]


@pytest.mark.parametrize(("lang", "percent"), [("en", 99), ("fr", 97)])
def test_sentences_match_mediawiki(tmp_path, lang, percent):
    reference = SHARED / "data" / "reference"
    boxscribe.build(reference / f"{lang}wiki-reference.xml.bz2", tmp_path)
    command = [sys.executable, SHARED / "tools" / "score_sentences.py", reference / f"{lang}.jsonl", tmp_path]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    right, pages = map(int, re.search(r"\((\d+) of (\d+)", report).groups())
    assert 100 * right >= percent * pages

"""Plans of real rows against model-labelled alignments."""

import re
import subprocess
import sys

import pytest

import boxscribe
from tests.real import SHARED, needs_real_data

pytestmark = [needs_real_data, pytest.mark.slow]


@pytest.mark.parametrize(("lang", "dump"), [("en", "enwiki-leads-multistream"), ("fr", "frwiki-leads")])
def test_plans_credit_the_right_fields(tmp_path, lang, dump):
    dataset = boxscribe.build(SHARED / f"data/dumps/{dump}.xml.bz2", tmp_path)
    command = [sys.executable, SHARED / "tools/score_plans.py", SHARED / f"data/alignments/{lang}.jsonl", tmp_path]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    precision, recall, clean, left_out = map(float, re.findall(r"([\d.]+)%", report))
    assert (precision >= 98, recall >= 96, clean >= 90, left_out <= 5) == (True,) * 4, report
    assert boxscribe.check(dataset).passed

"""The audit finds the known defects of published corpora, and no error in a real build."""

import pytest

import boxscribe
from boxscribe.pipelines.audit.scan import audit_scan
from tests.real import SHARED, needs_real_data

pytestmark = [needs_real_data, pytest.mark.slow]


def audited(format, corpus, lang, out):
    dataset = boxscribe.import_dataset(format, SHARED / "data/corpora" / corpus, out, lang=lang)
    return dataset, {finding.name: finding for finding in audit_scan(dataset).audit.findings}


def test_the_german_corpus_of_nema_et_al(tmp_path):
    dataset, findings = audited("nema", "nema-de", "de", tmp_path)
    # The known rates are of all lines, and the import rejects those whose table is empty.
    lines = dataset.manifest.counts.pages
    assert findings["markup_in_table"].count / lines == pytest.approx(0.84, abs=0.02)
    assert findings["junk_field_name"].count / lines == pytest.approx(0.40, abs=0.02)
    assert findings["cut_off_sentence"].share == pytest.approx(0.32, abs=0.04)
    assert findings["split_leakage"].count == pytest.approx(6, abs=2)


def test_rotowire_has_leakage_and_its_long_texts_are_no_error(tmp_path):
    _, findings = audited("rotowire", "rotowire", "en", tmp_path)
    errors = {name: finding.count for name, finding in findings.items() if finding.severity == "error"}
    assert errors == {"empty_training_split": 1, "split_leakage": 43}


@pytest.mark.parametrize("dump", ["enwiki-leads-multistream", "frwiki-leads"])
def test_our_builds_pass(tmp_path, dump):
    dataset = boxscribe.build(SHARED / f"data/dumps/{dump}.xml.bz2", tmp_path, limit=500, workers=1)
    assert audit_scan(dataset).audit.passed

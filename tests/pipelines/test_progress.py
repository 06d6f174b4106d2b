"""Off a terminal, a long pass over a dataset says how far it is."""

import re

import pytest

import boxscribe
from boxscribe.pipelines.progress import ProgressBar
from tests.pipelines.audit.rows import dataset_of, person
from tests.pipelines.imports.catalogue import delimited, import_table
from tests.servers import wait_until


@pytest.mark.parametrize(
    ("command", "label"),
    [
        (lambda dataset, out: boxscribe.check(dataset), "Checking"),
        (lambda dataset, out: boxscribe.export("jsonl", dataset, out), "Exporting"),
        (lambda dataset, out: boxscribe.filter_dataset(dataset, out, min_coverage=0), "Copying"),
        (lambda dataset, out: import_table(out, delimited()), "Labelling"),
    ],
)
def test_a_slow_pass_logs_its_rows(tmp_path, monkeypatch, caplog, command, label):
    advance = ProgressBar.advance

    def slowly(progress, count=1):
        advance(progress, count)
        logged = len(caplog.messages)
        wait_until(lambda: len(caplog.messages) > logged + 1, "a line of progress", 60)

    monkeypatch.setattr("boxscribe.progress.INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(ProgressBar, "advance", slowly)
    command(dataset_of(tmp_path / "dataset", [person(1)], [person(2)], [person(3)]), tmp_path / "out")
    assert re.search(rf"{label}: (\d+) of \1 rows", caplog.text)

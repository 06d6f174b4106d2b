"""Choosing the cause among the errors of several workers. `test_trainer.py` has real ones."""

import pickle
import re

import pytest

from boxscribe.errors import InfrastructureError, InputError, StorageError
from boxscribe.storage.location import Location
from boxscribe.training.ray_train import worker_errors
from boxscribe.training.ray_train.worker_errors import explain, recording_errors

CLOSED = RuntimeError("[gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:41234")


@pytest.fixture(autouse=True)
def _no_grace(monkeypatch):
    monkeypatch.setattr(worker_errors, "_GRACE_SECONDS", 0)


def attempt(*errors):
    """Ray's error for an attempt whose workers raised these, the last rank first."""
    from ray.train.v2.api.exceptions import WorkerGroupError

    def sent(error):
        def work():
            raise error

        with pytest.raises(Exception, match=type(error).__name__) as raised:
            recording_errors(work)
        return pickle.loads(pickle.dumps(raised.value))

    return WorkerGroupError("", {rank: sent(error) for rank, error in reversed(list(enumerate(errors)))})


def test_the_first_cause_is_named_and_every_rank_is_kept(tmp_path):
    error = explain(attempt(ValueError("later"), OSError("the disk is full\nin detail"), CLOSED), Location.of(tmp_path))
    [report] = (tmp_path / "errors").iterdir()
    assert re.match(rf"Training failed: rank 1 on \S+ raised OSError: the disk is full\. .* {report}\n", str(error))
    assert re.findall(r"(?m)^== rank (\d)", report.read_text()) == ["1", "0", "2"]
    assert report.read_text().count("Traceback (most recent call last)") == 3


@pytest.mark.parametrize(("kind", "exit_code"), [(InputError, 2), (StorageError, 3)])
def test_only_bad_input_is_final(tmp_path, kind, exit_code):
    error = explain(attempt(CLOSED, kind("Do this instead.")), Location.of(tmp_path))
    assert (error.exit_code, "Do this instead." in str(error)) == (exit_code, True)
    assert isinstance(error, worker_errors.WorkersFailedError) == (exit_code == 3)


def test_a_run_folder_that_takes_no_file_does_not_hide_the_cause(tmp_path, caplog):
    (tmp_path / "errors").write_text("not a folder")
    error = explain(attempt(ValueError("the cause")), Location.of(tmp_path))
    assert isinstance(error, InfrastructureError)
    assert "ValueError: the cause. Each worker's error is in the log" in str(error)
    assert "Traceback" in caplog.text

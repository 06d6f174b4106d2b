import os
import uuid

import pytest

from boxscribe.storage import retries
from tests.relay import relaying
from tests.servers import s3_server

LONGEST = (
    *("test_ray_hosts.py", "test_nodes.py", "test_slurm.py", "test_dask.py"),
    *("test_runner.py", "test_train.py", "test_processes.py", "test_schedule.py"),
)
SERVICES = {"cluster", "interrupted", "bucket", "kubectl", "browser"}
"""The fixtures that start Ray, S3, Kubernetes and Chromium."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Put the tests that need a service in the second tier, and the longest files first, so processes end together."""
    for item in items:
        if not SERVICES.isdisjoint(item.fixturenames):
            item.add_marker("integration")
    items.sort(key=lambda item: LONGEST.index(item.path.name) if item.path.name in LONGEST else len(LONGEST))


@pytest.fixture(scope="session")
def cluster():
    """One private Ray cluster for all tests, as starting one takes seconds."""
    from boxscribe.training.ray_train.cluster import ray_cluster

    with ray_cluster():
        yield


@pytest.fixture(scope="session")
def bucket(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as url:
        yield url


@pytest.fixture
def s3(bucket):
    """The URL of an empty folder on a real S3 server. Processes started after it inherit the credentials."""
    return f"{bucket}/{uuid.uuid4().hex}"


@pytest.fixture
def s3_environment(bucket, monkeypatch):
    """Set variables for s3fs, which reads them only when it connects. None unsets one."""
    from s3fs import S3FileSystem

    def change(**variables):
        for name, value in variables.items():
            monkeypatch.delenv(name, raising=False) if value is None else monkeypatch.setenv(name, value)
        S3FileSystem.clear_instance_cache()

    yield change
    S3FileSystem.clear_instance_cache()


@pytest.fixture
def relay(s3_environment, monkeypatch):
    """Faults on the way to the S3 server. The libraries' own retries are off, as if they had been used up."""
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    monkeypatch.setattr(retries, "_FIRST_WAIT_SECONDS", 0.01)
    with relaying(os.environ["AWS_ENDPOINT_URL"]) as relay:
        s3_environment(AWS_ENDPOINT_URL=relay.url, AWS_MAX_ATTEMPTS="1")
        yield relay


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from tests.chromium import start_chromium

    with start_chromium(tmp_path_factory.mktemp("profile")) as chromium:
        yield chromium


@pytest.fixture
def page(browser, report):
    """The module's `report`, newly opened. It must log no error."""
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(report)
    yield browser
    assert browser.get_log("browser") == []

import pytest
from tenacity import Retrying

from boxscribe.pipelines.fetch import mirror
from tests.pipelines.fetch.server import serving


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """It stands in for the default server too, so that no test can reach the real one."""
    with serving() as server:
        monkeypatch.setattr(mirror, "WIKIMEDIA", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that would have been slept."""
    seconds = []

    def retrying(sleep, **options):
        return Retrying(sleep=seconds.append, **options)

    monkeypatch.setattr(mirror, "Retrying", retrying)
    return seconds

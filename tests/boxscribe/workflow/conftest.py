import pytest

from tests.boxscribe.workflow.team import Team
from tests.pipelines.fetch.server import serving


@pytest.fixture
def team(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        yield Team(cli, server, tmp_path)

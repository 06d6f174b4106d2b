"""Checking a cluster before joining it. `tests/infra/test_ray_hosts.py` has a missing and a wrong token."""

import socket

import pytest

from boxscribe.errors import InputError
from boxscribe.training.ray_train import cluster as clusters


@pytest.fixture
def require_cluster(monkeypatch):
    """It checks even if other tests' cluster is connected."""
    monkeypatch.setattr(clusters, "_is_connected", lambda: False)
    return clusters.require_cluster


@pytest.mark.parametrize("address", ["localhost", "127.0.0.1:port"])
def test_an_address_needs_a_port(require_cluster, address):
    with pytest.raises(InputError, match=f"'{address}' isn't the address of a Ray cluster"):
        require_cluster(address)


def test_a_check_leaves_the_token_of_a_connection_alone(cluster, require_cluster, monkeypatch, tmp_path):
    import ray

    from boxscribe.training.ray_train.head_watch import is_head_lost

    require_cluster(ray.get_runtime_context().gcs_address)
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    monkeypatch.setenv("HOME", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as head, pytest.raises(InputError, match="There is no token"):
        require_cluster(f"127.0.0.1:{head.getsockname()[1]}")
    assert not is_head_lost()

"""How the workers find each other: through a file on one machine, and through PyTorch's TCP store on several."""

import ipaddress
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psutil
import ray.train
import torch.distributed as dist
from ray.train.backend import Backend
from ray.train.torch import TorchConfig

from boxscribe.training.ray_train.cluster import is_private


def torch_config(backend: str) -> TorchConfig:
    """The process group's settings. One machine uses a file, as the TCP store listens on every network interface."""
    return (FileRendezvousConfig if is_private() or _is_on_loopback() else TcpRendezvousConfig)(backend=backend)


def _is_on_loopback() -> bool:
    """Whether all of the cluster's nodes have loopback addresses, and so are on this machine."""
    with suppress(ValueError):  # A node may go by a host name.
        return all(ipaddress.ip_address(node["NodeManagerAddress"]).is_loopback for node in ray.nodes())
    return False


@dataclass
class FileRendezvousConfig(TorchConfig):  # type: ignore[misc]
    @property
    def backend_cls(self) -> type["FileRendezvous"]:
        return FileRendezvous


@dataclass
class TcpRendezvousConfig(TorchConfig):  # type: ignore[misc]
    @property
    def backend_cls(self) -> type["TcpRendezvous"]:
        return TcpRendezvous


class FileRendezvous(Backend):  # type: ignore[misc]
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="boxscribe-")
        worker_group.execute(_join, f"file://{self._folder.name}/store", backend_config)

    def on_shutdown(self, worker_group: Any, backend_config: TorchConfig) -> None:
        self._folder.cleanup()


class TcpRendezvous(TorchConfig().backend_cls):  # type: ignore[misc]
    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        worker_group.execute(_choose_interface)
        super().on_start(worker_group, backend_config)


def _join(url: str, config: TorchConfig) -> None:
    _choose_interface()
    context = ray.train.get_context()
    dist.init_process_group(
        config.backend,
        url,
        timeout=timedelta(seconds=config.timeout_s),
        rank=context.get_world_rank(),
        world_size=context.get_world_size(),
    )


def _choose_interface() -> None:
    """Default to the interface of the node's address. Gloo would use the host name's, which is loopback on Debian."""
    address = ray.util.get_node_ip_address()
    for name, entries in psutil.net_if_addrs().items():
        if any(entry.address == address for entry in entries):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)

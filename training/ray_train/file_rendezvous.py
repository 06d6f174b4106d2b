"""File-based rendezvous for workers on one machine. PyTorch's usual TCP store listens on every network interface."""

import ipaddress
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import ray.train
import torch.distributed as dist
from ray.train.backend import Backend
from ray.train.torch import TorchConfig


def is_on_loopback() -> bool:
    """Whether all of the cluster's nodes have loopback addresses, and so are on this machine."""
    with suppress(ValueError):  # A node may go by a host name.
        return all(ipaddress.ip_address(node["NodeManagerAddress"]).is_loopback for node in ray.nodes())
    return False


@dataclass
class FileRendezvousConfig(TorchConfig):  # type: ignore[misc]
    @property
    def backend_cls(self) -> type["FileRendezvous"]:
        return FileRendezvous


class FileRendezvous(Backend):  # type: ignore[misc]
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="boxscribe-")
        worker_group.execute(_join, f"file://{self._folder.name}/store", backend_config)

    def on_shutdown(self, worker_group: Any, backend_config: TorchConfig) -> None:
        self._folder.cleanup()


def _join(url: str, config: TorchConfig) -> None:
    context = ray.train.get_context()
    dist.init_process_group(
        config.backend,
        url,
        timeout=timedelta(seconds=config.timeout_s),
        rank=context.get_world_rank(),
        world_size=context.get_world_size(),
    )

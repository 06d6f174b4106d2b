"""Join a Ray cluster, or start a private one on loopback. This, `head` and `head_watch` use Ray's internals."""

import logging
import os
import secrets
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from boxscribe.errors import InfrastructureError, InputError

_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    # A worker's report waits for the controller's next poll.
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.2",
    # So long without a head, Ray ends the driver's process. `head_watch` needs more than the default of 60 s.
    "RAY_gcs_rpc_server_reconnect_timeout_s": "600",
}
_LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
_PRIVATE = "BOXSCRIBE_PRIVATE_CLUSTER"
_PRIVATE_ENVIRONMENT = {
    _PRIVATE: "1",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_worker_niceness": "0",  # Ray's 15 would starve the workers on a busy machine
    "GLOO_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
    "NCCL_SOCKET_IFNAME": _LOOPBACK_INTERFACE,
}
_OBJECT_STORE_BYTES = 256 << 20
"""The object store is small, as no data passes through it. Ray's default is a third of the memory."""


@contextmanager
def ray_cluster(address: str | None = None) -> Iterator[None]:
    """Connect to the cluster at `address`, or else start a private one, which ends with the block.

    If Ray is already connected, as in a nested block, that connection is used and left alone.

    Raises:
        InputError: The address is malformed, or Ray's token is missing or wrong.
        InfrastructureError: The cluster can't be reached or started, or its head is lost during the block.
    """
    if _is_connected():
        yield
        return
    if address:
        require_cluster(address)
    with ExitStack() as stack:
        stack.enter_context(_environment(_ENVIRONMENT))
        try:
            if address:
                _connect(stack, address=address)
            else:
                _start_private(stack)
        except Exception as error:
            where = f"reach the Ray cluster at {address}" if address else "start Ray"
            raise InfrastructureError(f"Couldn't {where}: {error}") from error
        from boxscribe.training.ray_train.head_watch import watching_head

        with watching_head():
            yield


def require_cluster(address: str) -> None:
    """Check in about a second that the cluster at `address` can be joined. No connection is left open.

    Args:
        address: The head's `HOST:PORT`, or `auto`.

    Raises:
        InputError: The address is malformed, or Ray's token is missing or wrong.
        InfrastructureError: The head doesn't answer.
    """
    if _is_connected():
        return
    # -P and our own path: the child imports what we did, whatever lies in the working directory.
    command = [sys.executable, "-P", "-m", "boxscribe.training.ray_train.head", address]
    environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        kind = InputError if result.returncode == InputError.exit_code else InfrastructureError
        raise kind(result.stdout.strip() or f"Couldn't check the Ray cluster at {address}: {result.stderr.strip()}")


def is_private() -> bool:
    """Whether the connected cluster is one that `ray_cluster` started on this machine."""
    return _PRIVATE in os.environ


def _is_connected() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


def _start_private(stack: ExitStack) -> None:
    import torch
    from ray._private import ray_constants

    stack.enter_context(_environment({**_PRIVATE_ENVIRONMENT, "RAY_AUTH_TOKEN": secrets.token_hex(32)}))
    # This process has already read whether to stay on loopback.
    stack.callback(setattr, ray_constants, "ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER)
    ray_constants.ENABLE_RAY_CLUSTER = False

    # Unless its home has this file, a starting head asks cloud metadata services where it is. Workers get the real
    # home back, as it may hold the credentials of a storage service.
    home = stack.enter_context(tempfile.TemporaryDirectory(prefix="boxscribe-"))
    (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
    real_home = {"HOME": str(Path.home())}
    with _environment({"HOME": home, "PYTHONUSERBASE": site.getuserbase()}):
        _connect(
            stack,
            address="local",
            include_dashboard=False,
            num_gpus=torch.cuda.device_count(),
            object_store_memory=_OBJECT_STORE_BYTES,
            runtime_env={"env_vars": real_home},
        )


def _connect(stack: ExitStack, **options: Any) -> None:
    import ray
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    # Ray caches a token, and the last or the next cluster of this process may have another.
    AuthenticationTokenLoader.instance().reset_cache()
    stack.callback(AuthenticationTokenLoader.instance().reset_cache)
    stack.callback(ray.shutdown, wait_for_processes=True)
    ray.init(logging_level=logging.CRITICAL, log_to_driver=False, **options)
    _unsubscribe()


def _unsubscribe() -> None:
    """End the driver's subscriptions to the head's messages, which Ray prints to standard output among the results.

    Left to `ray.shutdown`, this would wait for ever for a head that has fallen silent.
    """
    from ray._private.worker import global_worker as worker

    worker.threads_stopped.set()
    worker.gcs_error_subscriber.close()
    worker.gcs_log_subscriber.close()
    worker.listener_thread.join()
    worker.threads_stopped.clear()
    del worker.gcs_error_subscriber, worker.gcs_log_subscriber, worker.listener_thread


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)

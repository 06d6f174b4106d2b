"""Turn the loss of the cluster's head into an exception in the driver.

Left alone, Ray's calls wait for the head without limit, until its C++ code ends the process with exit code 1.
"""

import _thread
import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import ray
from ray._private.worker import global_worker
from ray.exceptions import RayError

from boxscribe.errors import InfrastructureError
from boxscribe.training.ray_train.head import refuses_connections

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1
_ANSWER_SECONDS = 5
_ATTEMPTS = 8
"""A head is lost after so many unanswered requests in a row. A clock would also count the driver's own pauses."""
_STOP_SECONDS = 120
"""The time that the driver then gets to leave Ray's calls, not all of which can be interrupted."""
_SIGNAL = signal.SIGURG
"""Ray Train takes SIGINT's handler for itself. This signal is ignored by default, so a handler changes nothing."""

_lost = threading.Event()


class HeadLostError(InfrastructureError):
    def __init__(self, head: str) -> None:
        super().__init__(
            f"The head of the Ray cluster at {head} is lost, or has dropped this node. "
            "Start the cluster again: the same command then resumes."
        )


class _Interrupt(HeadLostError, KeyboardInterrupt):
    """`ray.get` swallows a signal handler's other exceptions. Outside Ray, this is caught as the error that it is."""


def is_head_lost() -> bool:
    """Whether the head is gone or has dropped this node, so that calls to Ray would hang. Silence takes 50 s."""
    context = ray.get_runtime_context()
    head, node = context.gcs_address, ray.NodeID.from_hex(context.get_node_id())
    for _ in range(_ATTEMPTS):
        if _lost.is_set():
            break
        try:
            return not global_worker.gcs_client.check_alive([node], timeout=_ANSWER_SECONDS)[0]
        except RayError:
            if refuses_connections(head, _POLL_SECONDS):
                break
    return True


def require_head() -> None:
    if is_head_lost():
        raise HeadLostError(ray.get_runtime_context().gcs_address)


@contextmanager
def watching_head() -> Iterator[None]:
    """Interrupt the block with `HeadLostError` if the head of the connected cluster is lost."""
    head, ended = ray.get_runtime_context().gcs_address, threading.Event()

    def watch() -> None:
        while not is_head_lost():
            if ended.wait(_POLL_SECONDS):
                return
        _lost.set()
        _thread.interrupt_main(_SIGNAL)
        if not ended.wait(_STOP_SECONDS):
            _log.error(f"boxscribe: {HeadLostError(head)}")
            os._exit(HeadLostError.exit_code)

    def interrupt(*_: object) -> None:
        if _lost.is_set() and not ended.is_set():
            raise _Interrupt(head)

    is_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(_SIGNAL, interrupt) if is_main else None
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except BaseException as cause:
        if _lost.is_set() or (isinstance(cause, RayError) and is_head_lost()):
            raise HeadLostError(head) from None
        raise
    finally:
        ended.set()
        watcher.join()
        if is_main:
            signal.signal(_SIGNAL, before)
        _lost.clear()

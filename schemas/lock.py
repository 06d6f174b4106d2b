"""A lease that lets only one `boxscribe run` at a time work in a registry.

The lock belongs to whoever created the highest-numbered file in its folder, for as long as heartbeats keep changing
that file. A contender times them with its own clock, so machines needn't agree on the time.
"""

import _thread
import logging
import os
import signal
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from boxscribe.errors import BoxscribeError, InfrastructureError, InputError
from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.atomic_files import create_once, numbered, numbers_in
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

_BEATS_PER_LEASE = 10


class Lease(VersionedJson):
    holder: str
    token: str
    seconds: float
    """The time without a heartbeat after which the lease expires."""
    beats: int = 0
    released: bool = False


@dataclass
class Lock:
    folder: Location
    number: int
    lease: Lease
    is_lost: bool = False

    def confirm(self) -> None:
        """Raise `InfrastructureError` if another run has taken the lock."""
        self.is_lost = self.is_lost or max(numbers_in(self.folder), default=0) > self.number
        if self.is_lost:
            raise InfrastructureError(
                f"This run sent no heartbeat for over {self.lease.seconds:g} s, and another has taken {self.folder}. "
                "That one continues the work."
            ) from None

    def renew_until(self, done: threading.Event, on_loss: Callable[[], None]) -> None:
        while not done.wait(self.lease.seconds / _BEATS_PER_LEASE):
            with suppress(OSError, BoxscribeError):  # The store may be back by the next heartbeat.
                self.confirm()
                self._write(beats=self.lease.beats + 1)
            if self.is_lost:
                on_loss()
                return

    def release(self) -> None:
        with suppress(OSError, BoxscribeError):  # It expires anyway.
            self._write(released=True)

    def _write(self, **changes: object) -> None:
        self.lease = self.lease.model_copy(update=changes)
        self.lease.write(numbered(self.folder, self.number))


@contextmanager
def locked(folder: Location, seconds: float) -> Iterator[Lock]:
    """Hold the lock for a block, which is interrupted if the lock is lost and the block is on the main thread."""
    lock = _acquire(folder, seconds)
    done = threading.Event()
    with _interruptible(lock) as interrupt:
        heartbeat = threading.Thread(target=lock.renew_until, args=(done, interrupt), daemon=True)
        heartbeat.start()
        try:
            yield lock
        finally:
            done.set()
            heartbeat.join()
            lock.release()


@contextmanager
def _interruptible(lock: Lock) -> Iterator[Callable[[], None]]:
    """Yield a function that interrupts the block as Ctrl-C does, which every stage already cleans up after."""
    if threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return

    def interrupt_if_lost(*_: object) -> None:
        if lock.is_lost:
            raise KeyboardInterrupt

    # A script's background job starts with SIGINT ignored.
    is_ignored = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    if is_ignored:
        signal.signal(signal.SIGINT, interrupt_if_lost)
    try:
        yield _thread.interrupt_main
    except KeyboardInterrupt:
        if lock.is_lost:
            lock.confirm()  # Report the loss in place of the interrupt.
        raise
    finally:
        if is_ignored:
            signal.signal(signal.SIGINT, signal.SIG_IGN)


def _acquire(folder: Location, seconds: float) -> Lock:
    earlier = numbers_in(folder)
    if earlier:
        _wait_for_release(numbered(folder, earlier[-1]))
    number = max(earlier, default=0) + 1
    lease = Lease(holder=f"process {os.getpid()} on {socket.gethostname()}", token=uuid.uuid4().hex, seconds=seconds)
    # While we waited, later holders may have come and gone, and deleted the file with this number.
    if not create_once(numbered(folder, number), lease) or numbers_in(folder)[-1] != number:
        raise _busy(folder, "one that started at the same time")
    if create_once(numbered(folder, number), lease.model_copy(update={"released": True})):
        raise InputError(
            f"{folder}: this store ignores conditional writes, so overlapping runs could corrupt the registry. "
            "Upgrade it, or choose another `out`."
        )
    for old in earlier:
        numbered(folder, old).remove()
    return Lock(folder, number, lease)


def _wait_for_release(file: Location) -> None:
    """Return once the lease is released or has expired, and raise at the first heartbeat."""
    try:
        first = lease = Lease.read(file)
        if not first.released:
            _log.info(f"Waiting up to {first.seconds:g} s to see whether the run of {first.holder} is alive")
        deadline = time.monotonic() + first.seconds
        while not lease.released and time.monotonic() < deadline:
            time.sleep(min(1, first.seconds / _BEATS_PER_LEASE))
            lease = Lease.read(file)
            if lease.beats != first.beats and not lease.released:
                raise _busy(file, lease.holder)
    except FileNotFoundError:
        raise _busy(file, "one that has just started") from None


def _busy(location: Location, holder: str) -> InfrastructureError:
    return InfrastructureError(f"Another run holds {location}: {holder}. Try again when it has ended.")

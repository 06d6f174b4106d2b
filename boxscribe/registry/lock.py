"""One run at a time in a registry.

The lock belongs to whoever created the highest-numbered file in its folder, for as long as that file keeps changing.
A contender watches it with its own clock, so machines needn't agree on the time.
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

from boxscribe.errors import BoxscribeError, InfrastructureError, InputError
from boxscribe.registry.atomic_files import create_once, numbered, numbers_in
from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

_BEATS_PER_LEASE = 10


class Lease(VersionedJson):
    holder: str
    token: str
    seconds: float
    """A holder that is silent for so long has lost the lock."""
    beats: int = 0
    released: bool = False


class Lock:
    def __init__(self, folder: Location, number: int, lease: Lease) -> None:
        self._folder = folder
        self._number = number
        self._lease = lease
        self.is_lost = False

    def confirm(self) -> None:
        if self._is_taken():
            raise self.loss()

    def loss(self) -> InfrastructureError:
        return InfrastructureError(
            f"This run was silent for over {self._lease.seconds:g} s, and another has taken {self._folder}. "
            "That one goes on with the work."
        )

    def renew_until(self, done: threading.Event, on_loss: Callable[[], None]) -> None:
        while not done.wait(self._lease.seconds / _BEATS_PER_LEASE):
            with suppress(OSError, BoxscribeError):  # The store may be back by the next beat.
                if self._is_taken():
                    return on_loss()
                self._write(beats=self._lease.beats + 1)
        return None

    def release(self) -> None:
        with suppress(OSError, BoxscribeError):  # It expires anyway.
            self._write(released=True)

    def _is_taken(self) -> bool:
        self.is_lost = max(numbers_in(self._folder), default=0) > self._number
        return self.is_lost

    def _write(self, **changes: object) -> None:
        self._lease = self._lease.model_copy(update=changes)
        self._lease.write(numbered(self._folder, self._number))


@contextmanager
def locked(folder: Location, seconds: float) -> Iterator[Lock]:
    """Hold the lock for a block, which is interrupted if the lock is lost and the block is on the main thread."""
    lock = _acquire(folder, seconds)
    done = threading.Event()
    with _interruptible(lock) as interrupt:
        heart = threading.Thread(target=lock.renew_until, args=(done, interrupt), daemon=True)
        heart.start()
        try:
            yield lock
        finally:
            done.set()
            heart.join()
            lock.release()


@contextmanager
def _interruptible(lock: Lock) -> Iterator[Callable[[], None]]:
    """Yields what ends the block as Ctrl-C does, which every stage knows how to clean up after."""
    if threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return

    def heed_only_a_loss(*_: object) -> None:
        if lock.is_lost:
            raise KeyboardInterrupt

    # A script's background job starts with SIGINT ignored.
    is_ignored = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    if is_ignored:
        signal.signal(signal.SIGINT, heed_only_a_loss)
    try:
        yield _thread.interrupt_main
    except KeyboardInterrupt:
        if lock.is_lost:
            raise lock.loss() from None
        raise
    finally:
        if is_ignored:
            signal.signal(signal.SIGINT, signal.SIG_IGN)


def _acquire(folder: Location, seconds: float) -> Lock:
    earlier = numbers_in(folder)
    if earlier:
        _outwait(numbered(folder, earlier[-1]))
    number = max(earlier, default=0) + 1
    lease = Lease(holder=f"process {os.getpid()} on {socket.gethostname()}", token=uuid.uuid4().hex, seconds=seconds)
    # While we watched, others may have come and gone, and cleared this number away.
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


def _outwait(file: Location) -> None:
    """Return once the lease is released or has expired, and raise at the first sign of life."""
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


def _busy(place: Location, holder: str) -> InfrastructureError:
    return InfrastructureError(f"Another run holds {place}: {holder}. Try again when it has ended.")

"""A lease that lets only one command at a time work in a registry, or write an output folder.

The lock belongs to whoever created the highest-numbered file in its folder, for as long as heartbeats keep changing
that file. A contender times them with its own clock, so machines needn't agree on the time. It doesn't wait for a
holder that it can see has ended.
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

from boxscribe.errors import AccessError, BoxscribeError, InfrastructureError, InputError
from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.atomic_files import create_once, numbered, numbers_in
from boxscribe.storage.damage import noting_damage
from boxscribe.storage.location import Location, is_partial
from boxscribe.storage.processes import has_ended, process_id

_log = logging.getLogger(__name__)

_BEATS_PER_LEASE = 10


class Lease(VersionedJson):
    holder: str
    token: str
    """A random part, and after a space the holder's `process_id`. The first release wrote only the former."""
    seconds: float
    """The time without a heartbeat after which the lease expires."""
    beats: int = 0
    released: bool = False

    @property
    def is_over(self) -> bool:
        return self.released or has_ended(self.token.partition(" ")[2])


@dataclass(eq=False)
class Lock:
    """One command's turn at a lock.

    A `temporary` lock is that of an output folder. It leaves no file behind, and does what it can on a store that has
    no conditional writes, where two commands that start at the same moment may both get in until the first heartbeat.
    """

    folder: Location
    lease: Lease
    temporary: bool
    number: int = 0
    is_lost: bool = False

    def acquire(self) -> None:
        earlier = numbers_in(self.folder)
        last = self._wait_for_release(earlier[-1]) if earlier else None
        self.number = max(earlier, default=0) + 1
        if not self._create():
            raise self._busy("one that started at the same time")
        # While we waited, later holders may have come and gone, and deleted files whose numbers others have taken.
        others = set(numbers_in(self.folder)) - {self.number}
        if not others <= set(earlier) or (earlier and earlier[-1] in others and self._token(earlier[-1]) != last):
            if self.temporary:
                self._file.remove()
            raise self._busy("one that started at the same time")
        if not self.temporary and create_once(self._file, self.lease.model_copy(update={"released": True})):
            raise InputError(
                f"{self.folder}: this store ignores conditional writes, so overlapping runs could corrupt the "
                "registry. Upgrade it, or choose another `out`."
            )
        for old in earlier:
            numbered(self.folder, old).remove()

    def confirm(self) -> None:
        """Raise `InfrastructureError` if another run has taken the lock."""
        self.is_lost = self.is_lost or max(numbers_in(self.folder), default=0) > self.number
        if self.temporary:  # Whoever took it may have ended, and left nothing.
            self.is_lost = self.is_lost or self._token(self.number) != self.lease.token
        if self.is_lost and self.temporary:
            raise InfrastructureError(
                f"This command has lost its lock on {self.folder.parent}: it was deleted, or another command took it "
                f"after {self.lease.seconds:g} s without a heartbeat. Run it again when no other is writing there."
            ) from None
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
            if not self.temporary:
                self._write(released=True)
                return
            self.confirm()
            for name in (*filter(is_partial, self.folder.files()), self._file.name):
                (self.folder / name).remove()
            self.folder.remove_if_empty()

    @property
    def _file(self) -> Location:
        return numbered(self.folder, self.number)

    def _write(self, **changes: object) -> None:
        self.lease = self.lease.model_copy(update=changes)
        self.lease.write(self._file)

    def _create(self) -> bool:
        try:
            return create_once(self._file, self.lease)
        except (OSError, AccessError):
            if not self.temporary:
                raise
        # Some disks have no hard links, and some stores refuse the condition. Any other trouble is raised again here.
        self._write()
        return self._token(self.number) == self.lease.token

    def _token(self, number: int) -> str | None:
        with suppress(FileNotFoundError):
            return self._read(number).token
        return None

    def _read(self, number: int) -> Lease:
        """Read a lease. A damaged one gets no heartbeat that could be read, and so expires like any other."""
        with noting_damage():
            return Lease.read(numbered(self.folder, number))
        return Lease(holder="an unknown process", token="", seconds=self.lease.seconds)

    def _wait_for_release(self, number: int) -> str | None:
        """Return a lease's token once it is over or has expired, and raise at the first heartbeat."""
        try:
            first = lease = self._read(number)
            if not first.is_over:
                _log.info(f"Waiting up to {first.seconds:g} s to see whether the run of {first.holder} is alive")
            deadline = time.monotonic() + first.seconds
            while not lease.is_over and time.monotonic() < deadline:
                time.sleep(min(1, first.seconds / _BEATS_PER_LEASE))
                lease = self._read(number)
                if (lease.token, lease.beats) != (first.token, first.beats) and not lease.is_over:
                    raise self._busy(lease.holder)
        except FileNotFoundError:
            if numbers_in(self.folder):
                raise self._busy("one that has just started") from None
            return None
        return lease.token

    def _busy(self, holder: str) -> InfrastructureError:
        if self.temporary:
            return InfrastructureError(
                f"Another command is writing {self.folder.parent}: {holder}. "
                "Try again when it has ended, or choose another --out."
            )
        return InfrastructureError(f"Another run holds {self.folder}: {holder}. Try again when it has ended.")


_held: list[Lock] = []
"""The locks that this process holds."""


@contextmanager
def locked(folder: Location, seconds: float, temporary: bool = False) -> Iterator[Lock]:
    """Hold the lock for a block, which is interrupted if the lock is lost and the block is on the main thread."""
    holder, token = f"process {os.getpid()} on {socket.gethostname()}", f"{uuid.uuid4().hex} {process_id()}"
    lock = Lock(folder, Lease(holder=holder, token=token, seconds=seconds), temporary)
    lock.acquire()
    done = threading.Event()
    with _interruptible(lock) as interrupt:
        heartbeat = threading.Thread(target=lock.renew_until, args=(done, interrupt), daemon=True)
        heartbeat.start()
        _held.append(lock)
        try:
            yield lock
        finally:
            _held.remove(lock)
            done.set()
            heartbeat.join()
            lock.release()


def registry_lock_over(folder: Location) -> Lock | None:
    """The lock of the registry that `folder` is in, if this process holds it."""
    return next((lock for lock in tuple(_held) if not lock.temporary and folder.is_within(lock.folder.parent)), None)


def is_abandoned(folder: Location) -> bool:
    """Whether a lock's folder holds only what killed commands left, as far as can be told without waiting."""
    return folder.exists() and all(Lease.read(numbered(folder, number)).is_over for number in numbers_in(folder))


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

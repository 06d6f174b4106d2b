"""Turn SIGTERM, with which schedulers end a job, into the interrupt that every stage already cleans up after."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Terminated(KeyboardInterrupt):
    """The process got SIGTERM."""


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """On SIGTERM, interrupt the block and then exit with 143. A program's own handler is left in place."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield
    except (KeyboardInterrupt, SystemExit) as error:
        if is_sigterm(error):
            raise SystemExit(128 + signal.SIGTERM) from None
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def is_sigterm(error: BaseException | None) -> bool:
    """Whether SIGTERM caused this interrupt or exit. Ray installs a handler of its own, which exits with 15.

    That code is lost if the signal comes while Ray waits for its workers, and it then passes for Ctrl-C.
    """
    if isinstance(error, _Terminated) or (isinstance(error, SystemExit) and error.code == signal.SIGTERM):
        return True
    return error is not None and is_sigterm(error.__context__)


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one would cut the cleaning up short.
    raise _Terminated

"""Keep the errors of a failed attempt's workers in the run folder, and find the one that caused the others."""

import logging
import re
import socket
import time
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from boxscribe.errors import BoxscribeError, InfrastructureError
from boxscribe.messages import printable
from boxscribe.schemas.run_files import ERRORS
from boxscribe.storage.location import Location

T = TypeVar("T")

_log = logging.getLogger(__name__)

_LOST_PEER = re.compile(r"(?i)connection (closed|reset)|broken pipe|timed out waiting|remote process exited")
"""What Gloo and NCCL raise in the workers that survive another."""
_GRACE_SECONDS = 10
"""How long such a worker keeps quiet. Ray ends an attempt at the first error, which should be the cause."""
_RAISED, _DIED, _FOLLOWED = range(3)


class WorkersFailedError(InfrastructureError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Training failed: {cause}\nThe same command resumes it.")
        self.cause = cause


class _Failure(Exception):
    """One process's failure as text, which always reaches the driver, unlike a traceback or an arbitrary exception.

    Attributes:
        order: Sorts causes before their effects.
        final: The worker's own error, if no restart would mend it.
    """

    def __init__(
        self, order: tuple[int, float], summary: str, details: str, final: BoxscribeError | None = None
    ) -> None:
        # Redacted where it happened, as only a worker knows its own credentials.
        self.order, self.summary, self.details, self.final = order, printable(summary), printable(details), final
        super().__init__(order, self.summary, self.details, final)


def recording_errors(work: Callable[[], T]) -> T:
    """Call `work` on a worker, and send any error to the driver with its traceback."""
    try:
        return work()
    except Exception as error:
        follows = isinstance(error, RuntimeError) and bool(_LOST_PEER.search(str(error)))
        final = error if isinstance(error, BoxscribeError) and not isinstance(error, InfrastructureError) else None
        failure = _Failure(
            (_FOLLOWED if follows else _RAISED, time.time()),
            f"on {socket.gethostname()} raised {type(error).__name__}: {_first_line(str(error))}",
            traceback.format_exc(),
            final and type(final)(str(final)),
        )
    time.sleep(_GRACE_SECONDS * follows)
    raise failure


def explain(error: Exception, out: Location) -> BoxscribeError:
    """Write the failures that ended an attempt to a file in `out`, and return an error that names the first cause."""
    by_rank = getattr(error, "worker_failures", None) or {}
    failures = {f"rank {rank}": _of_worker(failure) for rank, failure in by_rank.items()} or {"Ray": _of_ray(error)}
    ordered = sorted(failures.items(), key=lambda item: item[1].order)
    report = "\n".join(f"== {who} {failure.summary}\n{failure.details.rstrip()}\n" for who, failure in ordered)
    file = out / ERRORS / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}.txt"
    try:
        file.write_text(report)
        where = f"Each worker's error is in {file}"
    except (OSError, BoxscribeError):  # The storage may be what failed.
        _log.warning(report)
        where = "Each worker's error is in the log"
    who, first = ordered[0]
    if first.final:
        return type(first.final)(f"{first.final}\n{where}")
    return WorkersFailedError(f"{who} {first.summary.rstrip('.')}. {where}")


def _of_worker(error: Exception) -> _Failure:
    if isinstance(error, _Failure):
        return error
    text = str(error)
    host = re.search(r"hostname='(.*?)'", text)
    reason = re.search(r"The actor (?:is dead|died) because ([^.\n]+)|RPC error: (.+?) rpc_code", text)
    summary = f"{f'on {host[1]} ' if host else ''}was lost: {reason[1] or reason[2] if reason else _last_line(text)}"
    return _Failure((_DIED, 0), summary, text)


def _of_ray(error: Exception) -> _Failure:
    """A failure outside the workers' function, such as one while they join."""
    return _Failure((_RAISED, 0), f"reported: {_last_line(str(error))}", "".join(traceback.format_exception(error)))


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]

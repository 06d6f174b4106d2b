"""Run the pipeline in a group of processes that can fail, hang or be interrupted without harm to the caller's."""

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from subprocess import PIPE, Popen
from typing import Any

from boxscribe.errors import AccessError, BoxscribeError, InfrastructureError, InputError, StorageError
from boxscribe.pipelines.build.spec import Plan
from boxscribe.pipelines.dumps.reader import Unit
from boxscribe.redaction import redact
from boxscribe.storage.location import Location

_ENVIRONMENT = {
    # A proxy mustn't come between the driver and its workers.
    "no_grpc_proxy": "127.0.0.1",
    # The workers are the parallelism.
    "OMP_NUM_THREADS": "1",
}
_LOG_LINES = 60
_EXPLAINED = {kind.__name__: kind for kind in (InputError, AccessError, StorageError)}
"""The errors that carry their own remedy."""


@dataclass(frozen=True)
class Request:
    plan: Plan
    units: Sequence[Unit]
    flags: Sequence[str]
    workers: int
    storage_options: dict[str, Any]
    """fsspec's configuration, in case the caller set it in code."""


def supervise(request: Request) -> None:
    """Run `local` to its end. No process of it outlives this call, or this process."""
    # -P and our own path: the child imports what we did, whatever lies in the working directory.
    command = [sys.executable, "-P", "-m", "boxscribe.pipelines.build.runners.local"]
    environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with Popen(command, 0, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, process_group=0) as driver:
        assert driver.stdin
        assert driver.stdout
        assert driver.stderr
        log: deque[bytes] = deque(maxlen=_LOG_LINES)  # Not a file: it must work when the disk is full.
        listener = threading.Thread(target=log.extend, args=[driver.stderr], daemon=True)
        listener.start()
        try:
            with suppress(BrokenPipeError):
                pickle.dump(request, driver.stdin)
            driver.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(driver.pid, signal.SIGKILL)
            listener.join()
        if driver.returncode:
            cause = driver.stdout.readline().decode(errors="replace").strip()
            error = stopped(request.plan.out, cause or f"Beam's driver {describe_exit(driver.returncode)}")
            error.add_note(redact(b"".join(log).decode(errors="replace")))
            raise error


def stopped(out: Location, reason: str) -> BoxscribeError:
    """The error for what `describe_failure` gave. A worker's bad input is bad input still, which no retry mends."""
    kind, _, message = reason.removeprefix("boxscribe.errors.").partition(": ")
    if kind in _EXPLAINED:
        return _EXPLAINED[kind](f"The build of {out} stopped: {message}.")
    return InfrastructureError(f"The build of {out} stopped: {reason}. Run the same command again to resume it.")


def describe_failure(error: Exception) -> str:
    """Beam puts a worker's whole traceback into the message. Its last line is the cause."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    cause = lines[-1].partition(" [while running")[0].rstrip(".")
    return f"{type(error).__name__}: {cause}" if type(error) in _EXPLAINED.values() else cause


def describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed, perhaps for lack of memory"
    return f"ended by signal {-code}" if code < 0 else f"ended with exit code {code}"

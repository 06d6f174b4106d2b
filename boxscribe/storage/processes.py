"""Identify this process, so that another one on the same machine can tell that it has ended."""

import hashlib
import os
import socket
from contextlib import suppress
from pathlib import Path


def process_id() -> str:
    return f"{os.getpid()}@{_machine()}"


def has_ended(process: str) -> bool:
    """Whether the process with this `process_id` has surely ended. Of another machine's, nothing is known."""
    pid, _, machine = process.partition("@")
    if machine != _machine() or not pid.isdecimal():
        return False
    try:
        os.kill(int(pid), 0)
        # A killed process stays a zombie until its parent waits for it.
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    except ProcessLookupError:
        return True
    except (OSError, OverflowError):
        return False


def _machine() -> str:
    """A hash of what gives a process's number its meaning. Containers may share a host name, but not their numbers."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts.append(str(Path("/proc/self/ns/pid").readlink()))
    with suppress(OSError):
        parts.append(Path("/proc/sys/kernel/random/boot_id").read_text())
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

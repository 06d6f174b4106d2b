import subprocess
import sys

SCRIPT = """
import os, signal
from boxscribe.training.data.parallel import map_in_processes

results = map_in_processes(lambda _: bytes(10_000_000), range(99), 2)
next(results)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_processes_end_with_a_parent_that_is_killed():
    """They hold its standard output, so this waits for as long as they live."""
    assert subprocess.run([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, timeout=120).returncode == -9

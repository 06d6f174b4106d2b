"""A process that a test starts, follows and ends."""

from contextlib import suppress
from subprocess import PIPE

import psutil

from tests.servers import wait_until


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for one in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                one.kill()


class Program:
    """A process with its log, in a working directory of its own."""

    def __init__(self, command, folder, environment):
        folder.mkdir()
        self._log = folder / "log"
        with self._log.open("wb") as log:
            self.process = psutil.Popen(command, cwd=folder, env=environment, stdin=PIPE, stdout=log, stderr=log)

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, condition, what):
        def is_met():
            ended = self.process.poll() is not None
            result = condition()
            assert result or not ended, f"it ended before {what}:\n{self.log}"
            return result

        return wait_until(is_met, what, seconds=900)

    def wait_for_log(self, text):
        self.wait_for(lambda: text in self.log, f"it logged '{text}'")

    def wait(self):
        """Wait for its end, and return its exit code."""
        return self.process.wait(900)

    def close(self):
        if self.process.poll() is None:
            kill_tree(self.process)
        self.process.communicate()

"""A Ray cluster of several nodes on loopback. This process never connects to it."""

import os
import re
import secrets
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from tests.programs import Program, kill_tree

ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "AWS_EC2_METADATA_DISABLED": "true",
    "PYTHONUNBUFFERED": "1",
    "RAY_AUTH_MODE": "token",
    "RAY_worker_niceness": "0",
    "RAY_memory_monitor_refresh_ms": "0",
    # A dead node refuses at once, so it is missed in 2 s. A slow one gets minutes.
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_failure_threshold": "4",
    "RAY_health_check_timeout_ms": "60000",
    "RAY_agent_register_timeout_ms": "300000",
    "RAY_worker_register_timeout_seconds": "300",
}


def descendants(process, title=""):
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] * " ".join(child.cmdline()).startswith(title)
    return found


class Nodes:
    """A head without CPUs, as under KubeRay, and nodes of one CPU. A node is its raylet's process."""

    def __init__(self, stack):
        self.drivers = stack.enter_context(ExitStack())
        # A socket's path must be short.
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)))
        (self._folder / "ray_bootstrap_config.yaml").write_text("{}")  # Or the head asks cloud metadata services.
        self.environment = {
            # The private cluster of other tests leaves its settings in this process.
            **{name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "BOXSCRIBE_"))},
            **ENVIRONMENT,
            "HOME": str(self._folder),
            "RAY_TMPDIR": str(self._folder),
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }
        self._launcher = stack.enter_context(
            self._run([sys.executable, "-P", Path(__file__).with_name("node_launcher.py")])
        )
        self.head, self.nodes = self._start(cpus=0), []

    def drive(self, command):
        """Run a command as Ray's job server does."""
        return self.drivers.enter_context(self._run(command, RAY_ADDRESS=self.address))

    def add_node(self):
        self.nodes.append(self._start(cpus=1))

    def kill_node(self):
        kill_tree(self.nodes.pop())

    def workers(self):
        """Each node's training workers."""
        return [descendants(node, "ray::RayTrainWorker") for node in self.nodes]

    def _run(self, command, **variables):
        return closing(Program(command, self._folder / secrets.token_hex(4), self.environment | variables))

    def _start(self, cpus):
        launcher, before = self._launcher, len(self._launcher.log)
        os.write(launcher.process.stdin.fileno(), b"%d\n" % cpus)
        found = launcher.wait_for(
            lambda: re.search(r"started node (\d+) of (.+)\n", launcher.log[before:]), "a node started"
        )
        self.address = found[2]
        return psutil.Process(int(found[1]))


@contextmanager
def ray_nodes(count):
    with ExitStack() as stack:
        cluster = Nodes(stack)
        for _ in range(count):
            cluster.add_node()
        yield cluster

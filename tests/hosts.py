"""Separate hosts on this machine, made of Linux namespaces, on a network that leads nowhere else.

Each has its own address, name, processes, home, /tmp, /run and /dev/shm. They share the rest of the disk.
"""

import os
import shlex
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from tests.programs import Program
from tests.servers import program

ROOT = Path(__file__).parents[1]

_FILES = "hosts", "resolv.conf"
_NAMESPACES = "--net", "--uts", "--ipc", "--mount", "--pid"
# The first process waits for the end of its input, so a host can't outlive the tests. `exit` keeps the shell there.
_WAIT = "echo ready; cat; exit"


class _Namespaces:
    def __init__(self, flags, setup):
        command = [program("unshare"), *flags, "--fork", "--kill-child", "bash", "-ec", f"{setup}\n{_WAIT}"]
        self._process = psutil.Popen(command, stdin=PIPE, stdout=PIPE, stderr=subprocess.STDOUT, text=True)
        if (said := self._process.stdout.readline()) != "ready\n":
            raise OSError(said + self._process.communicate()[0])
        [self.init] = self._process.children()

    def ip(self, *commands):
        command = [program("nsenter"), f"--target={self.init.pid}", "--net", program("ip"), "-batch", "-"]
        result = subprocess.run(command, input="\n".join(commands), capture_output=True, text=True)
        if result.returncode:
            raise OSError(result.stderr)

    def close(self):
        if self._process.poll() is None:
            self.init.kill()
            self._process.communicate()


class Host(_Namespaces):
    def __init__(self, network, name):
        self.name, self.address, self._network = name, network.addresses[name], network
        self._folder = folder = network.shared / name
        self._programs = []
        (folder / "home").mkdir(parents=True)
        (folder / "home/ray_bootstrap_config.yaml").write_text("{}")  # Or Ray's head asks cloud metadata services.
        # As on Debian, a host's own name is a loopback address to it.
        addresses = {"localhost": "127.0.0.1", **network.addresses, name: "127.0.1.1"}
        (folder / "hosts").write_text("".join(f"{address} {known}\n" for known, address in addresses.items()))
        (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        (folder / "tmp").mkdir()
        (folder / "tmp").chmod(0o1777)
        setup = [["hostname", name], *(["mount", "--bind", folder / file, f"/etc/{file}"] for file in _FILES)]
        for needed in (network.shared, ROOT, Path(sys.prefix)):
            if needed.is_relative_to("/tmp"):
                setup.append(["mount", "--mkdir", "--bind", needed, folder / needed.relative_to("/")])
        setup.append(["mount", "--rbind", folder / "tmp", "/tmp"])
        setup += (["mount", "--types=tmpfs", "tmpfs", place] for place in ("/run", "/dev/shm"))
        super().__init__([*_NAMESPACES, "--mount-proc"], "\n".join(shlex.join(map(str, words)) for words in setup))

    def start(self, script):
        """Start a shell script in the shared folder, in the environment of a fresh login with boxscribe installed."""
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "HOME": str(self._folder / "home"),
            "LANG": "C.UTF-8",
        }
        enter = [program("nsenter"), f"--target={self.init.pid}", *_NAMESPACES, f"--wdns={self._network.shared}"]
        folder = self._folder / f"program-{len(self._programs)}"
        self._programs.append(Program([*enter, "bash", "-ec", script], folder, environment))
        return self._programs[-1]

    def run(self, script):
        """Run a shell script that must succeed, and return its output."""
        started = self.start(script)
        assert started.wait() == 0, started.log
        return started.log

    def processes(self, title):
        """The host's processes whose program, or title, has this in its name."""
        namespace, found = Path(f"/proc/{self.init.pid}/ns/pid").readlink(), []
        for process in psutil.process_iter(["cmdline"]):
            try:
                if Path(f"/proc/{process.pid}/ns/pid").readlink() == namespace:
                    found += [process] * (title in "".join((process.info["cmdline"] or [])[:1]))
            except OSError:  # It has ended.
                continue
        return found

    def cut_off(self):
        """Lose its packets, and tell nobody."""
        self._network.switch.ip(f"link set {self.name} nomaster")

    def close(self):
        for started in self._programs:
            started.close()
        super().close()


class Network:
    def __init__(self, stack, shared, names):
        self.shared = shared
        self.addresses = {name: f"10.77.0.{number}" for number, name in enumerate(names, start=1)}
        self.switch = stack.enter_context(closing(_Namespaces(["--net", "--pid"], "")))
        self.switch.ip("link add bridge0 type bridge", "link set bridge0 up")
        self.hosts = [stack.enter_context(closing(Host(self, name))) for name in names]
        for host in self.hosts:
            host.ip(f"link add eth0 type veth peer name {host.name} netns {self.switch.init.pid}")
            host.ip("link set lo up", f"address add {host.address}/24 dev eth0", "link set eth0 up")
            self.switch.ip(f"link set {host.name} master bridge0 up")


@contextmanager
def separate_hosts(shared, *names):
    """Yield a host for each name. `shared` is a folder that they all have. Skips where they can't be made."""
    with ExitStack() as stack:
        try:
            network = Network(stack, shared, names)
        except OSError as error:
            pytest.skip(f"this machine can't make hosts of Linux namespaces, which needs root: {error}")
        yield network.hosts

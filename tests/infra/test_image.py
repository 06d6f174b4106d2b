"""Build the `cpu` image with buildah, which needs no Docker engine, and run the demo in it.

No image registry is needed either: Debian with its Python 3.11 stands in for the base image.
"""

import json
import os
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.servers import program

ROOT = Path(__file__).parents[2]
CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")]


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout.strip()


@pytest.fixture
def buildah(tmp_path):
    """The command, with a store of its own, which is gigabytes."""
    yield program("buildah"), "--storage-driver=vfs", f"--root={tmp_path}/store", f"--runroot={tmp_path}/run"
    shutil.rmtree(tmp_path)


def make_base(buildah):
    """A base image that trusts this machine's certificates, and has its settings for pip."""
    container = run(*buildah, "from", "scratch")
    root = Path(run(*buildah, "mount", container))
    packages = "ca-certificates,python3-venv,python-is-python3"
    run(program("debootstrap"), "--variant=minbase", f"--include={packages}", "bookworm", root)
    shutil.copy(ssl.get_default_verify_paths().cafile, root / CERTIFICATES)
    settings = {name: os.environ[name] for name in ("PIP_INDEX_URL", "PIP_FIND_LINKS") if name in os.environ}
    settings |= {"PIP_CERT": f"/{CERTIFICATES}", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    run(*buildah, "config", *(f"--env={name}={value}" for name, value in settings.items()), container)
    return run(*buildah, "commit", "--quiet", "--rm", container, "localhost/base")


def local_torch():
    """Options that take PyTorch from the folder `PIP_FIND_LINKS` and not from its index, if that has it."""
    folder = os.environ.get("PIP_FIND_LINKS")
    if folder and any(Path(folder).glob("torch-*+cpu-*.whl")):
        return f"--volume={folder}:{folder}:ro", f"--build-arg=TORCH_INDEX=file://{folder}"
    return ()


def test_the_cpu_image_runs_the_demo_offline_as_its_own_user(buildah):
    options = "--isolation=chroot", f"--from={make_base(buildah)}", "--pull-never", *local_torch()
    run(*buildah, "build", *options, f"--file={ROOT}/infra/Dockerfile", "--target=cpu", "--tag=localhost/cpu", ROOT)
    entrypoint = json.loads(run(*buildah, "inspect", "--type=image", "localhost/cpu"))["OCIv1"]["config"]["Entrypoint"]
    container = run(*buildah, "from", "--pull-never", "localhost/cpu")
    offline = program("unshare"), "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"
    inside = *offline, *buildah, "run", "--isolation=chroot", container, "--"

    assert "writer:" in run(*inside, *entrypoint, "demo")
    assert run(*inside, "stat", "--format=%u %U", "boxscribe-demo/summary.json") == "10001 boxscribe"
    # What KubeRay calls in the pods.
    run(*inside, "bash", "-c", "wget --version && ray job submit --help && ray kuberay-autoscaler --help")

"""The manifests, on a real API server with no nodes."""

import gzip
import json
import re
import shlex
import subprocess
from functools import partial
from pathlib import Path

import pytest
import yaml

from tests.manuals import documented
from tests.real import SHARED
from tests.servers import free_ports, program, running, wait_until

FOLDER = Path(__file__).parents[2] / "infra" / "kubernetes"
LAUNCHER = "--as=system:serviceaccount:boxscribe:launcher"
END = "2026-01-08T09:00:00Z"

KUBERAY_CRD = SHARED / "data/kuberay/ray.io_rayjobs.yaml.gz"
# KubeRay's definition isn't packaged anywhere. Without it, this one lets the launcher's commands run.
UNCHECKED_CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rayjobs.ray.io}
spec:
  group: ray.io
  scope: Namespaced
  names: {kind: RayJob, plural: rayjobs}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    client, peer, api = free_ports(3)
    (folder / "tokens.csv").write_text("admin,admin,1,system:masters\n")
    subprocess.run([program("openssl"), "genrsa", "-out", folder / "key.pem", "2048"], check=True, capture_output=True)
    etcd = [
        *(program("etcd"), f"--data-dir={folder}/etcd", "--unsafe-no-fsync"),
        *(f"--{kind}-client-urls=http://127.0.0.1:{client}" for kind in ("listen", "advertise")),
        f"--listen-peer-urls=http://127.0.0.1:{peer}",
    ]
    server = [
        *(program("kube-apiserver"), f"--etcd-servers=http://127.0.0.1:{client}", f"--cert-dir={folder}"),
        *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={api}"),
        *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--authorization-mode=RBAC"),
        *(f"--token-auth-file={folder}/tokens.csv", "--service-account-issuer=https://127.0.0.1"),
        *(f"--service-account-{kind}-file={folder}/key.pem" for kind in ("key", "signing-key")),
    ]
    connect = [program("kubectl"), f"--server=https://127.0.0.1:{api}", "--token=admin", "--insecure-skip-tls-verify"]

    def call(*arguments, given=None):
        command = [*connect, "--namespace=boxscribe", *arguments]
        return subprocess.run(command, input=given, capture_output=True, text=True, env={"HOME": str(folder)})

    with running(etcd, folder / "etcd.log"), running(server, folder / "server.log"):
        wait_until(lambda: call("get", "--raw=/readyz").returncode == 0, "the API server")
        applied = call("apply", f"--kustomize={FOLDER}", "--validate=strict", "--warnings-as-errors")
        assert (applied.returncode, applied.stderr) == (0, "")
        call("create", "serviceaccount", "default")
        yield call


def test_the_rayjobs_pods_are_valid_and_restricted(kubectl):
    job = yaml.safe_load((FOLDER / "rayjob.yaml").read_text())["spec"]
    groups = [job["rayClusterSpec"]["headGroupSpec"], *job["rayClusterSpec"]["workerGroupSpecs"]]
    create = partial(kubectl, "create", "--filename=-", "--dry-run=server", "--validate=strict")
    for template in [job["submitterPodTemplate"], *(group["template"] for group in groups)]:
        pod = json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, **template})
        assert create(given=pod).stderr == ""
    assert "unknown field" in create(given=pod.replace("tolerations", "toleration")).stderr
    assert "PodSecurity" in create(given=pod.replace('"runAsNonRoot": true', '"runAsNonRoot": false')).stderr


@pytest.fixture(scope="module")
def rayjobs(kubectl):
    """Define the RayJob resource, and return the RayJob's text."""
    definition = gzip.decompress(KUBERAY_CRD.read_bytes()).decode() if KUBERAY_CRD.is_file() else UNCHECKED_CRD
    assert kubectl("create", "--filename=-", given=definition).stderr == ""
    wait_until(lambda: kubectl("get", "rayjobs").returncode == 0, "the RayJob resource")
    return (FOLDER / "rayjob.yaml").read_text()


@pytest.fixture(scope="module")
def launcher(kubectl):
    """The CronJob's job, and the arguments of its steps in order."""
    job = json.loads(kubectl("get", "cronjob/retrain", "--output=json").stdout)["spec"]["jobTemplate"]["spec"]
    pod = job["template"]["spec"]
    return job, {step["name"]: step["args"] for step in (*pod["initContainers"], *pod["containers"])}


@pytest.mark.skipif(not KUBERAY_CRD.is_file(), reason="KubeRay's definition isn't in ../shared/data/kuberay")
def test_the_rayjob_is_valid_for_kuberay(kubectl, rayjobs):
    create = partial(kubectl, "create", "--filename=-", "--dry-run=server", "--validate=strict", "--output=json")
    created = create(given=rayjobs.replace("name: retrain", "name: trial"))
    assert created.stderr == ""
    cluster = json.loads(created.stdout)["spec"]["rayClusterSpec"]
    assert (cluster["authOptions"]["mode"], cluster["autoscalerOptions"]["version"]) == ("token", "v2")
    assert "unknown field" in create(given=rayjobs.replace("authOptions", "authOption")).stderr
    assert "Unsupported value" in create(given=rayjobs.replace("version: v2", "version: v3")).stderr


def test_the_documented_commands_create_what_the_pods_refer_to(kubectl, rayjobs, tmp_path):
    (tmp_path / "storage.env").write_text("AWS_ACCESS_KEY_ID=invented\n")
    for line in documented("schedule.md", "kubectl apply"):
        line = line.replace("infra/kubernetes", str(FOLDER)).replace("storage.env", f"{tmp_path}/storage.env")
        assert kubectl(*shlex.split(line)[1:]).stderr == ""
    [head] = yaml.safe_load(rayjobs)["spec"]["rayClusterSpec"]["headGroupSpec"]["template"]["spec"]["containers"]
    assert kubectl("get", "secret", head["envFrom"][0]["secretRef"]["name"]).returncode == 0
    [contact] = [one["valueFrom"]["configMapKeyRef"] for one in head["env"] if one["name"] == "BOXSCRIBE_CONTACT"]
    assert json.loads(kubectl("get", "configmap", contact["name"], "--output=json").stdout)["data"][contact["key"]]


@pytest.mark.parametrize(
    ("status", "failing_step"),
    [
        ({}, "submitted"),  # There is no operator.
        ({"jobDeploymentStatus": "ValidationFailed"}, "submitted"),
        ({"jobDeploymentStatus": "Running"}, "submitted"),  # The submitter's pod never starts.
        ({"jobDeploymentStatus": "Failed", "endTime": END}, "submitted"),  # Nor does the head's.
        ({"jobStatus": "RUNNING"}, "wait"),
        ({"jobStatus": "FAILED", "endTime": END}, "verdict"),
        ({"jobStatus": "SUCCEEDED", "endTime": END}, None),
    ],
)
def test_the_launcher_succeeds_only_if_the_rayjob_does(kubectl, rayjobs, launcher, status, failing_step):
    def succeeds(name, arguments):
        result = kubectl(LAUNCHER, *(word.replace("=/rayjob", f"={FOLDER}") for word in arguments), *short_wait(name))
        if name == "start":
            patch = f"--patch={json.dumps({'status': status})}"
            assert kubectl("patch", "rayjob/retrain", "--type=merge", "--subresource=status", patch).stderr == ""
        return result.returncode == 0

    def short_wait(name):
        return ["--timeout=1s"] * (name == failing_step)

    assert (
        next((name for name, arguments in launcher[1].items() if not succeeds(name, arguments)), None) == failing_step
    )


def test_a_rayjob_that_never_starts_fails_the_cronjob_within_the_hour(rayjobs, launcher):
    job, steps = launcher
    minutes = {name: int(re.fullmatch(r"--timeout=(\d+)m", steps[name][-1])[1]) for name in ("clear", "submitted")}
    assert list(steps)[:3] == ["clear", "start", "submitted"]
    assert (job["backoffLimit"] + 1) * (sum(minutes.values()) + 2) < 60  # With 2 to start each attempt's pod.
    assert yaml.safe_load(rayjobs)["spec"]["preRunningDeadlineSeconds"] < 60 * minutes["submitted"]


def test_the_launcher_may_do_no_more_than_its_job(kubectl, rayjobs):
    for action in (["get", "secrets"], ["create", "pods"], ["delete", "rayjobs/another"]):
        assert kubectl(LAUNCHER, "auth", "can-i", *action).stdout == "no\n"

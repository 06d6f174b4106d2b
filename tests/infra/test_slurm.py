"""`retrain.sbatch` on a real Slurm of separate hosts, submitted as docs/schedule.md says."""

import json
import os
import re
import shlex

import pytest

from boxscribe.demo.dump import write_dump
from boxscribe.storage.location import Location
from tests.hosts import ROOT, separate_hosts
from tests.manuals import documented
from tests.servers import program, wait_until

pytestmark = pytest.mark.integration

SCRIPT = "infra/slurm/retrain.sbatch"

SLURM_CONF = """
ClusterName=test
SlurmctldHost=login({login.address})
StateSaveLocation=/run/slurmctld
SlurmdSpoolDir=/tmp/slurmd
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
AuthInfo=cred_expire=10 # How long a requeued job waits.
MessageTimeout=60
GresTypes=gpu
NodeName=DEFAULT CPUs=1 RealMemory=1000000 Gres=gpu:2
NodeName=node1 NodeAddr={nodes[0].address}
NodeName=node2 NodeAddr={nodes[1].address}
PartitionName=all Nodes=ALL Default=YES
"""

CONFIG = """
version = 1
out = "registry"

[datasets.en]
dumps = "en.xml.bz2"
workers = 1

[models.planner]
model = "gsc"
datasets = ["en"]
preset = "tiny"
set = { epochs = 3, checkpoint_steps = 2 }
address = "auto"
workers = 2
"""


class Slurm:
    """A login host, which has the controller, and two nodes of one CPU. Any device passes for a GPU."""

    def __init__(self, folder, login, *nodes):
        self.login, self.nodes, self._folder = login, nodes, folder
        (folder / "etc").mkdir()
        (folder / "etc/slurm.conf").write_text(SLURM_CONF.format(login=login, nodes=nodes))
        (folder / "etc/gres.conf").write_text("Name=gpu File=/dev/zero\nName=gpu File=/dev/full\n")
        (folder / "etc/munge.key").write_bytes(os.urandom(128))
        (folder / "etc/munge.key").chmod(0o600)
        for host in (login, *nodes):
            host.run(
                "mount --bind etc /etc/slurm; mkdir /run/munge\n"
                "munged --force --key-file=/etc/slurm/munge.key --log-file=/tmp/munge.log --seed-file=/tmp/seed"
            )
            host.start("slurmctld -D -c" if host is login else "slurmd -D -c")
        wait_until(lambda: login.run("sinfo --noheader --format='%D %T' || true") == "2 idle\n", "Slurm's nodes")

    def submit(self):
        """Run the docs' commands in a job that has been requeued before, as scrontab's have."""
        commands = "\n".join(["export SLURM_RESTART_COUNT=5", *documented("schedule.md", f"sbatch {SCRIPT}")])
        self.login.run(f"sbatch --wait --mem-per-cpu=100 --wrap={shlex.quote(commands)}")

    def job(self, field):
        return re.search(rf"\b{field}=(\S+)", self.login.run("scontrol show job 2"))[1]

    @property
    def log(self):
        file = self._folder / "slurm-2.out"
        return file.read_text() if file.exists() else ""

    def wait_for(self, condition, what):
        def is_met():
            ended = self.job("JobState") in ("COMPLETED", "FAILED")
            result = condition()
            assert result or not ended, f"the job ended before {what}:\n{self.log}"
            return result

        wait_until(is_met, what, seconds=900, pause=0.5)


@pytest.fixture
def slurm(tmp_path):
    """Slurm, with a config, and the script as a user would fit it to these nodes."""
    for name in ("munged", "slurmctld", "slurmd", "sbatch"):
        program(name)
    write_dump(Location.of(tmp_path / "en.xml.bz2"), "en", people=400)
    (tmp_path / "config.toml").write_text(CONFIG)
    (tmp_path / SCRIPT).parent.mkdir(parents=True)
    fitted = re.sub(r"(#SBATCH --nodes)=\d+", r"\1=2", (ROOT / SCRIPT).read_text())
    (tmp_path / SCRIPT).write_text(re.sub(r"(#SBATCH --cpus-per-task)=\d+", r"\1=1", fitted))
    with separate_hosts(tmp_path, "login", "node1", "node2") as hosts:
        yield Slurm(tmp_path, *hosts)


def test_a_job_that_loses_its_head_is_requeued_and_resumes(slurm, tmp_path):
    summary = tmp_path / "registry/summary.json"
    slurm.submit()
    slurm.wait_for(lambda: "epoch 1/" in slurm.log, "its first epoch")
    [server] = slurm.nodes[0].processes("gcs_server")
    settings = server.environ()
    server.kill()
    assert (settings["RAY_USAGE_STATS_ENABLED"], "BOXSCRIBE_CONTACT" in settings) == ("0", True)

    slurm.wait_for(lambda: slurm.job("Restarts") == "1", "it was requeued")
    [failure] = json.loads(summary.read_text())["failures"]
    assert (failure["exit_code"], "The head of the Ray cluster" in failure["message"]) == (3, True)
    assert json.dumps(failure["message"]) in slurm.log

    slurm.wait_for(lambda: slurm.job("JobState") == "COMPLETED", "it was complete")
    assert json.loads(summary.read_text())["models"]["planner"]["outcome"] == "promoted"
    assert (slurm.job("Restarts"), slurm.log.count("starting 2 workers")) == ("1", 2)  # A node has room for one.
    assert "resuming after epoch" in slurm.log
    wait_until(lambda: not any(node.processes("ray") for node in slurm.nodes), "Ray to end with the job", seconds=60)


@pytest.mark.slow
def test_a_job_whose_other_nodes_fail_says_so_and_is_requeued_twice(slurm):
    slurm.nodes[1].run('mount --bind /bin/false "$(command -v ray)"')
    slurm.submit()
    slurm.wait_for(lambda: slurm.job("JobState") == "FAILED", "it failed")
    assert (slurm.job("ExitCode"), slurm.job("Restarts")) == ("3:0", "2")
    assert slurm.log.count("Ray has ended on all the other nodes") == 3

"""Starts a Ray node for each line of input, which gives its CPUs. The first is the head. `nodes.py` runs this."""

import sys

from ray.cluster_utils import Cluster


def add_node(cluster, cpus, attempts=4):
    """On a busy machine, a starting node may give up on its agent after a fixed 15 s."""
    try:
        return cluster.add_node(num_cpus=cpus, include_dashboard=False, include_log_monitor=False, no_monitor=True)
    except Exception:
        if attempts == 1:
            raise
        return add_node(cluster, cpus, attempts - 1)


if __name__ == "__main__":
    cluster = Cluster()
    for line in sys.stdin:
        [raylet] = add_node(cluster, int(line)).all_processes["raylet"]
        print(f"started node {raylet.process.pid} of {cluster.address}", flush=True)

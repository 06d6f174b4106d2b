"""Training on Ray: the cluster, its capacity, and the restart loop."""

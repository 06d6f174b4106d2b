"""Decide whether work runs in this process or on Ray's workers."""

import sys

from boxscribe.options import Resources
from boxscribe.training.ray_train.cluster import is_private


def needs_ray(resources: Resources) -> bool:
    """Whether there are several workers, or a cluster to join: one named by an address, or by the calling program."""
    is_connected = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return resources.workers > 1 or bool(resources.address) or (is_connected and not is_private())

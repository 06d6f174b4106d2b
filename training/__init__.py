"""From datasets to models, and from models to sentences, plans and scores."""

import os

# OpenMP reads these once, as PyTorch is imported. By default its threads spin for milliseconds while they wait, which
# makes two trainings on the same cores many times slower. docs/speed.md has the times.
if not os.environ.keys() & {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"}:
    os.environ.update(OMP_WAIT_POLICY="PASSIVE", GOMP_SPINCOUNT="1000")

"""The Beam job that turns dumps into a dataset. `build.py` is the entry point, and `pipeline.py` the pipeline."""

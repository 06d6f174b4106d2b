"""Running the pipeline: Beam's options, the driver's subprocess, local worker processes, and Dask."""

"""Running the pipeline: Beam's options, local worker processes, and Dask."""

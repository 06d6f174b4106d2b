"""The work of each of the pipeline's five transforms, as plain functions and classes."""

"""The pipeline's five transforms, one a file."""

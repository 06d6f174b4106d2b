"""Files and folders on any fsspec file system, with retries for remote ones."""

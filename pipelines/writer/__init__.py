"""Writing a dataset: its shards, manifest and card."""

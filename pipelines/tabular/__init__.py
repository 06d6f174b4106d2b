"""The reader of users' files, for `import`, `describe` and `score`: CSV, TSV, Excel, JSON, JSON Lines and Parquet."""

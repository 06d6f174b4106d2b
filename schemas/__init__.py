"""The formats that the stages share: rows, manifests, check results, markers and tokens."""

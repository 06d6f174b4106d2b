"""Download a wiki's dump from Wikimedia or a mirror. `fetch.py` is the entry point."""

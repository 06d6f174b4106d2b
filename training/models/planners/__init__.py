"""Models that choose and order a table's tokens."""

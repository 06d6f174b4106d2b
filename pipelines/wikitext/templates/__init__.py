"""A wiki's own template pages: the store that holds them, and their expansion."""

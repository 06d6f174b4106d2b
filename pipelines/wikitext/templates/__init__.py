"""A wiki's own template pages: the table that holds them, and their expansion."""

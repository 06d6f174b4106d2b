"""`lang check`: run a pack on a sample of a dump, and suggest improvements."""

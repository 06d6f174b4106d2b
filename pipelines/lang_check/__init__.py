"""`lang check`: try a pack on a sample of a dump, and say what would improve it."""

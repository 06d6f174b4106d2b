"""The routine checks, grouped by what they look at. A check is one decorated function in one of these modules."""

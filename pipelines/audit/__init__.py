"""The audit: the routine checks and deeper ones, a dataset's profile and drift, and an HTML report."""

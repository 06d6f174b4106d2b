"""The audit's HTML report: its page, plots and example rows."""

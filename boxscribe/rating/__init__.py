"""Blind ratings by people: the sheets that they fill, and the tally of what they wrote."""

"""Scoring a run, or another system's output, on a split."""

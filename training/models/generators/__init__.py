"""Models that write a sentence."""

"""Faster equivalents of some operations, for training on a CPU."""

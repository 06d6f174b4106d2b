"""Inference of each section of a pack from the sampled articles."""

"""Rendering templates by a pack's rules."""

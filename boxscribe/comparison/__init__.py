"""Compare systems on one split: scores, significance, and a page with their outputs side by side."""

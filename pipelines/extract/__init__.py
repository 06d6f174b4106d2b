"""From a page to a row: its table, its first sentence, and their labels."""

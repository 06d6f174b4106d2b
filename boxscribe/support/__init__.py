"""The checker: what a table supports of a sentence, and the sentence without the rest."""

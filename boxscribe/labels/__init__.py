"""Content-selection and content-plan labels, from an alignment of the table with the sentence."""

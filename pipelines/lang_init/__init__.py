"""`lang init`: draft a language pack from a dump alone, with no built-in knowledge of any language."""

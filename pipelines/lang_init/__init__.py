"""Draft a language pack from a dump alone. Nothing here knows a word or a template of any one language."""

"""What wiki markup looks like where it has been left in text."""

MARKUP = (
    r"\[\[|\]\]|\{\{|\}\}|\{\||\|\}|'''|<!--|-->|__[A-Z]+__|&(?:[a-z]{2,8}|#\d+|#x[0-9a-fA-F]+);"
    r"|</?(?:ref|br|small|span|div|sup|sub|nowiki|li|ul|font|center|b|i|p)\b|\b\d+px\b|\|\s*\w+\s*="
)
"""For Python's `re` and for RE2 alike."""

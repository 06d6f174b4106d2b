"""A regex for wiki markup that was left in rendered text."""

MARKUP = (
    r"\[\[|\]\]|\{\{|\}\}|\{\||\|\}|'''|<!--|-->|__[A-Z]+__|&(?:[a-z]{2,8}|#\d+|#x[0-9a-fA-F]+);"
    r"|</?(?:ref|br|small|span|div|sup|sub|nowiki|li|ul|font|center|b|i|p)\b|\b\d+px\b|\|\s*\w+\s*="
)
"""Valid in both Python's `re` and RE2."""

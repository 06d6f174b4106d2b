"""Keep control characters in results from reaching a terminal. Unlike messages, results aren't redacted."""

_SPACES = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}


def plain(text: object) -> str:
    """The text on one line, with a space for each control character."""
    return str(text).translate(_SPACES)


def plain_json(text: str) -> str:
    """The same JSON value, with escapes for the control characters that JSON allows as they are."""
    return text.translate(_JSON_ESCAPES)

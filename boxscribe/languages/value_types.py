"""The types of a pack's values that have a short form or a check."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator


def _split_names(value: Any) -> Any:
    return [name.strip() for name in re.split(r"[|\n]", value) if name.strip()] if isinstance(value, str) else value


def _check_regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is not a regular expression ({error})") from None
    return pattern


Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]
"""A list, or one string with `|` or a line end between names."""
Words = Annotated[tuple[str, ...], BeforeValidator(lambda value: value.split() if isinstance(value, str) else value)]
"""A list, or one string with spaces between words."""
Formats = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Regex = Annotated[str, AfterValidator(_check_regex)]

"""Remove credentials from URLs, and from text that quotes a library, a server or the user."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

HIDDEN = "[hidden]"

# AWS's secret keys may hold a slash, so after `user:` only a port number distinguishes a path from a password.
_USER = re.compile(r"(?<=://)(?:[^/]*|[^/@:\[]*:(?!\d+/|:)[^@]*)@")
_WEB_QUERY = re.compile(r"(https?://[^?]*)\?.*")
_URL = re.compile(r"\b(\w+://[^\s'\"]+?)(?=[.,:;)]*(?:[\s'\"]|$))")
_SECRET_NAME = re.compile(r"(?i)(?:^|_)(?:secret|token|password|key|key_id|connection_string)$")
_ASSIGNMENT = re.compile(
    r"""
    (   --\w*(?:secret|token|password|_key|_key_id|connection_string) =                    # an option
      | \b[A-Z_]*(?:SECRET|TOKEN|PASSWORD|_KEY|_KEY_ID) (?: = | \\?["']\s*:\s*\\?["'] )    # a variable, also in JSON
    ) [^\s'",\\]+
    """,
    re.VERBOSE,
)
_MIN_SECRET_LENGTH = 8
"""Shorter values aren't hidden, as they may be ordinary words, such as gcsfs's token "anon"."""


def public_url(url: str) -> str:
    """The URL without its user, password and signature."""
    return _USER.sub("", _WEB_QUERY.sub(r"\1", url))


def has_user(url: str) -> bool:
    return bool(_USER.search(url))


def redact(text: str) -> str:
    """The text without the credentials of its URLs, options and variables, and without those this process holds."""
    text = _ASSIGNMENT.sub(rf"\1{HIDDEN}", _URL.sub(lambda url: public_url(url[1]), text))
    storage_options = getattr(sys.modules.get("fsspec.config"), "conf", {})
    for secret in sorted({*_secrets(os.environ), *_secrets(storage_options)}, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text


def _secrets(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _secrets(value)
        elif isinstance(value, str) and len(value) >= _MIN_SECRET_LENGTH and _SECRET_NAME.search(name):
            yield value

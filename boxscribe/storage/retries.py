"""Retry a remote store's transient errors, and translate its permanent ones into errors with a remedy.

s3fs and gcsfs retry a request for some seconds, and then raise whatever their HTTP client raised. They and their
clients are optional, so their errors are recognised here by name.
"""

import logging
import os
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential

from boxscribe.errors import AccessError, BoxscribeError, InputError, StorageError
from boxscribe.redaction import redact

TIMEOUT_VARIABLE = "BOXSCRIBE_PATIENCE"

T = TypeVar("T")

_log = logging.getLogger(__name__)

_DEFAULT_TIMEOUT_SECONDS = 300
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 20

_TRANSIENT = {
    *("ConnectionError", "TimeoutError"),  # Python's, and those of botocore and requests
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
    *("HTTPClientError", "IncompleteReadError", "ResponseParserError", "FlexibleChecksumError"),  # botocore
    *("RequestTimeout", "IncompleteBody", "BadDigest", "NoSuchUpload", "OperationAborted"),  # S3's codes
    *("ChecksumError", "TransportError"),  # gcsfs and google-auth
    *("408", "429", "500", "502", "503", "504"),
}
_NO_CREDENTIALS = {
    *("NoCredentialsError", "PartialCredentialsError", "ProfileNotFound"),
    *("DefaultCredentialsError", "RefreshError"),
}
_DENIED = {"PermissionError", "Forbidden", "401", "403"}


def retry_timeout() -> float:
    """The seconds to wait for a store that fails, or for a cluster that has no workers."""
    text = os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT_SECONDS
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise InputError(f"{TIMEOUT_VARIABLE} is '{text}'. Set it to a number of seconds.")


def with_retries(action: Callable[[], T], url: object) -> T:
    """Call `action`, retrying transient errors with backoff. Raises only `FileNotFoundError` or a `BoxscribeError`."""
    timeout, backoff = retry_timeout(), wait_exponential(_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)
    # The timeout starts at the first failure. `stop_after_delay` would count a long first upload against it.
    deadline = cache(lambda: time.monotonic() + timeout)

    def warn(state: RetryCallState) -> None:
        if state.outcome and (error := state.outcome.exception()):
            _log.warning("%s: %s. Trying again for up to %.0f s", url, _cause(error), deadline() - time.monotonic())

    try:
        return Retrying(
            retry=retry_if_exception(_is_transient),
            stop=lambda _: deadline() <= time.monotonic(),
            wait=lambda state: min(backoff(state) * random.uniform(0.5, 1), deadline() - time.monotonic()),
            before_sleep=warn,
            reraise=True,
        )(action)
    except (BoxscribeError, MemoryError):
        raise
    except Exception as error:
        # Never `from error`: a traceback would print the client's message, which may hold a signed URL.
        raise _translate(error, url, timeout) from None


def _is_transient(error: BaseException) -> bool:
    return not isinstance(error, BoxscribeError) and not _TRANSIENT.isdisjoint(_codes(error))


def _translate(error: Exception, url: object, timeout: float) -> Exception:
    codes, cause = set(_codes(error)), _cause(error)
    if codes & _TRANSIENT:
        return StorageError(
            f"{url}: the storage kept failing for {timeout:g} s ({cause}). "
            "Check its address and the network, and run the same command again."
        )
    if codes & _NO_CREDENTIALS:
        return AccessError(
            f"{url}: there are no credentials for it ({cause}). Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY "
            "for S3, or GOOGLE_APPLICATION_CREDENTIALS for GCS, wherever boxscribe runs."
        )
    if codes & _DENIED:
        return AccessError(f"{url}: access is denied ({cause}). Check the credentials and their permissions.")
    if "NoSuchBucket" in codes:
        return AccessError(f"{url}: there is no such bucket. Check its name and the endpoint, or create it.")
    if codes & {"FileExpired", "412"}:
        return StorageError(f"{url} was replaced while it was being read. Run the same command again.")
    if codes & {"ValueError", "ParamValidationError", "400"}:
        return AccessError(f"{url}: the request isn't valid ({cause}). Check the URL, the endpoint and the region.")
    if "FileNotFoundError" in codes:
        return FileNotFoundError(f"{url}: no such file")
    return StorageError(f"{url}: the storage failed ({cause}). Run the same command again.")


def _codes(error: BaseException) -> Iterator[str]:
    """The class names, HTTP statuses and S3 codes of the error and of its causes."""
    yield from (kind.__name__ for kind in type(error).__mro__)
    if status := _status(error):
        yield str(status)
    if isinstance(response := getattr(error, "response", None), dict):
        yield response.get("Error", {}).get("Code", "")
    if type(error) is OSError and str(error).startswith("Forbidden"):  # gcsfs's 403
        yield "Forbidden"
    if isinstance(error, FileNotFoundError) and re.fullmatch(r"b/[^/]+/o/?", str(error)):  # gcsfs's 404 for a listing
        yield "NoSuchBucket"
    if error.__cause__ is not None:
        yield from _codes(error.__cause__)


def _cause(error: BaseException) -> str:
    """The root cause in a few words. It is redacted here, as the program's own log handlers may receive it."""
    if error.__cause__ is not None:
        return _cause(error.__cause__)
    if isinstance(response := getattr(error, "response", None), dict):
        details = response.get("Error", {})
        text = details.get("Message") or details.get("Code")
        return redact(f"the server answered {_status(error)}: {text}").rstrip(".")
    if status := _status(error):
        return f"the server answered {status}"
    return " ".join(redact(str(error)).split())[:300].rstrip(".") or type(error).__name__


def _status(error: BaseException) -> int | None:
    if isinstance(response := getattr(error, "response", None), dict):
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    else:
        status = getattr(error, "status", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None

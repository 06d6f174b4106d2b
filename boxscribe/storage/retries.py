"""Tell a remote store's passing faults from its lasting ones. Wait out the first, and explain the second.

s3fs and gcsfs repeat a request for some seconds, and then raise whatever their HTTP client did. Neither they nor
their clients need be installed, so their errors are known here by name.
"""

import logging
import math
import os
import random
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from boxscribe.errors import AccessError, BoxscribeError, InputError, StorageError
from boxscribe.redaction import redact

TIMEOUT_VARIABLE = "BOXSCRIBE_PATIENCE"

T = TypeVar("T")

_log = logging.getLogger(__name__)

_DEFAULT_PATIENCE_SECONDS = 300
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 20

_PASSING = {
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
    """For how many seconds to wait for a store that fails, or for a cluster that has no workers."""
    text = os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_PATIENCE_SECONDS
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise InputError(f"{TIMEOUT_VARIABLE} is '{text}'. Set it to a number of seconds.")
    return seconds


def with_retries(action: Callable[[], T], place: object) -> T:
    """Repeat `action` while its faults may pass. It raises `FileNotFoundError`, or else an error of ours."""
    seconds, wait = retry_timeout(), _FIRST_WAIT_SECONDS
    deadline = None
    while True:
        try:
            return action()
        except (BoxscribeError, MemoryError):
            raise
        except Exception as error:
            signs, cause = set(_signs(error)), _describe(error)
            # Never `from error`: a client's own words, which a traceback would print, may hold a signature.
            if not signs & _PASSING:
                raise _lasting(signs, cause, place) from None
        deadline = deadline or time.monotonic() + seconds
        left = deadline - time.monotonic()
        if left <= 0:
            raise StorageError(
                f"{place}: the storage kept failing for {seconds:g} s ({cause}). "
                "Check its address and the network, and run the same command again."
            )
        _log.warning("%s: %s. Trying again for up to %.0f s", place, cause, left)
        time.sleep(min(wait * random.uniform(0.5, 1), left))
        wait = min(2 * wait, _LONGEST_WAIT_SECONDS)


def _lasting(signs: set[str], cause: str, place: object) -> Exception:
    if signs & _NO_CREDENTIALS:
        return AccessError(
            f"{place}: there are no credentials for it ({cause}). Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY "
            "for S3, or GOOGLE_APPLICATION_CREDENTIALS for GCS, wherever boxscribe runs."
        )
    if signs & _DENIED:
        return AccessError(f"{place}: access is denied ({cause}). Check the credentials, and what they may do there.")
    if "NoSuchBucket" in signs:
        return AccessError(f"{place}: there is no such bucket. Check its name and the endpoint, or create it.")
    if signs & {"FileExpired", "412"}:
        return StorageError(f"{place} was replaced while it was being read. Run the same command again.")
    if signs & {"ValueError", "ParamValidationError", "400"}:
        return AccessError(f"{place}: the request isn't valid ({cause}). Check the URL, the endpoint and the region.")
    if "FileNotFoundError" in signs:
        return FileNotFoundError(f"{place}: no such file")
    return StorageError(f"{place}: the storage failed ({cause}). Run the same command again.")


def _signs(error: BaseException) -> Iterator[str]:
    """The classes, HTTP statuses and S3 codes of the error and of its causes."""
    for link in _chain(error):
        yield from (kind.__name__ for kind in type(link).__mro__)
        if status := _status(link):
            yield str(status)
        if isinstance(response := getattr(link, "response", None), dict):
            yield response.get("Error", {}).get("Code", "")
        if type(link) is OSError and str(link).startswith("Forbidden"):  # gcsfs's 403
            yield "Forbidden"


def _describe(error: BaseException) -> str:
    *_, root = _chain(error)
    if isinstance(response := getattr(root, "response", None), dict):
        said = response.get("Error", {})
        text = said.get("Message") or said.get("Code")
        return redact(f"the server answered {_status(root)}: {text}").rstrip(".")
    if status := _status(root):
        return f"the server answered {status}"
    return " ".join(redact(str(root)).split())[:300].rstrip(".") or type(root).__name__


def _status(error: BaseException) -> int | None:
    if isinstance(response := getattr(error, "response", None), dict):
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    else:
        status = getattr(error, "status", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__

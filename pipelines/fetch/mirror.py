"""The client of a web server that holds dumps. It identifies itself, obeys `Retry-After`, and resumes downloads."""

import logging
import os
import re
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from http import HTTPStatus
from importlib.metadata import version
from typing import cast
from urllib.parse import quote

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

WIKIMEDIA = "https://dumps.wikimedia.org"
CONTACT_VARIABLE = "BOXSCRIBE_CONTACT"

_ATTEMPTS = 7
_MAX_RETRY_AFTER_SECONDS = 3600
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 16


class MissingFileError(InfrastructureError):
    """The server has no such file."""


class Mirror:
    """Wikimedia's server or a mirror of it. Threads may share one, and each `stream` holds one connection."""

    def __init__(self, url: str | None) -> None:
        self.location = Location(check_mirror(WIKIMEDIA if url is None else url))
        self._closed = threading.Event()
        self._session = requests.Session()
        # Ranges count bytes as they are sent, so they must be sent as they are stored.
        self._session.headers.update({"User-Agent": _user_agent(), "Accept-Encoding": "identity"})

    def close(self) -> None:
        """Make the streams of other threads fail at their next chunk, or at once if they are waiting to retry."""
        self._closed.set()
        self._session.close()

    def text(self, path: str) -> str:
        """A listing or another small file. It is empty if the server has none."""
        with suppress(MissingFileError):
            return b"".join(self.stream(path)).decode(errors="replace")
        return ""

    def stream(self, path: str, offset: int = 0) -> Iterator[bytes]:
        """Yield a file from `offset` to its end. Each chunk has its own attempts, so only failures in a row count."""
        file = self.location / path
        chunks = self._request(file, offset)

        def next_chunk() -> bytes:
            if self._closed.is_set():
                raise InfrastructureError(f"{file}: the download was stopped.")
            return next(chunks, b"")

        def reconnect(state: RetryCallState) -> None:
            nonlocal chunks
            _log.warning(f"{file}: {_cause(_error_of(state))}. Trying again in {state.upcoming_sleep:.0f} s")
            chunks = self._request(file, offset)

        retrying = Retrying(
            retry=retry_if_exception_type(requests.RequestException),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_backoff,
            sleep=self._closed.wait,  # type: ignore[arg-type]  # Its result is unused.
            before_sleep=reconnect,
            reraise=True,
        )
        try:
            while chunk := retrying(next_chunk):
                offset += len(chunk)
                yield chunk
        except requests.RequestException as error:
            raise InfrastructureError(f"{file}: {_cause(error)}. Run the same command again to resume.") from None
        finally:
            chunks.close()

    def _request(self, file: Location, offset: int) -> Generator[bytes, None, None]:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        with self._session.get(file.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if offset and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            _check_status(response, file)
            # A server that ignores Range sends it all again.
            sent_from = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
            position = int(sent_from[1]) if sent_from else 0
            for chunk in response.iter_content(_CHUNK_BYTES):
                if new := chunk[max(offset - position, 0) :]:
                    yield new
                position += len(chunk)


def check_mirror(url: str) -> str:
    with suppress(requests.RequestException):
        if url.startswith(("http://", "https://")) and requests.Request("GET", url).prepare():
            return url.rstrip("/")
    raise InputError(f"'{Location(url)}' is not a mirror. Give the http:// or https:// URL above the wikis' folders.")


def _user_agent() -> str:
    contact = quote(os.environ.get(CONTACT_VARIABLE, "").strip(), safe=" @:/;,+=?&#%<>")
    about = "; ".join(filter(None, ["builds table-to-text datasets from dumps", contact]))
    return f"boxscribe/{version('boxscribe')} ({about}) {requests.utils.default_user_agent()}"


def _check_status(response: requests.Response, file: Location) -> None:
    status = response.status_code
    if status in _TRANSIENT_STATUSES:
        response.raise_for_status()
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise MissingFileError(f"{file} is listed, but the server doesn't have it. Try later, or another --mirror.")
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        raise InputError(
            f"{file}: the server refused us ({status}). "
            f"Set {CONTACT_VARIABLE} to your e-mail address or web page, or choose another --mirror."
        )
    if status not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        raise InfrastructureError(f"{file}: the server answered {status}. Try later, or another --mirror.")


def _error_of(state: RetryCallState) -> requests.RequestException:
    return cast(requests.RequestException, state.outcome and state.outcome.exception())


def _backoff(state: RetryCallState) -> float:
    """The seconds to wait: 1, 2, 4 and so on, or longer if the server's `Retry-After` says so."""
    seconds = wait_exponential()(state)
    if (response := _error_of(state).response) is not None:
        with suppress(InvalidHeader):
            return max(seconds, Retry(retry_after_max=_MAX_RETRY_AFTER_SECONDS).get_retry_after(response.raw) or 0)
    return seconds


def _cause(error: requests.RequestException) -> str:
    """The status, or the system's own message, which requests wraps in three layers of its objects' names."""
    if error.response is not None:
        return f"the server answered {error.response.status_code}"
    root: BaseException = error
    while root.__context__:
        root = root.__context__
    return f"the connection failed ({root})"

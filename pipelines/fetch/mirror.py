"""A web server that holds dumps. We say who we are, wait when told to, and go on where we were cut off."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from importlib.metadata import version
from urllib.parse import quote

import requests
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

WIKIMEDIA = "https://dumps.wikimedia.org"
CONTACT_VARIABLE = "BOXSCRIBE_CONTACT"

_RETRY = Retry(total=6, backoff_factor=1, retry_after_max=3600)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 16


class MissingFileError(InfrastructureError):
    """The server has no such file."""


class Mirror:
    """Threads may share one. Each `stream` holds one connection."""

    def __init__(self, url: str | None) -> None:
        self.location = Location(check_mirror(WIKIMEDIA if url is None else url))
        self._closed = threading.Event()
        self._session = requests.Session()
        # Ranges count bytes as they are sent, so they must be sent as they are stored.
        self._session.headers.update({"User-Agent": _user_agent(), "Accept-Encoding": "identity"})

    def close(self) -> None:
        """Streams in other threads fail at their next chunk, or at once if they are waiting to try again."""
        self._closed.set()
        self._session.close()

    def text(self, path: str) -> str:
        """A listing or another small file. It is empty if the server has none."""
        with suppress(MissingFileError):
            return b"".join(self.stream(path)).decode(errors="replace")
        return ""

    def stream(self, path: str, offset: int = 0) -> Iterator[bytes]:
        """A file from `offset` to its end, over as many requests as that takes."""
        file, retry = self.location / path, _RETRY
        while not self._closed.is_set():
            try:
                for chunk in self._request(file, offset):
                    if self._closed.is_set():
                        break
                    offset, retry = offset + len(chunk), _RETRY  # Only failures in a row count.
                    yield chunk
                else:
                    return
            except requests.RequestException as error:
                retry = self._back_off(file, error, retry)
        raise InfrastructureError(f"{file}: the download was stopped.")

    def _request(self, file: Location, offset: int) -> Iterator[bytes]:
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

    def _back_off(self, file: Location, error: requests.RequestException, retry: Retry) -> Retry:
        try:
            retry = retry.increment()
        except MaxRetryError:
            raise InfrastructureError(f"{file}: {_cause(error)}. Run the same command again to resume.") from None
        seconds = max(retry.get_backoff_time(), 1)
        if error.response is not None:
            with suppress(InvalidHeader):
                seconds = max(seconds, retry.get_retry_after(error.response.raw) or 0)
        _log.info(f"{file}: {_cause(error)}. Trying again in {seconds:.0f} s")
        self._wait(seconds)
        return retry

    def _wait(self, seconds: float) -> None:
        self._closed.wait(seconds)


def check_mirror(url: str) -> str:
    with suppress(requests.RequestException):
        if url.startswith(("http://", "https://")) and requests.Request("GET", url).prepare():
            return url.rstrip("/")
    raise InputError(f"'{Location(url)}' is no mirror. Give the http:// or https:// URL above the wikis' folders.")


def _user_agent() -> str:
    contact = quote(os.environ.get(CONTACT_VARIABLE, "").strip(), safe=" @:/;,+=?&#%<>")
    about = "; ".join(filter(None, ["builds table-to-text datasets from dumps", contact]))
    return f"boxscribe/{version('boxscribe')} ({about}) {requests.utils.default_user_agent()}"


def _check_status(response: requests.Response, file: Location) -> None:
    status = response.status_code
    if status in _PASSING_STATUSES:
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


def _cause(error: requests.RequestException) -> str:
    """requests wraps the system's own words in three layers of its objects' names."""
    if error.response is not None:
        return f"the server answered {error.response.status_code}"
    root: BaseException = error
    while root.__context__:
        root = root.__context__
    return f"the connection failed ({root})"

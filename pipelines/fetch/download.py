"""Download parts in parallel, and verify each."""

import hashlib
import io
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import BinaryIO, cast

from boxscribe.pipelines.fetch.folder import ChecksumError, Folder
from boxscribe.pipelines.fetch.mirror import Mirror
from boxscribe.pipelines.fetch.releases import Part, Release
from boxscribe.pipelines.progress import ProgressBar

_log = logging.getLogger(__name__)

CONNECTIONS = 3
"""The number of parallel downloads, which is the most that Wikimedia allows."""


def download(mirror: Mirror, release: Release, parts: Sequence[Part], folder: Folder) -> None:
    sizes, received = [part.size or 0 for part in parts], dict.fromkeys((part.name for part in parts), 0)
    bar = ProgressBar("Downloading", sum(sizes) if all(sizes) else None, "bytes")

    def receive(part: Part) -> None:
        def report(size: int) -> None:
            received[part.name] = size
            bar.update("Downloading", sum(received.values()), note="")

        with folder.receiving(part) as file:
            _append(mirror, f"{release.folder}/{part.name}", part, file, report)

    def receive_or_start_over(part: Part) -> Part:
        try:
            receive(part)
        except ChecksumError:
            _log.warning(f"{part.name} failed its checksum. Downloading it again")
            receive(part)
        return part

    with bar, ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            downloads = [pool.submit(receive_or_start_over, part) for part in parts]
            for count, done in enumerate(as_completed(downloads), start=1):
                _log.info(f"{done.result().name} verified ({count} of {len(parts)})")
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            mirror.close()
            raise


def _append(mirror: Mirror, path: str, part: Part, file: BinaryIO, report: Callable[[int], None]) -> None:
    digest = hashlib.new(part.algorithm, usedforsecurity=False)
    if file.tell():
        file.seek(0)
        hashlib.file_digest(cast(io.BufferedIOBase, file), lambda: digest)
    for chunk in mirror.stream(path, file.tell()):
        file.write(chunk)
        digest.update(chunk)
        report(file.tell())
        if part.size and file.tell() > part.size:
            break
    if digest.hexdigest() != part.checksum:
        raise ChecksumError(
            f"{mirror.location / path} doesn't match its {part.algorithm} checksum. Try later, or another --mirror."
        )

"""Run a pipeline on Beam's Dask runner, which by itself would wait for ever on a cluster that has no workers."""

import math
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.runners.dask.dask_runner import DaskOptions
from distributed import KilledWorker
from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.storage.retries import TIMEOUT_VARIABLE, retry_timeout

MAX_PARTITIONS = 128
"""More partitions make Dask's shuffles costly. Beam's default, 128 units a partition, leaves workers idle."""

_POLL_SECONDS = 0.25


def run_on_dask(pipeline: beam.Pipeline, units: int) -> None:
    dask = pipeline.options.view_as(DaskOptions)
    if not (dask.npartitions or dask.partition_size):
        dask.partition_size = math.ceil(units / MAX_PARTITIONS)
    scheduler = f"Dask scheduler at {dask.address}" if dask.address else f"Dask scheduler of {dask.scheduler_file}"
    if dask.scheduler_file:
        _wait_until(Path(dask.scheduler_file).exists, f"no Dask scheduler wrote {dask.scheduler_file} in")
    try:
        result = pipeline.run()
    except OSError as error:
        raise InfrastructureError(f"the {scheduler} can't be reached") from error

    def is_done() -> bool:
        return all(future.done() for future in result.futures)

    # Closing the client frees its results, which the next build with the same spec would otherwise get as its own.
    with result.client as client:
        try:
            while not is_done():
                _wait_until(lambda: is_done() or _has_workers(client), f"the {scheduler} had no worker for")
                time.sleep(_POLL_SECONDS)
            client.gather(result.futures)
        except CancelledError as error:
            raise InfrastructureError(f"the {scheduler} dropped the job, or went away") from error
        except KilledWorker as error:
            raise InfrastructureError("one task killed several Dask workers, perhaps for lack of memory") from error
        except (RuntimeError, ImportError) as error:
            if isinstance(error, ImportError) or "deserialization" in str(error):
                raise InputError(
                    f"The {scheduler} or a worker can't load the job. Install this version of boxscribe on them all."
                ) from error
            raise


def _wait_until(condition: Callable[[], bool], failure: str) -> None:
    timeout = retry_timeout()
    poll = Retrying(retry=retry_if_not_result(bool), wait=wait_fixed(_POLL_SECONDS), stop=stop_after_delay(timeout))
    try:
        poll(condition)
    except RetryError:
        raise InfrastructureError(f"{failure} {timeout:g} s ({TIMEOUT_VARIABLE})") from None


def _has_workers(client: Any) -> bool:
    try:
        return bool(client.nthreads())
    except OSError as error:
        raise CancelledError from error

"""Run a pipeline on Beam's Dask runner, which by itself would wait for ever on a cluster that has no workers."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskOptions
from distributed import KilledWorker

from boxscribe.errors import InfrastructureError, InputError
from boxscribe.storage.retries import TIMEOUT_VARIABLE, retry_timeout

MAX_PARTITIONS = 128
"""Dask's shuffles take ever more tasks for each partition. Beam's default, 128 units a partition, idles workers."""

_POLL_SECONDS = 0.25


def require_scheduler(flags: Sequence[str]) -> None:
    """Without one, Dask would start a cluster here, with a dashboard that is open to the network."""
    options = DaskOptions(flags)
    if not (options.address or options.scheduler_file):
        raise InputError(
            "The Dask runner needs --dask_client_address or --dask_scheduler_file. "
            "To build on this machine, leave --runner out."
        )


def spread_evenly(options: PipelineOptions, units: int) -> None:
    dask = options.view_as(DaskOptions)
    if not (dask.npartitions or dask.partition_size):
        dask.partition_size = math.ceil(units / MAX_PARTITIONS)


def run_on_dask(pipeline: beam.Pipeline, options: PipelineOptions) -> None:
    dask = options.view_as(DaskOptions)
    scheduler = f"Dask scheduler at {dask.address}" if dask.address else f"Dask scheduler of {dask.scheduler_file}"
    if dask.scheduler_file:
        _await_file(Path(dask.scheduler_file))
    try:
        result = pipeline.run()
    except OSError as error:
        raise InfrastructureError(f"the {scheduler} can't be reached") from error
    # Closing the client frees its results, which the next build with the same plan would otherwise get as its own.
    with result.client as client:
        try:
            _await_futures(client, result.futures, scheduler)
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


def _await_file(file: Path) -> None:
    deadline = time.monotonic() + retry_timeout()
    while not file.exists():
        if time.monotonic() >= deadline:
            raise InfrastructureError(f"no Dask scheduler wrote {file} in {retry_timeout():g} s")
        time.sleep(_POLL_SECONDS)


def _await_futures(client: Any, futures: Sequence[Any], scheduler: str) -> None:
    last_staffed = time.monotonic()
    while not all(future.done() for future in futures):
        try:
            has_workers = bool(client.nthreads())
        except OSError as error:
            raise CancelledError from error
        if has_workers:
            last_staffed = time.monotonic()
        elif time.monotonic() - last_staffed >= retry_timeout():
            raise InfrastructureError(f"the {scheduler} had no worker for {retry_timeout():g} s ({TIMEOUT_VARIABLE})")
        time.sleep(_POLL_SECONDS)

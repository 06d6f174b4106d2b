"""Choose Beam's runner and options, and run the build on it."""

import argparse
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NoReturn

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.runner import create_runner

from boxscribe.errors import InputError
from boxscribe.pipelines.build.pipeline import add_build
from boxscribe.pipelines.build.spec import Plan
from boxscribe.pipelines.dumps.reader import Unit

LOCAL_RUNNER = "FnApiRunner"
DASK_RUNNER = "apache_beam.runners.dask.dask_runner.DaskRunner"

_ALIASES = {
    # Beam's own default downloads a program to run on.
    "direct": LOCAL_RUNNER,
    "fnapi": LOCAL_RUNNER,
    "dask": DASK_RUNNER,
}
_OUR_OPTIONS = ("direct_num_workers", "direct_running_mode")
_STORAGE_OPTIONS = ("--s3_", "--azure_", "--blob_")
"""For Beam's own file systems, which the job doesn't use. A runner would show their secrets in its console."""


def check_options(flags: Sequence[str]) -> str:
    """The runner that these flags choose. Beam would ignore a flag that it doesn't know; we refuse it."""
    runner = _runner_name(flags)
    try:
        create_runner(runner)  # Importing a runner registers its options.
    except (ImportError, ValueError, AttributeError) as error:
        raise InputError(
            f"Beam's runner {runner} isn't available ({error}). Check --runner, and install what it needs."
        ) from None
    parser = _Parser(allow_abbrev=False, add_help=False, conflict_handler="resolve")
    for options in PipelineOptions.__subclasses__():
        options._add_argparse_args(parser)
    values, unknown = parser.parse_known_args(flags)
    if unknown:
        known = [f"--{name}" for name in vars(values)]
        name = unknown[0].partition("=")[0]  # Its value may be a secret.
        close = get_close_matches(name, known, n=1)
        remedy = f"Did you mean {close[0]}?" if close else "Options after `--` are Beam's; check the spelling."
        raise InputError(f"Unknown Beam option {name}. {remedy}")
    for name in (flag.partition("=")[0] for flag in flags):
        if name.removeprefix("--") in _OUR_OPTIONS:
            raise InputError(f"boxscribe sets Beam's {name} itself. Use --workers N, before the `--`.")
        if name.startswith(_STORAGE_OPTIONS):
            raise InputError(
                f"Beam's {name} doesn't reach boxscribe's storage. "
                "Put the endpoint and the credentials in the environment, here and on the workers."
            )
    if runner == DASK_RUNNER:
        from boxscribe.pipelines.build.runners.dask import require_scheduler

        require_scheduler(flags)
    return runner


def make_pipeline(plan: Plan, units: Sequence[Unit], options: PipelineOptions) -> beam.Pipeline:
    try:
        pipeline = beam.Pipeline(options=options)
    except ValueError as error:
        raise InputError(f"Beam refuses its options. {' '.join(str(error).splitlines()[1:]) or error}") from None
    add_build(pipeline, plan, units)
    return pipeline


def run_pipeline(plan: Plan, units: Sequence[Unit], flags: Sequence[str]) -> None:
    runner = _runner_name(flags)
    options = PipelineOptions([*flags, f"--runner={runner}"])
    if runner == DASK_RUNNER:
        from boxscribe.pipelines.build.runners.dask import run_on_dask, spread_evenly

        spread_evenly(options, len(units))
        run_on_dask(make_pipeline(plan, units, options), options)
    else:
        make_pipeline(plan, units, options).run().wait_until_finish()


def _runner_name(flags: Sequence[str]) -> str:
    parser = _Parser(allow_abbrev=False, add_help=False)
    parser.add_argument("--runner", default=LOCAL_RUNNER)
    name: str = parser.parse_known_args(flags)[0].runner
    return _ALIASES.get(name.lower().removesuffix("runner"), name)


class _Parser(argparse.ArgumentParser):
    add_value_provider_argument = argparse.ArgumentParser.add_argument

    def error(self, message: str) -> NoReturn:
        raise InputError(f"Beam options: {message}. Correct the options after `--`.")

"""Build a dataset from dumps: check the request, run what is left to do, and say what stood in the way."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import fsspec.config

from boxscribe.errors import InputError
from boxscribe.option_types import listed
from boxscribe.options import BuildOptions
from boxscribe.pipelines.build.inputs import CHECKSUMS, Checksums, choose_language, describe_inputs
from boxscribe.pipelines.build.limit import Scope
from boxscribe.pipelines.build.progress import showing_units
from boxscribe.pipelines.build.runners.subprocess_driver import Request, describe_failure, stopped, supervise
from boxscribe.pipelines.build.spec import Plan
from boxscribe.pipelines.build.steps.collect_templates import keep_if_sound, settle
from boxscribe.pipelines.build.steps.read_pages import Shelf
from boxscribe.pipelines.build.workspace import WORK, Workspace
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.dumps.reader import plan_units
from boxscribe.pipelines.writer.shards import DATASET_FILES, finished
from boxscribe.schemas.dataset import MANIFEST, Dataset
from boxscribe.schemas.manifest import Damage
from boxscribe.schemas.output_marker import claim
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

SMALL_INPUT_BYTES = 4 << 20
"""Up to here, starting processes takes longer than they save."""


def build(options: BuildOptions) -> Dataset:
    """Make the dataset, finish it if it was begun, or just open it if it is complete."""
    out, pack = Location.of(options.out), None if options.pack is None else Location.of(options.pack)
    allow_damaged, overwrite, beam_options = options.allow_damaged, options.overwrite, options.beam_options
    try:
        found = find_dumps(listed(options.dumps))
        site, language_pack = choose_language(found, options.lang, pack)
        is_local = _chooses_local_runner(beam_options)
        plan = Plan(
            out,
            describe_inputs(found, out),
            site,
            language_pack.text,
            pack is not None,
            options.entities,
            options.limit,
            allow_damaged,
        )
        if overwrite or not finished(out, plan.fingerprint, plan.fingerprint_as_of):
            units = plan_units(found)
            workers = min(options.workers or _available_cores(), len(units)) if is_local else 1
            _complete(Request(plan, units, beam_options, workers, fsspec.config.conf), overwrite)
        dataset = Dataset.open(out)
        if (out / WORK).exists():
            (out / WORK).remove()
    except OSError as error:
        raise stopped(out, describe_failure(error)) from error
    if dataset.manifest.damage and not allow_damaged:
        raise _refusal(dataset.manifest.damage[0])
    return dataset


@contextmanager
def _logging_left_alone() -> Iterator[None]:
    """From its import on, Beam sets up a root logger that has no handler, and then talks through it."""
    root, placeholder = logging.getLogger(), logging.NullHandler()
    level = root.level
    root.addHandler(placeholder)
    try:
        yield
    finally:
        root.removeHandler(placeholder)
        root.setLevel(level)


@_logging_left_alone()
def _chooses_local_runner(beam_options: Sequence[str]) -> bool:
    if not beam_options:
        return True
    from boxscribe.pipelines.build.runners.options import LOCAL_RUNNER, check_options

    return check_options(beam_options) == LOCAL_RUNNER


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _complete(request: Request, overwrite: bool) -> None:
    plan, workspace = request.plan, Workspace.of(request.plan.out, request.units)
    claim(plan.out, "dataset", plan.fingerprint, (*DATASET_FILES, WORK), overwrite)
    (plan.out / MANIFEST).remove()  # If there is one, a shard of it has gone missing.
    Checksums(inputs=list(plan.inputs)).write(plan.out / CHECKSUMS)
    shelf, was_cached = Shelf.within(workspace), keep_if_sound(plan)
    workspace.forget_stops()
    shelf.forget_stops()
    with showing_units([shelf, workspace], request.units):
        if _fits_this_process(request):
            _run_here(request)
        else:
            supervise(request)
    if (plan.out / MANIFEST).is_file():
        if report := settle(plan, workspace, was_cached):
            _log.info(report)
        return
    for phase in (shelf, workspace):
        if obstacle := Scope.of(phase, phase.receipts(), plan.limit).obstacle(plan.allow_damaged):
            raise _refusal(obstacle.damage, obstacle.fatal)
    raise stopped(plan.out, "the runner ended without writing the manifest")


def _fits_this_process(request: Request) -> bool:
    """Whether the input is small, or some file exists only in this process's memory."""
    locations = [request.plan.out, *(unit.dump.location for unit in request.units)]
    is_small = sum(file.size for file in request.plan.inputs) <= SMALL_INPUT_BYTES
    return is_small or any("memory://" in location.url for location in locations)


@_logging_left_alone()
def _run_here(request: Request) -> None:
    from boxscribe.pipelines.build.runners.options import run_pipeline

    try:
        run_pipeline(request.plan, request.units, request.flags)
    except Exception as error:
        raise stopped(request.plan.out, describe_failure(error)) from error


def _refusal(damage: Damage, fatal: bool = False) -> InputError:
    remedy = (
        "Get a sound copy, and pass --overwrite."
        if fatal
        else "Pass --allow-damaged to keep every whole page, or get a sound copy and pass --overwrite."
    )
    return InputError(f"{damage}. {remedy}")

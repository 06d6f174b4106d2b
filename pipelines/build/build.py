"""Build a dataset from dumps: validate the options, run what is left of the pipeline, and explain a failure."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from boxscribe.errors import AccessError, InputError
from boxscribe.option_types import listed, takes
from boxscribe.options import BuildOptions
from boxscribe.pipelines.build.inputs import CHECKSUMS, Checksums, choose_language, describe_inputs, require_people
from boxscribe.pipelines.build.limit import HEAD_BYTES, Scope
from boxscribe.pipelines.build.progress import BuildProgress
from boxscribe.pipelines.build.runners.subprocess_driver import build_error, describe_failure, run_in_subprocess
from boxscribe.pipelines.build.spec import BuildSpec, templates_fingerprint
from boxscribe.pipelines.dumps.files import find_dumps
from boxscribe.pipelines.dumps.reader import split_into_units
from boxscribe.pipelines.writer.shards import dataset_output, finished
from boxscribe.progress import Progress
from boxscribe.schemas.dataset import MANIFEST, WORK, Dataset
from boxscribe.schemas.manifest import Damage
from boxscribe.storage.location import Location

_log = logging.getLogger(__name__)

SMALL_INPUT_BYTES = 4 << 20
"""Input up to this size is built in the calling process, as starting workers takes longer than they save."""


@takes(BuildOptions)
def build(options: BuildOptions) -> Dataset:
    """Extract a dataset from dumps with Beam. An unfinished build is resumed, and a finished one kept or repaired.

    Returns:
        The dataset, not yet checked.

    Raises:
        InputError: A dump is missing or damaged, the pack is invalid, or `out` holds something else.
        InfrastructureError: A worker or the storage failed, or another command is writing `out`.
    """
    out, pack_file = Location.of(options.out), None if options.pack is None else Location.of(options.pack)
    try:
        dumps = find_dumps(listed(options.dumps))
        site, pack = choose_language(dumps, options.lang, pack_file)
        require_people(pack, options.entities, pack_file)
        workers = (options.workers or _available_cores()) if _is_local_runner(options.beam_options) else 1
        options = replace(options, dumps=[dump.location for dump in dumps], out=out, pack=pack_file)
        inputs = [dump.location for dump in dumps] + ([pack_file] if pack_file else [])
        output = dataset_output(out, inputs, options.overwrite)
        spec = BuildSpec(options, describe_inputs(dumps, out), split_into_units(dumps), site, pack.text)
        dataset = finished(out, spec.fingerprint, spec.fingerprint_as_of) if output.may_keep(spec.fingerprint) else None
        if dataset is None:
            with output.writing(spec.fingerprint) as target:
                _complete(replace(spec, target=target), min(workers, len(spec.units)))
            dataset = Dataset.open(out)
        elif (out / WORK).exists():  # The build was killed as it finished.
            with suppress(OSError, AccessError):
                (out / WORK).remove()
    except OSError as error:
        raise build_error(out, describe_failure(error)) from error
    if dataset.manifest.damage and not options.allow_damaged:
        raise _damage_error(dataset.manifest.damage[0])
    return dataset


@contextmanager
def _preserving_root_logger() -> Iterator[None]:
    """Keep Beam from configuring the root logger, as it does from its import on if that has no handler."""
    root, placeholder = logging.getLogger(), logging.NullHandler()
    level = root.level
    root.addHandler(placeholder)
    try:
        yield
    finally:
        root.removeHandler(placeholder)
        root.setLevel(level)


@_preserving_root_logger()
def _is_local_runner(beam_options: Sequence[str]) -> bool:
    if not beam_options:
        return True
    from boxscribe.pipelines.build.runners.options import LOCAL_RUNNER, check_options

    return check_options(beam_options) == LOCAL_RUNNER


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _complete(spec: BuildSpec, workers: int) -> None:
    _prepare_folder(spec)
    cached = spec.templates.valid_metadata()
    was_cached = cached is not None and cached.fingerprint == templates_fingerprint(spec.inputs)
    if not was_cached:
        spec.templates.remove()  # Workers use whatever they find.
    with BuildProgress(spec):
        if _fits_this_process(spec):
            _run_in_process(spec)
        else:
            run_in_subprocess(spec, workers)
    if not (spec.out / MANIFEST).is_file():
        for workspace in (spec.read_workspace, spec.workspace):
            scope = Scope.of(workspace, workspace.results(), spec.options.limit)
            if found := scope.blocking_damage(spec.options.allow_damaged):
                raise _damage_error(found.damage, found.fatal)
        raise build_error(spec.out, "the runner ended without writing the manifest")
    if not (pages := spec.templates.metadata().pages):
        spec.templates.remove()
    elif spec.options.limit and sum(file.size for file in spec.inputs) > HEAD_BYTES:
        _log.info(f"Template pages: {pages:,} from the first {HEAD_BYTES >> 20} MiB, as --limit is set.")
    else:
        _log.info(f"Template pages: {pages:,}{', from the cache' if was_cached else ''}.")
    with Progress("Removing work files"):
        (spec.out / WORK).remove()


def _prepare_folder(spec: BuildSpec) -> None:
    """Remove what an earlier attempt left in the output folder that this one can't use."""
    Checksums(inputs=list(spec.inputs)).write(spec.out / CHECKSUMS)
    workspaces = {path.partition("/")[0] for path in (spec.out / WORK).files() if "/" in path}
    for stale in workspaces - {spec.workspace.folder.name}:
        (spec.out / WORK / stale).remove()
    spec.workspace.clear_stops()
    spec.read_workspace.clear_stops()


def _fits_this_process(spec: BuildSpec) -> bool:
    """Whether the input is small, or some file exists only in this process's memory."""
    locations = [spec.out, *(unit.dump.location for unit in spec.units)]
    is_small = sum(file.size for file in spec.inputs) <= SMALL_INPUT_BYTES
    return is_small or any("memory://" in location.url for location in locations)


@_preserving_root_logger()
def _run_in_process(spec: BuildSpec) -> None:
    from boxscribe.pipelines.build.runners.options import run_pipeline

    try:
        run_pipeline(spec)
    except Exception as error:
        raise build_error(spec.out, describe_failure(error)) from error


def _damage_error(damage: Damage, fatal: bool = False) -> InputError:
    remedy = "Get" if fatal else "Pass --allow-damaged to keep every whole page, or get"
    return InputError(f"{damage}. {remedy} an intact copy and pass --overwrite.")

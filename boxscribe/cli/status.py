"""The command that tells an operator or a monitor the state of a registry."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

import boxscribe
from boxscribe.cli.display import plain, plain_json
from boxscribe.cli.flags import AsJson
from boxscribe.cli.registry import RegistryPath, print_columns
from boxscribe.errors import CheckFailedError
from boxscribe.messages import counted

if TYPE_CHECKING:  # `--help` imports this module.
    from boxscribe.workflow.last_run import LastRun
    from boxscribe.workflow.status import Current, Dump

_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}

app = Typer()


@app.command()
def status(
    registry: RegistryPath,
    max_age: Annotated[
        float | None, Option(metavar="DAYS", help="Fail if a current version was built or trained longer ago.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say what is current, from which dump, how old, and how the last run ended. Exits with 1 if stale or failed."""
    found = boxscribe.status(registry, max_age=max_age)
    if as_json:
        print(plain_json(found.model_dump_json(indent=2)))
    else:
        kinds = (("dataset", found.datasets), ("model", found.models))
        if rows := [_cells(kind, name, current) for kind, currents in kinds for name, current in currents.items()]:
            print_columns([["KIND", "NAME", "CURRENT", "ADDED (UTC)", "AGE", "FROM"], *rows])
            print()
        problems = [f"Problem: {problem}" for problem in found.problems]
        for line in (*_last_run(found.last_run), *(problems or ["No problems."])):
            print(plain(line))
    raise Exit(0 if found.passed else CheckFailedError.exit_code)


def _cells(kind: str, name: str, current: Current) -> list[str]:
    version = f"{current.version or 'none'}" + f" (newest: {current.newest})" * (current.newest != current.version)
    if current.added is None:
        return [kind, name, version, "", "", ""]
    sources = (
        _dump(dump) if kind == "dataset" else f"{dump.dataset}/{dump.version} ({_dump(dump)})" for dump in current.dumps
    )
    return [kind, name, version, f"{current.added:%Y-%m-%d %H:%M}", _since(current.added), ", ".join(sources)]


def _dump(dump: Dump) -> str:
    if dump.date:
        return f"dump of {dump.date}"
    return dump.files[0].rpartition("/")[2] + f" and {len(dump.files) - 1} more" * (len(dump.files) > 1)


def _last_run(run: LastRun) -> Iterator[str]:
    facts = [f"failed with exit {run.exit_code}" if run.state == "failed" else run.state]
    if run.state in ("running", "killed"):
        facts += [f"{what} {_when(at)}" for what, at in (("started", run.started), ("last heartbeat", run.ended)) if at]
    elif run.ended:
        facts.append(f"ended {_when(run.ended)}")
        facts += [f"took {_duration(run.ended - run.started)}"] if run.started else []
    yield f"Last run: {', '.join(filter(None, [*facts, run.holder]))}"
    yield from (f"  {reason}" for reason in run.reasons)


def _when(time: datetime.datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC ({_since(time)} ago)"


def _since(time: datetime.datetime) -> str:
    return _duration(datetime.datetime.now(datetime.UTC) - time)


def _duration(span: datetime.timedelta) -> str:
    """A time span in the largest unit of which it has two or more."""
    seconds = max(int(span.total_seconds()), 0)
    unit, size = next(((unit, size) for unit, size in _UNITS.items() if seconds >= 2 * size), ("second", 1))
    return counted(seconds // size, unit)

"""The commands that run every stage."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

import boxscribe
from boxscribe.cli.display import plain_json

app = Typer()


@app.command()
def demo(out: Annotated[str, Option(metavar="DIR", help="The folder to write.")] = "boxscribe-demo") -> None:
    """Run every stage on a small wiki of invented people, offline."""
    from boxscribe.cli.demo import run_demo
    from boxscribe.storage.location import Location

    run_demo(Location.of(out))


@app.command()
def run(
    config: Annotated[str, Argument(metavar="CONFIG.toml", help="The datasets and models to make.")],
    accept_drift: Annotated[
        bool, Option("--accept-drift", help="Accept the newest datasets although they have drifted.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be fetched, built and trained, and why. Writes nothing.")
    ] = False,
) -> None:
    """Build, check, train, evaluate and promote, skipping what is already done. Prints a JSON summary."""
    from boxscribe.workflow.summary import Failure, Summary, now

    started = now()
    try:
        summary = boxscribe.run(config, accept_drift=accept_drift, dry_run=dry_run)
    except BaseException as error:
        stopped = Summary(failures=[Failure.of(error)], started=started, ended=now(), dry_run=dry_run)
        print(plain_json(stopped.model_dump_json(indent=2)))
        raise
    print(plain_json(summary.model_dump_json(indent=2)))
    raise Exit(summary.exit_code)

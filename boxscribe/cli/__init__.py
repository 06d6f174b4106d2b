"""The command line. Results go to standard output, and all else to standard error."""

import sys
from typing import Annotated

import typer

from boxscribe.cli import comparison, datasets, import_export, lang, registry, status, train, workflow
from boxscribe.errors import BoxscribeError, InfrastructureError
from boxscribe.messages import LOGGER, timestamped_unless_terminal

_CLOSED_PIPE = 141

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (workflow, status, datasets, import_export, lang, train, comparison, registry):
    app.add_typer(commands.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"boxscribe {version('boxscribe')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Table-to-text datasets from Wikipedia dumps, and the models that learn from them.

    Exit 0: done. 1: a check failed. 2: bad input. 3: the infrastructure failed, so try again.
    """


@timestamped_unless_terminal()
def main() -> None:
    """Run the command in `sys.argv`, and exit with its code."""
    LOGGER.propagate = False  # Some engines set up the root logger as they are imported.
    try:
        app(prog_name="boxscribe")
    except SystemExit as ending:
        # typer and rich end with 1 on a closed pipe, which here would mean a failed check.
        if isinstance(ending.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
    except (BoxscribeError, OSError) as error:
        LOGGER.error("boxscribe: %s", error)
        sys.exit(error.exit_code if isinstance(error, BoxscribeError) else InfrastructureError.exit_code)
    except Exception:
        LOGGER.exception("boxscribe failed unexpectedly:")
        sys.exit(InfrastructureError.exit_code)
    finally:
        LOGGER.propagate = True

"""The `import` and `export` commands."""

from functools import cached_property
from typing import Any

import typer
from typer.core import TyperCommand

import boxscribe
from boxscribe.cli.display import plain, print_dataset
from boxscribe.cli.flags import with_flags
from boxscribe.options import ExportOptions

app = typer.Typer()


class _WithImportersFlags(TyperCommand):
    """Loads the importers for their flags only when `import` is used, as that takes longer than `--help` may."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.params, self.callback

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loaded, name) if name in ("params", "callback") else super().__getattribute__(name)

    @cached_property
    def _loaded(self) -> Any:
        from boxscribe.pipelines.imports.importer import AnyImportOptions

        alone = typer.Typer(add_completion=False, rich_markup_mode=None)
        alone.command()(with_flags(AnyImportOptions)(_import))
        return typer.main.get_command(alone)


@app.command("import", cls=_WithImportersFlags)
def import_dataset() -> None:
    """Make a dataset from a published corpus, or from your own table."""


def _import(**options: Any) -> None:
    print_dataset(boxscribe.import_dataset(**options))


@app.command()
@with_flags(ExportOptions)
def export(**options: Any) -> None:
    """Write a dataset as WikiBio's files or as JSON Lines, and list the files."""
    print(*map(plain, boxscribe.export(**options)), sep="\n")

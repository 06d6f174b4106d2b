"""The commands that write and try language packs."""

from typing import Any

from typer import Typer

import boxscribe
from boxscribe.cli.display import plain, plain_json
from boxscribe.cli.flags import AsJson, with_flags
from boxscribe.options import CheckPackOptions, DraftPackOptions

app = Typer()
lang = Typer(no_args_is_help=True, rich_markup_mode=None, help="Draft and try language packs.")
app.add_typer(lang, name="lang")


@lang.command()
@with_flags(DraftPackOptions)
def init(**options: Any) -> None:
    """Draft a language pack from a sample of a dump, with the evidence for each entry."""
    from boxscribe.storage.location import Location

    draft = boxscribe.draft_pack(**options)
    print(plain(f"{Location.of(options['out'])}: {draft}"))
    for warning in draft.warnings:
        print(plain(f"  warning: {warning}"))


@lang.command()
@with_flags(CheckPackOptions)
def check(as_json: AsJson = False, **options: Any) -> None:
    """Try a language pack on a sample of a dump: its yield, some rows, and the rules that would win more."""
    from boxscribe.cli.display_pack import pack_report_text

    report = boxscribe.check_pack(**options)
    print(plain_json(report.model_dump_json(indent=2)) if as_json else pack_report_text(report))

"""The commands that compare systems, by metrics and by people's ratings."""

import logging
from typing import Any

from typer import Typer

import boxscribe
from boxscribe.cli.display import plain, print_summary
from boxscribe.cli.flags import AsJson, with_flags
from boxscribe.options import CompareOptions, RatingSheetsOptions, TallyOptions

_log = logging.getLogger(__name__)

app = Typer()
rating = Typer(no_args_is_help=True, rich_markup_mode=None, help="Have people rate systems blindly, and tally that.")
app.add_typer(rating, name="rating")


@app.command()
@with_flags(CompareOptions)
def compare(as_json: AsJson = False, **options: Any) -> None:
    """Score several systems on one split, and test which differences are significant."""
    from boxscribe.cli.display_comparison import comparison_text

    report = boxscribe.compare(**options)
    if as_json:
        print_summary(report.summary())
    else:
        print(comparison_text(report))
    if "out" in options:
        _log.info("Report: %s", options["out"])


@rating.command()
@with_flags(RatingSheetsOptions)
def sheets(**options: Any) -> None:
    """Write a spreadsheet for each rater, with the systems hidden and shuffled."""
    files = boxscribe.rating_sheets(**options)
    print("\n".join(map(plain, files)))
    _log.info(
        f"Give each rater one sheet, and keep key.json to yourself. Put the filled sheets back in {files[0].parent}, "
        "and run `boxscribe rating tally` on the folder above it."
    )


@rating.command()
@with_flags(TallyOptions)
def tally(as_json: AsJson = False, **options: Any) -> None:
    """Give the means of the filled sheets, test the differences, and measure the raters' agreement."""
    from boxscribe.cli.display_comparison import tally_text

    result = boxscribe.tally_ratings(**options)
    if as_json:
        print_summary(result.summary())
    else:
        print(tally_text(result))

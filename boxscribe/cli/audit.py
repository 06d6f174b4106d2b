"""The commands that find what is wrong with a dataset, and leave it out."""

import logging
from typing import Annotated

from typer import Exit, Option, Typer

from boxscribe import api
from boxscribe.cli.options import AsJson, DatasetPath, Overwrite, Thresholds
from boxscribe.errors import CheckFailedError

_log = logging.getLogger(__name__)

app = Typer()


@app.command()
def audit(
    dataset: DatasetPath,
    out: Annotated[str, Option(metavar="REPORT.html", help="The report to write. JSON files go beside it.")],
    against: Annotated[str | None, Option(metavar="OLDER", help="An older dataset to compare with.")] = None,
    thresholds: Thresholds = None,
    as_json: AsJson = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that are no audit report.")] = False,
) -> None:
    """Run every check and the deeper ones, and write a report to open in a browser."""
    from boxscribe.cli.display import print_verdict
    from boxscribe.schemas.base import parse_assignments
    from boxscribe.storage.location import Location

    shares = parse_assignments(thresholds or (), "--threshold")
    result = api.audit(dataset, out, against=against, thresholds=shares, overwrite=overwrite)
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        print_verdict(result)
    _log.info(f"Report: {Location.of(out)}")
    if not result.passed:
        raise Exit(CheckFailedError.exit_code)


@app.command("filter")
def filter_dataset(
    dataset: DatasetPath,
    out: Annotated[str, Option(metavar="DATASET", help="The folder to write.")],
    drop: Annotated[list[str] | None, Option(metavar="FINDING", help="Leave out this finding's rows.")] = None,
    min_coverage: Annotated[float | None, Option(metavar="X", help="Leave out rows of lower coverage.")] = None,
    infoboxes: Annotated[list[str] | None, Option("--infobox", metavar="TYPE", help="Keep only these types.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a cleaned copy of a dataset. --drop and --infobox may be repeated."""
    from boxscribe.cli.display import print_dataset

    print_dataset(
        api.filter_dataset(
            dataset, out, drop=drop or (), min_coverage=min_coverage, infoboxes=infoboxes or (), overwrite=overwrite
        )
    )

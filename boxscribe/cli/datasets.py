"""The commands that make and inspect datasets."""

from itertools import takewhile
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from boxscribe import api
from boxscribe.cli.options import AsJson, DatasetPath, Overwrite, Thresholds
from boxscribe.errors import CheckFailedError

app = Typer()


@app.command()
def fetch(
    wiki: Annotated[str, Argument(metavar="WIKI", help="A wiki's database name, such as frwiki.")],
    out: Annotated[str, Option(metavar="DIR", help="The folder to write.")],
    date: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="[default: the newest complete dump]")] = None,
    mirror: Annotated[str | None, Option(metavar="URL", help="A server to use in place of Wikimedia's.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Download a wiki's dump, and print its files. Set BOXSCRIBE_CONTACT to tell the server how to reach you."""
    from boxscribe.storage.location import Location

    for file in api.fetch(wiki, out, date=date, mirror=mirror, overwrite=overwrite):
        print(Location(file))


@app.command()
def build(
    dumps: Annotated[
        list[str],
        Argument(metavar="DUMP... [-- BEAM OPTIONS]", help="MediaWiki XML exports: files, folders, globs or URLs."),
    ],
    out: Annotated[str, Option(metavar="DATASET", help="The folder to write.")],
    lang: Annotated[str | None, Option(metavar="CODE", help="The language, where the dump doesn't say.")] = None,
    pack: Annotated[str | None, Option(metavar="FILE", help="A language pack to use in place of ours.")] = None,
    entities: Annotated[Literal["people", "all"], Option(help="Which pages with an infobox to take.")] = "people",
    workers: Annotated[int | None, Option(metavar="N", help="Processes to use. [default: one a core]")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Keep only the first N rows.")] = None,
    allow_damaged: Annotated[bool, Option("--allow-damaged", help="Keep the whole pages of a damaged dump.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Extract a dataset from Wikipedia dumps."""
    from boxscribe.cli.display import print_dataset

    files = list(takewhile(lambda argument: not argument.startswith("--"), dumps))
    dataset = api.build(
        files,
        out,
        lang=lang,
        pack=pack,
        entities=entities,
        workers=workers,
        limit=limit,
        allow_damaged=allow_damaged,
        overwrite=overwrite,
        beam_options=dumps[len(files) :],
    )
    print_dataset(dataset)


@app.command()
def show(
    dataset: DatasetPath,
    title: Annotated[str | None, Argument(metavar="[TITLE]", help="A page's title or a row's id.")] = None,
) -> None:
    """Print a row, with its table and sentence aligned in colour."""
    from boxscribe.cli.display import print_row
    from boxscribe.cli.row_lookup import find_row
    from boxscribe.schemas.dataset import Dataset

    print_row(find_row(Dataset.open(dataset), title))


@app.command()
def check(
    dataset: DatasetPath,
    thresholds: Thresholds = None,
    as_json: AsJson = False,
) -> None:
    """Check a dataset. Errors fail it, and warnings don't."""
    from boxscribe.cli.display import print_verdict
    from boxscribe.schemas.base import parse_assignments

    verdict = api.check(dataset, thresholds=parse_assignments(thresholds or (), "--threshold"))
    if as_json:
        print(verdict.model_dump_json(indent=2))
    else:
        print_verdict(verdict)
    if not verdict.passed:
        raise Exit(CheckFailedError.exit_code)

"""The commands that bring datasets in from other formats, and take them out."""

from typing import Annotated

from typer import Argument, Option, Typer

from boxscribe import api
from boxscribe.cli.options import DatasetPath, Overwrite

app = Typer()


@app.command("import")
def import_dataset(
    format: Annotated[
        str, Argument(metavar="FORMAT", help="wikibio, nema, rotowire, or table for your own CSV, JSON or Parquet.")
    ],
    source: Annotated[str, Argument(metavar="SOURCE", help="A file, or a folder with files for each split.")],
    out: Annotated[str, Option(metavar="DATASET", help="The folder to write.")],
    lang: Annotated[str, Option(metavar="CODE", help="The language of the texts.")],
    text_column: Annotated[str | None, Option(metavar="NAME", help="The column of a table that is its text.")] = None,
    id_column: Annotated[str | None, Option(metavar="NAME", help="[default: a hash of the row is its id]")] = None,
    resplit: Annotated[bool, Option("--resplit", help="Make new splits, with duplicates kept together.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Make a dataset from a published corpus, or from your own table."""
    from boxscribe.cli.display import print_dataset

    dataset = api.import_dataset(
        format,
        source,
        out,
        lang=lang,
        text_column=text_column,
        id_column=id_column,
        resplit=resplit,
        overwrite=overwrite,
    )
    print_dataset(dataset)


@app.command()
def export(
    format: Annotated[str, Argument(metavar="FORMAT", help="wikibio or jsonl.")],
    dataset: DatasetPath,
    out: Annotated[str, Option(metavar="DIR", help="The folder to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a dataset as WikiBio's files or as JSON Lines, and list the files."""
    print(*api.export(format, dataset, out, overwrite=overwrite), sep="\n")

"""Draft a pack from one dump, with access to the shipped packs blocked, and build a dataset with the unedited draft."""

import resource
import sys
import time
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import boxscribe

_SHIPPED = str(files("boxscribe.languages"))


def main(
    dump: Annotated[Path, typer.Argument(exists=True, help="The dump to draft from.")],
    out: Annotated[Path, typer.Option(help="A folder for pack.toml and the dataset.")],
    pages: Annotated[Path | None, typer.Option(exists=True, help="The dump to build, if it is another.")] = None,
    entities: Literal["people", "all"] = "people",
) -> None:
    """Print what the draft cost, the rows that it gives, and whether they pass the checks."""
    sys.addaudithook(_refuse_shipped_packs)
    started = time.process_time()
    draft = boxscribe.draft_pack(dump, out / "pack.toml", allow_damaged=True, overwrite=True)
    print(draft, *draft.warnings, sep="\n")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"Drafting took {time.process_time() - started:.0f} s of CPU and {megabytes:.0f} MB.")

    dataset = boxscribe.build(
        pages or dump, out / "dataset", pack=out / "pack.toml", entities=entities, allow_damaged=True, overwrite=True
    )
    counts = dataset.manifest.counts
    guessed = sum("guessed_sentence" in row.flags for row in dataset.rows())
    print(f"{counts.total_rows:,} rows, {guessed:,} with a guess in the sentence. Rejected: {counts.rejects}")
    result = boxscribe.check(dataset)
    findings = {finding.name: finding.count for finding in result.findings}
    print(f"{'Passes' if result.passed else 'Fails'} the checks: {findings}")


def _refuse_shipped_packs(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and str(arguments[0]).startswith(_SHIPPED) and str(arguments[0]).endswith(".toml"):
        raise RuntimeError(f"{arguments[0]} is a shipped pack, which this benchmark must not read")


if __name__ == "__main__":
    typer.run(main)

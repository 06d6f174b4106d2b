"""The commands that list, promote and roll back a registry's models."""

import json
import logging
from typing import Annotated

from typer import Argument, Typer

import boxscribe
from boxscribe.cli.display import plain, plain_json
from boxscribe.cli.flags import AsJson

_log = logging.getLogger(__name__)

RegistryPath = Annotated[str, Argument(metavar="REGISTRY", help="The `out` of a config.")]

models = Typer(no_args_is_help=True, rich_markup_mode=None, help="List, promote and roll back a registry's models.")
app = Typer()
app.add_typer(models, name="models")


@models.command("list")
def list_models(
    registry: RegistryPath,
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Only this model.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the versions, with their status, scores and data. --json adds the whole lineage."""
    versions = boxscribe.list_models(registry, name)
    if as_json:
        print(plain_json(json.dumps([one.model_dump(mode="json") for one in versions], indent=2, ensure_ascii=False)))
        return
    labels = {dataset.label_version for version in versions for dataset in version.lineage.datasets.values()}
    rows = (_cells(version, with_labels=len(labels) > 1) for version in versions)
    print_columns([["MODEL", "VERSION", "STATUS", "ADDED", "DATASETS", "SCORES", "REASON"], *rows])
    if len(labels) > 1:
        _log.warning("The scores of planners and realizers can be compared only within one version of the labels.")


@models.command()
def promote(
    registry: RegistryPath,
    name: Annotated[str, Argument(metavar="NAME", help="The model's name in the config.")],
    version: Annotated[int, Argument(metavar="VERSION", help="A number from `models list`.")],
) -> None:
    """Make a version the current one, whatever the gate said."""
    print(plain(boxscribe.promote(registry, name, version).path))


@models.command()
def rollback(
    registry: RegistryPath,
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Needed where there are several models.")] = None,
) -> None:
    """Go back to the version that was current before this one."""
    print(plain(boxscribe.rollback(registry, name).path))


def print_columns(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(plain("  ".join(map(str.ljust, line, widths))).rstrip())


def _cells(version: "boxscribe.ModelVersion", with_labels: bool) -> list[str]:
    lineage = version.lineage
    datasets = ", ".join(
        f"{name}/{dataset.version}" + f" (labels {dataset.label_version})" * with_labels
        for name, dataset in lineage.datasets.items()
    )
    scores = ", ".join(
        f"{name} {metric} {metrics[metric]:.2f}"
        for name, metrics in lineage.scores.items()
        for metric in ("bleu", "dld")
        if metric in metrics
    )
    added = f"{version.added:%Y-%m-%d %H:%M}"
    return [version.name, str(version.version), version.status, added, datasets, scores, version.reason]

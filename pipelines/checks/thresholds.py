"""The share of rows above which each defect is an error."""

from collections.abc import Mapping

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.pipelines.checks.registry import CATALOGUE, Catalogue


def resolve_thresholds(
    overrides: Mapping[str, object] | None = None, catalogue: Catalogue = CATALOGUE
) -> dict[str, float]:
    """Every check's threshold: the one in `overrides`, or else its default."""
    thresholds = {name: check.threshold for name, check in catalogue.items()}
    for name, share in (overrides or {}).items():
        if name not in catalogue:
            raise InputError(f"There is no check named '{name}'. {suggest(name, catalogue)}")
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
            raise InputError(
                f"{name} = {share!r}: a threshold is a share from 0 to 1. "
                "Write 0.05 to allow 5% of rows, 0 to allow none, or 1 to only ever warn."
            )
        thresholds[name] = float(share)
    return thresholds

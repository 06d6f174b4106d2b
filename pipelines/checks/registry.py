"""The routine checks by name, and their thresholds. A check is registered by being defined in a module of `rules`."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, TypeVar

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.pipelines.checks.base import Check
from boxscribe.pipelines.checks.rules import duplicates, files, labels, structure, text

CHECKS_VERSION = 3
"""Raise it when a check finds other rows than before, so that stored verdicts go stale. A new check does so itself."""

Registry = Mapping[str, Check[Any]]
Kind = TypeVar("Kind", bound=Check[Any])


def defined_in(*modules: ModuleType) -> dict[str, Check[Any]]:
    return {check.name: check for module in modules for check in vars(module).values() if isinstance(check, Check)}


ROUTINE_CHECKS = defined_in(files, structure, labels, text, duplicates)


def checks_of(kind: type[Kind], checks: Registry) -> list[Kind]:
    return [check for check in checks.values() if isinstance(check, kind)]


def resolve_thresholds(overrides: Mapping[str, object] | None, checks: Registry) -> dict[str, float]:
    """Return every check's threshold: the one in `overrides`, or else its default."""
    thresholds = {name: check.threshold for name, check in checks.items()}
    for name, share in (overrides or {}).items():
        if name not in checks:
            raise InputError(f"There is no check named '{name}'. {suggest(name, checks)}")
        if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
            raise InputError(
                f"{name} = {share!r}: a threshold is a share from 0 to 1. "
                "Write 0.05 to allow 5% of rows, 0 to allow none, or 1 to only ever warn."
            )
        thresholds[name] = float(share)
    return thresholds

"""The routine checks by name, and their thresholds. A check is registered by being defined in a module of `rules`."""

from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any, TypeVar

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.pipelines.checks.base import WARNING, Check
from boxscribe.pipelines.checks.rules import duplicates, files, labels, structure, text
from boxscribe.schemas.manifest import Manifest

CHECKS_VERSION = 3
"""Raise it when a check finds other rows than before, so that stored verdicts go stale. A new check does so itself."""

_IN_OTHER_TEXT = (
    "Text that isn't from Wikipedia may be written so. Read the examples, and drop the rows if they are damaged."
)

Registry = Mapping[str, Check[Any]]
Kind = TypeVar("Kind", bound=Check[Any])


def defined_in(*modules: ModuleType) -> dict[str, Check[Any]]:
    return {check.name: check for module in modules for check in vars(module).values() if isinstance(check, Check)}


ROUTINE_CHECKS = defined_in(files, structure, labels, text, duplicates)


def suited_to(manifest: Manifest, checks: Registry) -> Registry:
    """The checks for a dataset. People's own texts may lack a full stop, or be a phrase or a page long."""
    if manifest.has_first_sentences:
        return checks
    lenient = (check for check in checks.values() if check.of_first_sentences)
    return {**checks, **{check.name: replace(check, threshold=WARNING, remedy=_IN_OTHER_TEXT) for check in lenient}}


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

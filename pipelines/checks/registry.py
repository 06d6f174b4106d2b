"""Every check, by name. A check that is defined in one of these modules is run, with no more wiring."""

from collections.abc import Mapping
from types import ModuleType
from typing import TypeVar

from boxscribe.pipelines.checks.base import Check
from boxscribe.pipelines.checks.rules import duplicates as repeats
from boxscribe.pipelines.checks.rules import files
from boxscribe.pipelines.checks.rules import labels as plans
from boxscribe.pipelines.checks.rules import structure as shapes
from boxscribe.pipelines.checks.rules import text as texts

CHECKS_VERSION = 3
"""Raise it when a check is added or finds other rows, so that stored verdicts lapse."""

Catalogue = Mapping[str, Check]
Kind = TypeVar("Kind", bound=Check)


def defined_in(*modules: ModuleType) -> dict[str, Check]:
    return {check.name: check for module in modules for check in vars(module).values() if isinstance(check, Check)}


CATALOGUE = defined_in(files, shapes, plans, texts, repeats)


def checks_of(kind: type[Kind], catalogue: Catalogue = CATALOGUE) -> list[Kind]:
    return [check for check in catalogue.values() if isinstance(check, kind)]

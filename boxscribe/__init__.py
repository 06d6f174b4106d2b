"""Table-to-text datasets from Wikipedia dumps, and the models that learn from them.

These names and the command line are boxscribe's whole public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from boxscribe.api import (
    audit,
    build,
    check,
    check_pack,
    describe,
    draft_pack,
    evaluate,
    export,
    fetch,
    filter_dataset,
    list_models,
    promote,
    rollback,
    run,
    score,
    train,
)
from boxscribe.errors import BoxscribeError, CheckFailedError, InfrastructureError, InputError

if TYPE_CHECKING:
    from boxscribe.pipelines.imports.importer import import_dataset
    from boxscribe.pipelines.lang_check.report import PackReport
    from boxscribe.pipelines.lang_init.draft import Draft
    from boxscribe.registry.versions import ModelVersion
    from boxscribe.schemas.check_results import Audit, Finding, Verdict
    from boxscribe.schemas.dataset import Dataset
    from boxscribe.schemas.rows import Row
    from boxscribe.training.evaluation.report import Evaluation
    from boxscribe.training.inference.run import Run
    from boxscribe.training.predictions import Prediction
    from boxscribe.workflow.summary import Summary

__all__ = [
    "Audit",
    "BoxscribeError",
    "CheckFailedError",
    "Dataset",
    "Draft",
    "Evaluation",
    "Finding",
    "InfrastructureError",
    "InputError",
    "ModelVersion",
    "PackReport",
    "Prediction",
    "Row",
    "Run",
    "Summary",
    "Verdict",
    "audit",
    "build",
    "check",
    "check_pack",
    "describe",
    "draft_pack",
    "evaluate",
    "export",
    "fetch",
    "filter_dataset",
    "import_dataset",
    "list_models",
    "promote",
    "rollback",
    "run",
    "score",
    "train",
]

_IMPORTED_ON_USE = {
    "Audit": "boxscribe.schemas.check_results",
    "Dataset": "boxscribe.schemas.dataset",
    "Draft": "boxscribe.pipelines.lang_init.draft",
    "Evaluation": "boxscribe.training.evaluation.report",
    "Finding": "boxscribe.schemas.check_results",
    "ModelVersion": "boxscribe.registry.versions",
    "PackReport": "boxscribe.pipelines.lang_check.report",
    "Prediction": "boxscribe.training.predictions",
    "Row": "boxscribe.schemas.rows",
    "Run": "boxscribe.training.inference.run",
    "Summary": "boxscribe.workflow.summary",
    "Verdict": "boxscribe.schemas.check_results",
    "import_dataset": "boxscribe.pipelines.imports.importer",  # Each importer adds its own arguments.
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _IMPORTED_ON_USE:
            raise AttributeError(f"module 'boxscribe' has no attribute '{name}'")
        return getattr(import_module(_IMPORTED_ON_USE[name]), name)

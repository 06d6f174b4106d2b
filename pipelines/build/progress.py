"""The progress of a running build."""

from contextlib import suppress
from functools import cache

from boxscribe.errors import InputError
from boxscribe.pipelines.build.spec import BuildSpec
from boxscribe.pipelines.build.workspace import Workspace
from boxscribe.pipelines.progress import ProgressBar


class BuildProgress(ProgressBar):
    """Shows a build's progress by polling the units' results, the one sign of progress that every runner gives."""

    def __init__(self, spec: BuildSpec) -> None:
        super().__init__("Reading pages", sum(unit.size for unit in spec.units), "bytes")
        self._spec = spec
        self._result_of = cache(Workspace.result)

    def refresh(self) -> None:
        spec = self._spec
        with suppress(OSError, InputError):  # If the storage is failing, the build itself will say so.
            workspace, doing, next_up = spec.workspace, "Extracting", "Writing shards"
            if not workspace.finished_units():
                workspace, doing, next_up = spec.read_workspace, "Reading pages", "Extracting"
            results = [self._result_of(workspace, unit) for unit in workspace.finished_units()]
            pages, rows = sum(result.pages for result in results), sum(result.rows for result in results)
            self.update(
                label=doing if len(results) < len(spec.units) else next_up,
                done=sum(spec.units[result.unit].size for result in results),
                note=f"{rows:,} rows from {pages:,} pages" if rows else f"{pages:,} pages",
            )

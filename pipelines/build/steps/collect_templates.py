"""Between the phases: make one table of the units' template pages, and account for what those cost the build."""

import time
from collections.abc import Sequence

from boxscribe.pipelines.build.limit import Scope
from boxscribe.pipelines.build.spec import Plan, templates_fingerprint
from boxscribe.pipelines.build.steps.read_pages import HEAD_BYTES, Shelf, Task
from boxscribe.pipelines.build.workspace import Receipt, Workspace
from boxscribe.schemas.base import VersionedJson
from boxscribe.storage.location import Location


class Cost(VersionedJson):
    """CPU time of the workers, and the part of it that a build with no regard for template pages would save."""

    seconds: float = 0
    template_seconds: float = 0

    def plus(self, receipts: Sequence[Receipt]) -> "Cost":
        return Cost(
            seconds=self.seconds + sum(receipt.seconds for receipt in receipts),
            template_seconds=self.template_seconds + sum(receipt.template_seconds for receipt in receipts),
        )


def keep_if_sound(plan: Plan) -> bool:
    """Whether an earlier build left the table for these dumps. Any other is removed, as workers take what they find."""
    label = plan.templates.sound_label()
    if label and label.fingerprint == templates_fingerprint(plan.inputs):
        return True
    plan.templates.remove()
    return False


def gather_templates(receipts: Sequence[Receipt], plan: Plan, workspace: Workspace, tasks: list[Task]) -> list[Task]:
    """The tasks of the second phase. Damage ends the pipeline here, and the driver finds it in the receipts."""
    shelf = Shelf.within(workspace)
    scope = Scope.of(shelf, receipts, None)
    if scope.obstacle(plan.allow_damaged):
        return []
    if not plan.templates.exists():
        start = time.thread_time()
        entries = (entry for extent in scope.extents if extent.pages for entry in shelf.read_entries(extent.unit))
        plan.templates.store(entries, templates_fingerprint(plan.inputs), plan.site.wiki)
        seconds = time.thread_time() - start
        Cost(seconds=seconds, template_seconds=seconds).plus(receipts).write(_cost_file(shelf))
    return tasks


def note_cost(receipts: Sequence[Receipt], workspace: Workspace) -> Sequence[Receipt]:
    _cost(Shelf.within(workspace)).plus(receipts).write(_cost_file(workspace))
    return receipts


def settle(plan: Plan, workspace: Workspace, was_cached: bool) -> str:
    """What to tell the user of a finished build's template pages. If it met none, nothing is said or kept."""
    cost, pages = _cost(workspace), plan.templates.label().pages
    if not pages:
        plan.templates.remove()
        return ""
    is_partial = plan.limit and sum(file.size for file in plan.inputs) > HEAD_BYTES
    origin = f" from the first {HEAD_BYTES >> 20} MiB, as --limit is set" if is_partial else ""
    share = cost.template_seconds / cost.seconds if cost.seconds else 0
    return (
        f"Template pages: {pages:,}{origin or (', from the cache' if was_cached else '')}. "
        f"They took {cost.template_seconds:,.1f} of the workers' {cost.seconds:,.1f} s of CPU time ({share:.0%})."
    )


def _cost_file(workspace: Workspace) -> Location:
    return workspace.folder / "cost.json"


def _cost(workspace: Workspace) -> Cost:
    return Cost.read(file) if (file := _cost_file(workspace)).is_file() else Cost()

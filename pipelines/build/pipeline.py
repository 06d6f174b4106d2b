"""The build as a Beam pipeline.

It is one straight line, with no side inputs or tagged outputs, as that is what every runner gets right. Only small
descriptions of work pass through Beam's shuffles. Pages and rows go from step to step by way of the workspace.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics

from boxscribe.pipelines.build.limit import Scope
from boxscribe.pipelines.build.spec import Plan
from boxscribe.pipelines.build.steps.collect_templates import gather_templates, note_cost
from boxscribe.pipelines.build.steps.deduplicate import Bucket, find_superseded, plan_buckets
from boxscribe.pipelines.build.steps.extract_rows import UnitWorker
from boxscribe.pipelines.build.steps.read_pages import ExcerptWorker, Task, plan_tasks
from boxscribe.pipelines.build.steps.write_shards import plan_parts, write_manifest, write_part
from boxscribe.pipelines.build.workspace import Receipt, Workspace
from boxscribe.pipelines.dumps.reader import Unit
from boxscribe.schemas.output_marker import require_claim


def add_build(pipeline: beam.Pipeline, plan: Plan, units: Sequence[Unit]) -> None:
    workspace, tasks = Workspace.of(plan.out, units), plan_tasks(units)
    (
        pipeline
        | "Plan units" >> beam.Create(tasks, reshuffle=False)
        | "Spread units" >> beam.Reshuffle()
        | "Read pages" >> beam.ParDo(ReadUnits(plan, workspace))
        | "Await pages" >> Gather()
        | "Gather templates" >> beam.FlatMap(gather_templates, plan, workspace, tasks)
        | "Spread excerpts" >> Spread()
        | "Extract and label" >> beam.ParDo(FinishUnits(plan, workspace))
        | "Await units" >> Gather()
        | "Note the cost" >> beam.Map(note_cost, workspace)
        | "Plan buckets" >> beam.FlatMap(_plan_buckets, plan, workspace)
        | "Spread buckets" >> Spread()
        | "Find superseded revisions" >> beam.Map(find_superseded, workspace)
        | "Await buckets" >> Gather()
        | "Plan parts" >> beam.FlatMap(plan_parts)
        | "Spread parts" >> Spread()
        | "Write shards" >> beam.Map(write_part, workspace, plan.out)
        | "Await parts" >> Gather()
        | "Write manifest" >> beam.Map(write_manifest, plan)
    )


class ReadUnits(beam.DoFn):  # type: ignore[misc]
    def __init__(self, plan: Plan, workspace: Workspace) -> None:
        self._plan = plan
        self._workspace = workspace

    def setup(self) -> None:
        require_claim(self._plan.out, self._plan.fingerprint)
        self._worker = ExcerptWorker(self._plan, self._workspace)

    def process(self, task: Task) -> Iterator[Receipt]:
        yield self._worker.finish(task)


class FinishUnits(beam.DoFn):  # type: ignore[misc]
    def __init__(self, plan: Plan, workspace: Workspace) -> None:
        self._plan = plan
        self._workspace = workspace

    def setup(self) -> None:
        require_claim(self._plan.out, self._plan.fingerprint)
        self._worker: UnitWorker | None = None

    def process(self, task: Task) -> Iterator[Receipt]:
        # A runner may call `setup` before there is a table of templates, or where there will be none.
        self._worker = self._worker or UnitWorker(self._plan, self._workspace)
        if receipt := self._worker.finish(task.number, task.unit):
            Metrics.counter("boxscribe", "pages").inc(receipt.pages)
            Metrics.counter("boxscribe", "rows").inc(receipt.rows)
            yield receipt


class Gather(beam.PTransform):  # type: ignore[misc]
    """A barrier: one list of all elements, or nothing if there are none."""

    def expand(self, elements: Any) -> Any:
        return elements | beam.WithKeys(0) | beam.GroupByKey() | beam.MapTuple(lambda _, values: list(values))


class Spread(beam.PTransform):  # type: ignore[misc]
    """Deal out numbered work. Dask passes over a `Reshuffle`, and would leave it all to one worker."""

    def expand(self, work: Any) -> Any:
        return work | beam.GroupBy(lambda piece: piece.number) | beam.FlatMapTuple(lambda _, pieces: pieces)


def _plan_buckets(receipts: Iterable[Receipt], plan: Plan, workspace: Workspace) -> list[Bucket]:
    """Damage ends the pipeline here, with no error that a runner would retry. The driver finds it in the receipts."""
    scope = Scope.of(workspace, receipts, plan.limit)
    return [] if scope.obstacle(plan.allow_damaged) else plan_buckets(scope)

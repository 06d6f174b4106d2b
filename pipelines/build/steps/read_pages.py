"""The first phase: read a unit, and put aside its template pages and what extraction needs of the others.

An article may call a template that stands anywhere in the dumps. With the excerpts kept until all templates are
known, nothing is decompressed or parsed twice.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

import pyarrow as pa

from boxscribe.pipelines.build.spec import Plan
from boxscribe.pipelines.build.workspace import Receipt, UnitDamage, Workspace
from boxscribe.pipelines.dumps.page import TEMPLATE_NAMESPACE, Page
from boxscribe.pipelines.dumps.page_parser import Corruption
from boxscribe.pipelines.dumps.reader import Reader, Unit
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.extract.results import Excerpt, Outcome
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext.templates.stopwatch import Stopwatch
from boxscribe.pipelines.wikitext.templates.store import TemplatePage
from boxscribe.pipelines.writer.shards import parquet_file, read_tables
from boxscribe.schemas.manifest import Damage
from boxscribe.schemas.rows import ROW_SCHEMA, Reject
from boxscribe.storage.location import Location

T = TypeVar("T")

MAX_DAMAGE = 1000
"""A unit that is damaged in more places than this is given up."""
HEAD_BYTES = 8 << 20
"""A build with a limit mustn't read the whole input, and takes the template pages of only this much."""

_BATCH_PAGES = 256
_EXCERPTS = pa.schema(
    [
        *map(ROW_SCHEMA.field, ("page_id", "revision_id", "revised", "title")),
        *((name, pa.string()) for name in ("skipped", "reason", "detail", "lead", "appendix")),
        ("is_wanted", pa.bool_()),
    ]
)
_ENTRIES = pa.schema(
    zip(TemplatePage._fields, (pa.string(), pa.int64(), pa.int64(), pa.string(), pa.binary()), strict=True)
)


@dataclass(frozen=True)
class Task:
    """A unit, with the count of the input's bytes that come before it."""

    number: int
    unit: Unit
    offset: int


def plan_tasks(units: Sequence[Unit]) -> list[Task]:
    tasks, offset = [], 0
    for number, unit in enumerate(units):
        tasks.append(Task(number, unit, offset))
        offset += unit.size or HEAD_BYTES  # A web server may not tell the size.
    return tasks


class Shelf(Workspace):
    """The first phase's own folder in the workspace, with receipts and stops of its own."""

    @classmethod
    def within(cls, workspace: Workspace) -> "Shelf":
        return cls(workspace.folder / "shelf")

    def excerpts(self, unit: int) -> Location:
        return self.folder / f"excerpts/{unit:05d}.parquet"

    def templates(self, unit: int) -> Location:
        return self.folder / f"templates/{unit:05d}.parquet"

    def is_finished(self, unit: int) -> bool:
        return all(file.is_file() for file in (self.receipt(unit), self.excerpts(unit), self.templates(unit)))

    def read_excerpts(self, unit: int, stopwatch: Stopwatch) -> Iterator[Excerpt]:
        tables = read_tables(self.excerpts(unit))
        while True:
            with stopwatch:
                if (table := next(tables, None)) is None:
                    return
                excerpts = list(map(_excerpt, *table.to_pydict().values()))
            yield from excerpts

    def read_entries(self, unit: int) -> Iterator[TemplatePage]:
        for table in read_tables(self.templates(unit)):
            yield from map(TemplatePage, *table.to_pydict().values())


class ExcerptWorker:
    """Works through units, in any order. A unit that was finished before costs nothing, and so does a known table."""

    def __init__(self, plan: Plan, workspace: Workspace) -> None:
        self._plan, self._shelf = plan, Shelf.within(workspace)
        self._reader = Reader()
        self._extractor = Extractor(Pack.load(plan.pack_text, "the language pack"), plan.site, plan.entities)

    def finish(self, task: Task) -> Receipt:
        plan, shelf, number = self._plan, self._shelf, task.number
        if (plan.limit and task.offset >= HEAD_BYTES) or plan.templates.exists() or not shelf.is_needed(number):
            return Receipt(unit=number, pages=0, rows=0, damage=[])
        if not shelf.is_finished(number):
            self._put_aside(task).write(shelf.receipt(number))
        receipt = Receipt.read(shelf.receipt(number))
        if any(found.fatal or not plan.allow_damaged for found in receipt.damage):
            shelf.stop_after(number)
        return receipt

    def _put_aside(self, task: Task) -> Receipt:
        """With a limit, only templates. The second phase then reads the dumps, and finds what damage matters."""
        start, storing, count = time.thread_time(), Stopwatch(), 0
        is_limited = bool(self._plan.limit)
        damage: list[UnitDamage] = []
        pages = read_pages(self._reader, _head(task) if is_limited else task.unit, damage)
        with (
            parquet_file(self._shelf.excerpts(task.number), _EXCERPTS, _BATCH_PAGES) as excerpts,
            parquet_file(self._shelf.templates(task.number), _ENTRIES, _BATCH_PAGES) as templates,
        ):
            for batch in batches(self._cut(page, storing) for page in pages):
                count += len(batch)
                with storing:
                    if entries := [entry._asdict() for _, entry in batch if entry]:
                        templates.write(pa.Table.from_pylist(entries, _ENTRIES))
                    if lines := [_line(excerpt) for excerpt, _ in batch if excerpt]:
                        excerpts.write(pa.Table.from_pylist(lines, _EXCERPTS))
        seconds = time.thread_time() - start
        return Receipt(
            unit=task.number,
            pages=count,
            rows=0,
            damage=[] if is_limited else damage,
            seconds=seconds,
            template_seconds=seconds if is_limited else storing.seconds,
        )

    def _cut(self, page: Page, storing: Stopwatch) -> tuple[Excerpt | None, TemplatePage | None]:
        excerpt = None if self._plan.limit else self._extractor.excerpt(page)
        if page.namespace != TEMPLATE_NAMESPACE:
            return excerpt, None
        with storing:
            return excerpt, TemplatePage.of(page)


def read_pages(reader: Reader, unit: Unit, damage: list[UnitDamage]) -> Iterator[Page]:
    pages = 0
    for item in reader.read(unit):
        if isinstance(item, Page):
            pages += 1
            yield item
            continue
        if len(damage) == MAX_DAMAGE:
            item = Corruption(item.place, f"this follows {MAX_DAMAGE:,} other damaged places", fatal=True)
        found = Damage(url=str(unit.dump.location), place=item.place, problem=item.problem)
        damage.append(UnitDamage(pages=pages, damage=found, fatal=item.fatal))
        if item.fatal:
            return


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH_PAGES)):
        yield batch


def _head(task: Task) -> Unit:
    unit, room = task.unit, HEAD_BYTES - task.offset
    return unit if 0 < unit.size <= room else replace(unit, stop=unit.start + room)


def _line(excerpt: Excerpt) -> dict[str, Any]:
    page, outcome = excerpt.page, excerpt.outcome
    line = {"page_id": page.page_id, "revision_id": page.revision_id, "revised": page.revised}
    if outcome is None:
        return line | vars(excerpt) | {"title": page.title}
    return line | (vars(outcome.reject) if outcome.reject else {"skipped": outcome.skipped})


def _excerpt(*line: Any) -> Excerpt:
    page_id, revision_id, revised, title, skipped, reason, detail, *texts = line
    page = Page(page_id, revision_id, revised, title or "", "")
    if skipped or reason:
        return Excerpt(page, Outcome(skipped=skipped, reject=reason and Reject(page_id, title, reason, detail)))
    return Excerpt(page, None, *texts)

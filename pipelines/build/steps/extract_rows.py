"""The second phase: extract and label a unit's pages, and store the result.

They come from the first phase's excerpts, or from the dump where the table of templates was known without those.
"""

import time
from collections.abc import Iterable, Iterator

from boxscribe.pipelines.build.limit import find_limit
from boxscribe.pipelines.build.page_log import LEDGER_SCHEMA, ledger_of
from boxscribe.pipelines.build.spec import Plan
from boxscribe.pipelines.build.steps.read_pages import Shelf, batches, read_pages
from boxscribe.pipelines.build.workspace import Receipt, UnitDamage, Workspace
from boxscribe.pipelines.dumps.page import Page
from boxscribe.pipelines.dumps.reader import Reader, Unit
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.extract.labels import Labeller
from boxscribe.pipelines.extract.results import Excerpt, Outcome
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext.templates.stopwatch import Stopwatch
from boxscribe.pipelines.writer.shards import parquet_file
from boxscribe.schemas.rows import ROW_SCHEMA, rows_to_arrow

_LEDGER_GROUP_PAGES = 1 << 15


class UnitWorker:
    """Works through units, in any order. A unit that was finished before costs nothing."""

    def __init__(self, plan: Plan, workspace: Workspace) -> None:
        pack = Pack.load(plan.pack_text, "the language pack")
        self._plan = plan
        self._workspace = workspace
        self._reader = Reader()
        self._extractor = Extractor(pack, plan.site, plan.entities, plan.templates.open())
        self._labeller = Labeller(pack)

    def finish(self, number: int, unit: Unit) -> Receipt | None:
        """The unit's receipt, or None if the build ends before this unit."""
        workspace = self._workspace
        if not workspace.is_needed(number):
            return None
        if not workspace.is_finished(number):
            self._convert(number, unit).write(workspace.receipt(number))
        receipt = Receipt.read(workspace.receipt(number))
        if any(found.fatal or not self._plan.allow_damaged for found in receipt.damage):
            workspace.stop_after(number)
        if self._plan.limit and (last := find_limit(workspace, workspace.receipts(), self._plan.limit)):
            workspace.stop_after(last.unit)
        return receipt

    def _convert(self, number: int, unit: Unit) -> Receipt:
        library = self._extractor.dialect.library
        for_templates = library.stopwatch if library else Stopwatch()
        start, for_templates.seconds = time.thread_time(), 0
        damage: list[UnitDamage] = []
        excerpts = self._excerpts(number, unit, damage, for_templates)
        with (
            parquet_file(self._workspace.rows(number), ROW_SCHEMA) as rows,
            parquet_file(self._workspace.ledger(number), LEDGER_SCHEMA, _LEDGER_GROUP_PAGES) as ledger,
        ):
            for batch in batches(self._extract(excerpts)):
                examples = [outcome.example for _, outcome in batch if outcome.example]
                rows.write(rows_to_arrow(map(self._labeller.label, examples)))
                ledger.write(ledger_of(batch))
        return Receipt(
            unit=number,
            pages=ledger.rows,
            rows=rows.rows,
            damage=damage,
            seconds=time.thread_time() - start,
            template_seconds=for_templates.seconds,
        )

    def _excerpts(self, number: int, unit: Unit, damage: list[UnitDamage], loading: Stopwatch) -> Iterator[Excerpt]:
        shelf = Shelf.within(self._workspace)
        if self._plan.limit or not shelf.is_finished(number):
            return map(self._extractor.excerpt, read_pages(self._reader, unit, damage))
        damage += Receipt.read(shelf.receipt(number)).damage
        return shelf.read_excerpts(number, loading)

    def _extract(self, excerpts: Iterable[Excerpt]) -> Iterator[tuple[Page, Outcome]]:
        """Each page, less its text, with its outcome. One unit never needs to give more than the limit's rows."""
        with_row: set[int] = set()
        for excerpt in excerpts:
            outcome = self._extractor.complete(excerpt)
            yield excerpt.page, outcome
            if self._plan.limit and outcome.example:
                with_row.add(excerpt.page.page_id)
                if len(with_row) == self._plan.limit:
                    return

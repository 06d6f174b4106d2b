"""The pages of a trial, and what the pack makes of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from boxscribe.options import Entities
from boxscribe.pipelines.dumps.page import TEMPLATE_NAMESPACE, Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.extract.results import Excerpt, Outcome
from boxscribe.pipelines.lang_init.articles import Article, read_articles
from boxscribe.pipelines.languages.pack import Pack
from boxscribe.pipelines.wikitext.templates.store import TemplatePage, TemplateStore


@dataclass(frozen=True)
class Tried:
    excerpt: Excerpt
    outcome: Outcome
    article: Article | None
    """As drafting sees it, whatever the pack says."""


@dataclass(frozen=True)
class Trial:
    pack: Pack
    site: Site
    entities: Entities
    templates: TemplateStore
    pages: Sequence[Tried]

    @classmethod
    def run(
        cls, pages: Iterable[Page], pack: Pack, site: Site, entities: Entities, templates: TemplateStore | None
    ) -> "Trial":
        """Without `templates`, those among the pages are used."""
        cutter = Extractor(pack, site, entities)
        cut: list[tuple[Excerpt, Article | None]] = []
        entries = []
        for page in pages:
            cut.append((cutter.excerpt(page), next(read_articles([page], cutter.dialect), None)))
            if page.namespace == TEMPLATE_NAMESPACE:
                entries.append(TemplatePage.of(page))
        templates = templates or TemplateStore.create(entries)
        extractor = Extractor(pack, site, entities, templates)
        tried = [Tried(excerpt, extractor.complete(excerpt), article) for excerpt, article in cut]
        return cls(pack, site, entities, templates, tried)

    @cached_property
    def extractor(self) -> Extractor:
        return self.extractor_with(self.pack)

    def extractor_with(self, pack: Pack) -> Extractor:
        return Extractor(pack, self.site, self.entities, self.templates)

    def skipped(self, *reasons: str) -> list[Tried]:
        return [page for page in self.pages if page.outcome.skipped in reasons]

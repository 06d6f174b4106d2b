"""Run the extractor over a sample of pages, and keep each page's result."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from boxscribe.languages.pack import Pack
from boxscribe.options import Entities
from boxscribe.pipelines.dumps.page import TEMPLATE_NAMESPACE, Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.extract.results import Excerpt, Outcome
from boxscribe.pipelines.lang_init.articles import Article, read_article
from boxscribe.pipelines.wikitext import braces
from boxscribe.pipelines.wikitext.limits import LimitExceededError
from boxscribe.pipelines.wikitext.renderer import WikiSyntax
from boxscribe.pipelines.wikitext.templates.store import TemplatePage, TemplateStore
from boxscribe.sentinels import logged_name


@dataclass(frozen=True)
class PageResult:
    excerpt: Excerpt
    outcome: Outcome
    article: Article | None
    """The page as `lang init` reads it, whether or not the pack accepts it."""

    def calls(self, name: str, syntax: WikiSyntax) -> Iterator[str]:
        """Yield the wikitext of a template's calls, those in prose first, as the infobox may call it too."""
        for wikitext in (*(self.article.paragraphs if self.article else ()), self.excerpt.lead, self.excerpt.appendix):
            for found in braces.TEMPLATE_START.finditer(wikitext):
                if logged_name(syntax.template_name(found[1])) == name:
                    with suppress(LimitExceededError):
                        if template := braces.split_template(wikitext, found.start()):
                            yield wikitext[found.start() : template[1]]


class SampleExtraction:
    """The result of a pack on each sampled page. Without `templates`, it uses the template pages of the sample."""

    def __init__(
        self, pages: Iterable[Page], pack: Pack, site: Site, entities: Entities, templates: TemplateStore | None
    ) -> None:
        self.pack, self.site, self.entities = pack, site, entities
        first_pass = Extractor(pack, site, entities)
        excerpts, template_pages = [], []
        for page in pages:
            excerpts.append((first_pass.excerpt(page), read_article(page, first_pass.syntax)))
            if page.namespace == TEMPLATE_NAMESPACE:
                template_pages.append(TemplatePage.of(page))
        self.templates = templates or TemplateStore.create(template_pages)
        extractor = self.extractor_with(pack)
        self.syntax = extractor.syntax
        self.pages = [PageResult(excerpt, extractor.complete(excerpt), article) for excerpt, article in excerpts]
        self.articles = [page.article for page in self.pages if page.article]
        self.examples = [page.outcome.example for page in self.pages if page.outcome.example]
        self.rejects = [page.outcome.reject for page in self.pages if page.outcome.reject]

    def extractor_with(self, pack: Pack) -> Extractor:
        return Extractor(pack, self.site, self.entities, self.templates)

    def skipped(self, *reasons: str) -> list[PageResult]:
        return [page for page in self.pages if page.outcome.skipped in reasons]

    def funnel(self) -> dict[str, int]:
        """The number of pages left after each filter."""
        funnel = {"pages": len(self.pages)}
        funnel["articles"] = left = len(self.pages) - len(self.skipped("other_namespace", "redirect"))
        if self.entities == "people":
            funnel["people"] = left = left - len(self.skipped("not_a_person"))
        return funnel | {"with_infobox": left - len(self.skipped("no_infobox")), "rows": len(self.examples)}

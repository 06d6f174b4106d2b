"""Invented wikis that have template pages."""

from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import TEMPLATE_NAMESPACE, Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.wikitext.templates.store import TemplateStore
from tests.pipelines.articles import TITLE, article, outcome_of
from tests.pipelines.dumps.writing import NAMESPACES, page

PACK = Pack.load(
    """
    lang = "en"
    tables.infoboxes = "infobox*"
    templates = [
        { names = "born", date = "ymd" },
        { names = "efn", drop = "footnote" },
        { names = "pair", format = "{1} and {2}" },
        { names = "maybe", argument = "1", guessed = true },
        { names = "lang-*", format = "{*:language}: {1}" },
    ]
    """,
    "the tests' pack",
)


def template(page_id, name, text, **others):
    is_redirect = text.startswith("#")
    return page(page_id, text, title=f"Template:{name}", namespace=TEMPLATE_NAMESPACE, redirect=is_redirect, **others)


def extractor(templates):
    table = TemplateStore.of(template(number, *pair) for number, pair in enumerate(templates.items()))
    return Extractor(PACK, Site("enwiki", "en", NAMESPACES), "all", table)


def extract(templates, lead="'''Una Marl''' is a judge.", arguments="| job = Judge"):
    return outcome_of(extractor(templates), Page(7, 70, None, TITLE, article(lead, arguments)))

"""Extract invented pages."""

import tomllib
from functools import cache
from pathlib import Path

from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import Page, Site
from boxscribe.pipelines.extract.extractor import Extractor

TITLE = "Una Marl"
CATEGORIES = {
    "en": "[[Category:1950 births]]",
    "fr": "[[Catégorie:Naissance en 1950]]",
    "de": "[[Kategorie:Frau]]",
    "ru": "[[Категория:Родившиеся в 1950 году]]",
    "ja": "[[Category:1950年生]]",
}


def cases(name):
    return tomllib.loads((Path(__file__).parent / "cases" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def extractor(lang="en", entities="people"):
    return Extractor(Pack.shipped(lang), Site(f"{lang}wiki", lang), entities)


def outcome_of(extractor, page):
    return extractor.complete(extractor.excerpt(page))


def extract(wikitext, lang="en", *, title=TITLE, entities="people", **page):
    return outcome_of(extractor(lang, entities), Page(7, 70, None, title, wikitext, **page))


def article(lead="'''Una Marl''' is a judge.", arguments="| job = Judge", lang="en"):
    return f"{{{{Infobox person\n{arguments}\n}}}}\n{lead}\n\n{CATEGORIES[lang]}"


def values(outcome):
    return {field.key: field.value for field in outcome.example.fields}

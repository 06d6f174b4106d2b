"""A wiki in an invented language, which no word list could know."""

import random
from functools import cache

from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import Page, Site
from boxscribe.pipelines.extract.extractor import Extractor
from boxscribe.pipelines.lang_init.draft import draft_from
from tests.pipelines.articles import outcome_of
from tests.pipelines.dumps.writing import dump_xml, page

LANG = "qaa"
"""A code for private use, so CLDR will never have it."""
MONTHS = ["zanu", "fibru", "morzu", "oprel", "maiku", "zunu", "zulu", "ogusk", "sebtu", "okdur", "nufru", "dizku"]
JOBS = ["fabrok", "kantul", "skribor", "pentru", "jugist"]


def site(lang=LANG):
    return Site(f"{lang}wiki", lang, {6: "Dosiru", 10: "Sablun", 14: "Rubrik"})


def word(rng):
    return "".join(rng.choice("bdgklmnprstv") + rng.choice("aeiou") for _ in range(3))


def person(number, *, inside="", lead=None, box="Karta homu", fields=""):
    """`inside` goes into the first sentence, after the name."""
    rng = random.Random(number)
    name, job = f"{word(rng).title()} {word(rng).title()}", rng.choice(JOBS)
    day, month, born = 1 + number * 5 % 28, 1 + number % 12, rng.randrange(1850, 1930)
    died = born + rng.randrange(50, 90)
    picture, caption = (f"{name}.jpg", f"{word(rng)} {word(rng)}") if number % 2 else ("", "")
    lead = lead or (
        "'''{name}'''{inside} (nas. {day}. {month} {born}) esu un [[{job}]] de [[{town}]] ke Dro. {friend} konu. "
        "Ilu vivu en [[{town}]] longatemp. Poste ilu moru ke poste restu."
    )
    words = {"town": word(rng).title(), "friend": word(rng).title(), "month": MONTHS[month - 1]}
    text = (
        f"{{{{{box}\n| nomu = {name}\n| bildu = {picture}\n| subtextu = {caption}\n| metiu = [[{job}]]\n"
        f"| naskitu = {{{{datu|{day}|{month}|{born}}}}}\n| mortitu = {died}\n| koloru = #a0b0c0\n{fields}}}}}\n"
        + lead.format(name=name, inside=inside, day=day, born=born, job=job, **words)
        + f"\n\n== Vivu ==\n[[Bildu:{name} 2.png|thumb]]\n"
        f"{{{{ORDINU:{', '.join(name.split()[::-1])}}}}}\n[[Rubrik:Naskitu en {born}]]\n[[Rubrik:Mortitu en {died}]]"
    )
    return page(number, text, title=name)


def ship(number):
    """It has two years too, in fields and in categories."""
    rng = random.Random(number)
    name, built = word(rng).title(), rng.randrange(1850, 1930)
    sunk = built + rng.randrange(1, 40)
    text = (
        f"{{{{Navu\n| nomu = {name}\n| lanzitu = {built}\n| sinkitu = {sunk}\n| longu = 80\n| mastu = 3\n}}}}\n"
        f"'''{name}''' esu un [[navu]] de {built}.\n[[Rubrik:Navu de {built}]]\n[[Rubrik:Sinkitu en {sunk}]]"
    )
    return page(number, text, title=name)


PAGES = [*map(person, range(1, 49)), *map(ship, range(101, 113))]


def drafted(extra=(), lang=LANG):
    draft = draft_from([*PAGES, *extra], site(lang))
    return draft, Pack.load(draft.text, "the draft")


@cache
def plain_draft():
    return drafted()


def extract(pack, one: Page):
    return outcome_of(Extractor(pack, site(pack.lang)), one)


def write_dump(file, pages=PAGES, lang=LANG):
    names = site().namespaces
    xml = dump_xml(pages, lang).decode()
    for english, number in (("File", 6), ("Template", 10), ("Category", 14)):
        xml = xml.replace(f">{english}</namespace>", f">{names[number]}</namespace>")
    file.write_text(xml, encoding="utf-8")
    return file

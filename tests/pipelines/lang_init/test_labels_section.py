"""What a draft learns about labels from the dump alone."""

import random
from functools import cache

from boxscribe.labels.labeller import Labeller
from boxscribe.languages.label_section import Labels
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.lang_init.draft import draft_from
from tests.pipelines.dumps.writing import page
from tests.pipelines.lang_init.wiki import JOBS, extract, site, word

ADJECTIVES = {"Svizzera": "elvetico", "Ungheria": "magiaro", "Brasile": "brasiliano", "Iran": "iraniano"}
ADJECTIVES |= {"Israele": "israeliano", "Ucraina": "ucrainiano"}


def person(number, *, misleading=False):
    """Italian's countries, in an invented language. Every third person is a woman, whose job has a suffix."""
    rng = random.Random(number)
    name, town, other = f"{word(rng).title()} {word(rng).title()}", word(rng).title(), word(rng).title()
    job, country, born = rng.choice(JOBS), rng.choice(list(ADJECTIVES)), rng.randrange(1850, 1930)
    died = born + rng.randrange(50, 90)
    club, reign_end = (town, died) if misleading else (word(rng).title(), born + 35)
    said = job + "essa" * (number % 3 == 0)
    text = (
        f"{{{{Karta homu\n| klubu = {club}\n| regnu = {born + 30}-{reign_end}\n"
        f"| nomu = {name}\n| metiu = [[{job}]]\n| landu = {country}\n| datu nasku = {born}\n| loku nasku = {town}\n"
        f"| datu mortu = {died}\n| tomba = {other}\n}}}}\n"
        f"'''{name}''' (nasu {born} en [[{town}]] – moru {died} en [[{other}]]) esu un [[{said}]] "
        f"[[{ADJECTIVES[country]}]]. Ilu vivu longatemp.\n[[Rubrik:Naskitu en {born}]]\n[[Rubrik:Mortitu en {died}]]"
    )
    return page(number, text + f"{{{{ORDINU:{', '.join(name.split()[::-1])}}}}}", title=name)


@cache
def pack():
    return Pack.load(draft_from([person(number) for number in range(1, 91)], site("it")).text, "the draft")


def test_roles_cues_and_forms_are_learned():
    labels = pack().labels
    assert {role: set(keys) for role, keys in labels.fields.items()} == {
        "name": {"nomu"},
        "birth": {"datu nasku", "*nasku*"},
        "death": {"datu mortu", "*mortu*", "tomba"},
        "nationality": {"landu"},
        "occupation": {"metiu"},
        "minor": {"klubu", "regnu"},
    }
    assert (labels.cues, labels.breaks) == ({"birth": ("nasu",), "death": ("moru",)}, ("esu",))
    assert {"essa", "iano"} <= set(labels.suffixes)
    assert labels.demonyms == {"svizzera": ("elvetico",), "ungheria": ("magiaro",)}


def test_what_is_learned_corrects_a_plan():
    def keys(pack):
        row = Labeller(pack).label(extract(pack, person(903, misleading=True)).example)
        return list(dict.fromkeys(row.fields[step.field].key for step in row.plan))

    assert {"klubu", "regnu"} <= set(keys(pack().model_copy(update={"labels": Labels()})))
    assert keys(pack()) == ["article_title", "datu_nasku", "loku_nasku", "datu_mortu", "tomba", "metiu", "landu"]

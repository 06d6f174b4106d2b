"""Invented places and people, in the files of E2E and WebNLG."""

from xml.sax.saxutils import escape

from tests.pipelines.imports.catalogue import delimited, import_folder

PLACES = ["The Quill", "Café Wren", "Otter Arms", "Linden", "Marrow", "The Tern", "Sorrel", "Juniper"]


def meaning(place, food):
    return f"name[{place}], eatType[pub], food[{food}], customer rating[5 out of 5]"


def references(place, food):
    return [
        f"{place} is a pub with {food} food, rated 5 out of 5.",
        f"For {food} food try the pub {place}",
        f"Rated 5 out of 5, {place} serves {food} food.",
    ]


def e2e_file(*foods):
    """A table's references don't stand together, as in the published training set."""
    tables = [(place, food) for food in foods for place in PLACES]
    return delimited([["mr", "ref"], *([meaning(*one), references(*one)[at]] for at in range(3) for one in tables)])


def import_e2e(folder, files=(), **options):
    published = {
        "trainset.csv": e2e_file("Thai", "Greek", "Polish"),
        "devset.csv": e2e_file("Danish"),
        "testset_w_refs.csv": e2e_file("Cuban"),
        "testset.csv": delimited([["MR"], *([meaning(place, "Cuban")] for place in PLACES)]),
    }
    return import_folder("e2e", folder, published | dict(files), **options)


def entry(number, triples, texts, category="Poet", more="", shape=False):
    """A text is a string, or its language and a string."""
    mtriples = "".join(f"<mtriple>{escape(triple)}</mtriple>" for triple in triples)
    texts = [("en", text) if isinstance(text, str) else text for text in texts]
    lexes = "".join(f'<lex lang="{lang}">{escape(text)}</lex>' for lang, text in texts)
    attributes = f'category="{category}" eid="Id{number}" size="{len(triples)}"' + ' shape="(X (X))"' * shape
    return f"<entry {attributes}><modifiedtripleset>{mtriples}</modifiedtripleset>{lexes}{more}</entry>\n"


def webnlg_file(*entries):
    return f"<?xml version='1.0' encoding='utf-8'?>\n<benchmark><entries>\n{''.join(entries)}</entries></benchmark>"


def poet(number, category="Poet", **options):
    name = f"Zoë_Lind{number}"
    spelt = name.replace("_", " ")
    texts = [f"{spelt} was born in Visby, in Sweden.", f"Visby in Sweden is where {spelt} was born."]
    return entry(number, ["Visby | country | Sweden", f'{name} | birthPlace | "Visby"'], texts, category, **options)


def import_webnlg(folder, **options):
    files = {
        "train/2triples/Poet.xml": webnlg_file(*(poet(number, **options) for number in range(1, 5))),
        "dev/2triples/Poet.xml": webnlg_file(poet(5, **options)),
        "test/testdata_with_lex.xml": webnlg_file(
            *(poet(n, "Poet" if n < 8 else "Chef", **options) for n in (6, 7, 8))
        ),
    }
    return import_folder("webnlg", folder, files)

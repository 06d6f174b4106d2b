"""A draft takes only people for people, and says so where it can't tell."""

import random

import pytest
from typer.testing import CliRunner

import boxscribe
from boxscribe.cli import app
from boxscribe.errors import InputError
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.lang_init.draft import draft_from
from tests.pipelines.dumps.writing import page
from tests.pipelines.lang_init.wiki import PAGES, extract, person, site, word, write_dump


def thing(number, title="{a} {b}", start=None, end=None, lead="(3. zanu {start} – {end}) esu un regnu.", box="Landu"):
    """By default, it lasts a lifetime and reads like a biography. An `end` of "" leaves that year out."""
    rng = random.Random(number)
    name = title.format(a=word(rng).title(), b=word(rng).title(), n=number, han="".join(rng.sample("金陳吳梁齊燕", 2)))
    start = start or rng.randrange(1860, 1935)
    end = start + rng.randrange(50, 90) if end is None else end
    text = (
        f"{{{{{box}\n| nomu = {name}\n| fonditu = {start}\n| finitu = {end}\n| chefu = x\n| linguu = y\n}}}}\n"
        f"'''{name}''' {lead.format(start=start, end=end)}\n\n[[Rubrik:Fonditu en {start}]]\n[[Rubrik:Finitu en {end}]]"
    )
    return page(number, text, title=name)


def things(**options):
    return [thing(number, **options) for number in range(300, 360)]


def without_categories(pages):
    return [page(one.page_id, one.text.partition("[[Rubrik")[0], title=one.title) for one in pages]


def pack_of(pages):
    return Pack.load(draft_from(pages, site()).text, "the draft")


YEARS_ONLY = "({start}–{end}) esu un firmu."
NO_PEOPLE = {
    "census": ([thing(n, start=1930 + n % 30, end=2010 + n % 2) for n in range(300, 360)], "nearly the same"),
    "one word": (things(title="{a}"), "personal names"),
    "common noun": (things(title="Regnu {a}"), "personal names"),
    "shared word": (things(title="{a} Dinastiu"), "personal names"),
    "ships": (things(title="{a} {b} {n}"), "personal names"),
    "no capitals": (things(title="{han}朝"), "personal names"),
    "undated lead": (things(lead="esu un domu."), "opening words"),
    "firms": (things(lead=YEARS_ONLY), "few of their dates have a day, and few names recur"),
    "too old": ([*things()[:20], *(thing(n, start=1000 + n, end="") for n in range(400, 420))], "anyone alive"),
}


@pytest.mark.parametrize("title", ["{a} {b}", "{a}, {b} (poetu)", "{a} van {b}", "{han}"])
def test_pages_that_pass_every_test_are_people(title):
    assert pack_of(things(title=title)).people.fields == ("fonditu",)


def sorted_by_surname(pages, form):
    keys = (form.replace("KEY", ", ".join(one.title.split()[::-1])) for one in pages)
    return [page(one.page_id, one.text + key, title=one.title) for one, key in zip(pages, keys, strict=True)]


def namesakes(**options):
    return [thing(n, title=("Una {a}", "Ivo {a}", "Ada {a}")[n % 3], **options) for n in range(300, 360)]


@pytest.mark.parametrize("prepare", [list, without_categories])
@pytest.mark.parametrize(
    ("pages", "lack"),
    [
        (things(), "but few names recur in their titles, and few are sorted by a surname"),
        (things(lead=YEARS_ONLY)[:12], "but few of their dates have a day, and few names recur"),
        (namesakes(lead=YEARS_ONLY), "but few of their dates have a day, and few are sorted"),
    ],
)
def test_thin_evidence_of_people_is_used_with_a_warning(pages, lack, prepare):
    draft = draft_from(prepare(pages), site())
    assert Pack.load(draft.text, "the draft").people.fields == ("fonditu",)
    assert ("about people is thin" in draft.warnings[0], lack in draft.warnings[0]) == (True, True)
    assert "# WARNING: The evidence that these pages are about people is thin" in draft.text


@pytest.mark.parametrize(
    "pages",
    [
        namesakes(),
        things(title="{a}, {b}"),
        sorted_by_surname(things(), "{{ORDINU:KEY}}"),
        sorted_by_surname(namesakes(lead=YEARS_ONLY), "[[Rubrik:Homu|KEY]]"),
    ],
)
def test_two_traits_of_biographies_need_no_warning(pages):
    assert not [warning for warning in draft_from(pages, site()).warnings if "[people]" in warning]


@pytest.mark.parametrize("kind", NO_PEOPLE)
def test_a_lifetime_alone_makes_no_person_and_the_draft_says_why(kind):
    pages, reason = NO_PEOPLE[kind]
    draft = draft_from(pages, site())
    people = Pack.load(draft.text, "the draft").people
    assert people.categories + people.fields + people.templates == ()
    assert "can't tell who is a person" in draft.warnings[0]
    assert reason in draft.warnings[0]
    assert "# WARNING: This draft can't tell who is a person" in draft.text


@pytest.mark.parametrize("prepare", [list, without_categories])
@pytest.mark.parametrize("kind", ["census", "common noun", "firms"])
def test_a_few_people_are_found_among_many_countries(kind, prepare):
    countries, people = prepare(NO_PEOPLE[kind][0]), prepare(PAGES[:6])
    pack = pack_of([*countries, *people])
    assert {extract(pack, one).skipped for one in countries} == {"not_a_person"}
    assert all(extract(pack, one).example for one in people)


def test_without_categories_each_infobox_may_have_its_own_field_of_birth():
    assert pack_of(without_categories([*PAGES, *things(box="Reju")[:9]])).people.fields == ("naskitu", "fonditu")


def test_an_infobox_that_bands_share_with_singers_is_no_signal():
    bands = [thing(number, title="{a}", end="", box="Karta homu") for number in range(300, 306)]
    pack = pack_of([*map(person, range(1, 71)), *bands])
    assert {extract(pack, one).skipped for one in bands} == {"not_a_person"}


def test_no_command_goes_on_as_if_the_draft_could_tell(tmp_path):
    dump, pack = write_dump(tmp_path / "dump.xml", NO_PEOPLE["census"][0]), tmp_path / "qaa.toml"
    drafting = CliRunner().invoke(app, ["lang", "init", str(dump), "--out", str(pack)])
    assert (drafting.exit_code, "can't tell who is a person" in drafting.stdout) == (0, True)
    for options in ({}, {"pack": pack}):
        with pytest.raises(InputError, match=r"can't tell who is a person.*--entities all"):
            boxscribe.build(dump, tmp_path / "data", **options)
        with pytest.raises(InputError, match="can't tell who is a person"):
            boxscribe.check_pack(dump, **options)
    assert not (tmp_path / "data").exists()

    (tmp_path / "run.toml").write_text('out = "registry"\n[datasets.qaa]\ndumps = "dump.xml"\n')
    summary = boxscribe.run(tmp_path / "run.toml")
    assert (summary.exit_code, 'entities = "all"' in summary.failures[0].message) == (2, True)
    assert boxscribe.build(dump, tmp_path / "data", entities="all").manifest.counts.total_rows == 60

import json
import tomllib
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import boxscribe
from boxscribe.cli import app
from boxscribe.cli.display_pack import pack_report_text
from boxscribe.errors import InputError
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.dumps.page import Site
from boxscribe.pipelines.lang_check.warnings import unmatchable_entries
from boxscribe.pipelines.wikitext.templates.cache import CACHE, TemplateCache
from boxscribe.pipelines.wikitext.templates.store import TemplatePage
from boxscribe.storage.location import Location
from tests.pipelines.dumps.writing import biography, dump_xml, page
from tests.pipelines.wikitext.wiki import template
from tests.real import SHARED, needs_real_data

PACK = 'lang = "en"\n[people]\nfields = "birth_date"\n[tables]\ninfoboxes = "infobox*"\n'
JOBS = [*["painter"] * 2, *["{{both|oil}} {{rare|painter}}"] * 4, *["{{common|poet}}"] * 3, "{{rare|judge}}"]
PAGES = [*(biography(number, job) for number, job in enumerate(JOBS, 1)), page(50)]


@pytest.fixture
def check(tmp_path):
    def check(pages, pack=PACK, lang="en", **options):
        (tmp_path / "dump.xml").write_bytes(dump_xml(pages, lang))
        (tmp_path / "pack.toml").write_text(pack or "", encoding="utf-8")
        return boxscribe.check_pack(tmp_path / "dump.xml", pack=pack and tmp_path / "pack.toml", lang=None, **options)

    return check


def boxed(number, name, lead):
    fields = "".join(f"| {key} = {number}\n" for key in ("birth_date", "home", "job", "rank", "school", "spouse"))
    return page(number, f"{{{{{name}\n{fields}}}}}\n{lead}")


def rules_in(report):
    text = pack_report_text(report)
    return text[text.index("# Rules to paste") :]


def test_unused_arguments_are_listed_from_the_commonest(check):
    rule = '[[templates]]\nnames = "job"\nargument = "1"\n'
    jobs = ["{{job|poet|lang=da}}", "{{job|old}} {{job|judge|former}}", "{{job|poet|late}}", "{{job|cook}}"]
    pages = [biography(number, job) for number, job in enumerate(jobs, 1)]
    report = check(pages, PACK + rule)
    assert [tuple(unused.model_dump().values()) for unused in report.unused_arguments] == [
        ("job", "2", 2, pages[1].title, "{{job|judge|former}}"),
        ("job", "lang", 1, pages[0].title, "{{job|poet|lang=da}}"),
    ]
    ignoring = check(pages, PACK + rule + 'ignore = "2 | lang"')
    assert (ignoring.unused_arguments, ignoring.flags) == ([], [])


def test_a_name_of_a_role_that_no_field_has_gets_a_hint(check):
    pages = [boxed(number, "Infobox", f"'''Una''' is poet {number}.") for number in range(1, 4)]
    roles = 'family = "spuose | spouse2 | *band"\nhome = "home school"\nbirth = "birth_* | !x"\ndeath = "*death*"'
    number, *absent = check(pages, f"{PACK}[labels.fields]\n{roles}").warnings
    assert "Write 'spouse'" in number
    assert [warning.partition(" matches ")[2].partition(". ")[0] for warning in absent] == [
        "'spuose' (did you mean 'spouse'?), '*band'",
        "'home school' (put | between names)",
    ]
    assert check(pages, Pack.shipped("en").text).warnings == []
    [cues] = check(pages, f'{PACK}[labels.cues]\noccupation = "is poet | poet is | poett"').warnings
    assert "has 'poet is' (put | between names), 'poett' (did you mean 'poet'?)." in cues


def test_fields_that_plans_credit_are_listed_until_they_have_a_role(check):
    box = "{{Infobox\n| birth_date = 1901\n| trade2 = poet\n| pet = cat\n}}\n"
    pages = [page(number, f"{box}'''Una''' is a poet.") for number in range(1, 4)]
    report = check(pages)
    assert [(field.key, field.credited_rows, field.value) for field in report.fields_without_role] == [
        ("trade", 3, "poet")
    ]
    assert "3  of 3 rows with 'trade'" in pack_report_text(report)
    assert check(pages, f'{PACK}[labels.fields]\noccupation = "tra*"').fields_without_role == []


def test_rules_are_ranked_by_the_rows_that_pasting_them_wins(check):
    report = check(PAGES)
    assert report.funnel == {"pages": 11, "articles": 11, "people": 10, "with_infobox": 10, "rows": 2}
    assert [row.title for row in report.rows] == [one.title for one in PAGES[:2]]
    ranking = [(rule.name, rule.rejected_pages, rule.rows_won) for rule in report.templates]
    assert ranking == [("common", 3, 3), ("rare", 5, 1), ("both", 4, 4)]
    assert report.templates[0].call == "{{common|poet}}"
    assert report.templates[0].result.endswith("is a Danish poet.")

    pasted = check(PAGES, PACK + rules_in(report))
    assert (pasted.funnel["rows"], pasted.templates, pasted.warnings) == (10, [], [])
    assert ("guessed_sentence", 8, PAGES[2].title) in [(flag.name, flag.rows, flag.title) for flag in pasted.flags]


def test_a_dumps_text_stays_text_in_the_rules(check):
    calls = ['{{say "x" \\ y|a\nlang = "b"\x85}}', "{{lc:PAINTER}}", "{{bare}}", "{{named|text=poet}}"]
    pages = [biography(number, call) for number, call in enumerate(calls, 1)]
    rules = rules_in(check(pages))
    assert list(tomllib.loads(rules)) == ["templates"]
    assert check(pages, PACK + rules).funnel["rows"] == len(calls)


def test_template_pages_come_from_the_sample_or_from_a_build(check, tmp_path):
    own = [template(60, "Common", "{{{1}}}"), template(61, "Rare", "{{#invoke:Trade|main}}")]
    report = check([*PAGES, *own])
    assert (report.template_pages, report.funnel["rows"]) == (2, 5)
    assert {rule.name: rule.obstacle for rule in report.templates} == {"rare": "needs Lua", "both": "has no page"}

    with pytest.raises(InputError, match="holds no cache of template pages"):
        check(PAGES, templates=tmp_path / "built")
    cache = TemplateCache(Location.of(tmp_path / "built") / CACHE)
    cache.store(map(TemplatePage.of, own), "", "enwiki")
    assert check(PAGES, templates=tmp_path / "built").funnel["rows"] == 5
    with pytest.raises(InputError, match="was built from enwiki"):
        check(PAGES, None, "fr", templates=tmp_path / "built")


def test_a_template_that_writes_the_first_sentence_is_diagnosed_and_gets_no_rule(check):
    pages = [*PAGES[:2], *(boxed(number, "Bio", "She lived in Ayr.") for number in range(20, 25))]
    pack = PACK.replace("infobox*", "infobox* | bio")
    [warning] = check(pages, pack).warnings
    assert "'bio' seems to write the first sentence" in warning

    report = check(pages, f"{pack}[sentences]\n{warning.rpartition(': ')[2]}")
    assert [(one.reason, one.pages) for one in report.rejections] == [("sentence_in_template", 5)]
    assert "'bio' writes the first sentence of 5 pages" in report.warnings[0]
    assert not report.templates


def test_missing_infoboxes_and_signals_of_a_biography_are_reported(check):
    pages = [boxed(number, "Judge", "'''Una''' is a judge.") for number in range(1, 5)]
    assert check(pages, entities="all").warnings[0].endswith('`tables.infoboxes`: "judge" (4 pages)')
    assert "--entities all" in check(pages, 'lang = "en"').warnings[0]


def test_a_language_without_a_pack_gets_a_draft(check):
    report = check(
        [boxed(number, "Rechter", "'''Una''' is rechter.") for number in range(1, 9)], None, "nl", entities="all"
    )
    assert (report.pack, report.funnel["rows"]) == ("drafted", 8)


def test_the_command_prints_json_and_refuses_damage(tmp_path):
    dump = tmp_path / "dump.xml"
    dump.write_bytes(dump_xml([replace(one, page_id=one.page_id + 1) for one in PAGES])[:-60])
    command = ["lang", "check", str(dump), "--json"]
    assert "--allow-damaged" in str(CliRunner().invoke(app, command).exception)
    report = json.loads(CliRunner().invoke(app, [*command, "--allow-damaged"]).stdout)
    assert (report["pack"], report["funnel"]["pages"]) == ("shipped", 10)


RULE = '[[templates]]\nnames = "tin"\n'


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('tables.infoboxes = "{{Person}}"', "tables.infoboxes: '{{Person}}' matches nothing"),
        ('tables.infoboxes = "Template:Person"', "no namespace"),
        ('tables.infoboxes = "person, judge"', "is read as one name"),
        ('tables.infoboxes = "infobox.*"', "Write * alone"),
        ('people.fields = "birth*"', "Write each name in full"),
        ('people.categories = ["Category:Births"]', "matches nothing"),
        ('people.categories = [".*\\bbirths"]', "backspace"),
        ('sentences.stop_words = "a, the"', "Put only spaces between words"),
        ('labels.fields.birth = "born, birth date"', "is read as one name"),
        ('labels.fields.start = "term_start2"', "Write 'term start'"),
        ('labels.fields = { birth = "Né", name = "ne" }', "'ne' is under both `birth` and `name`"),
        ('labels.cues = { origin = "from", home = "from", start = "from" }', "both `origin` and `home`"),
        ('labels.cues.birth = "born*"', "Write each name in full"),
        ('labels.breaks = "is, was"', "labels.breaks: 'is,' is read as one word"),
        ('labels.demonyms.Wales = "Welsh|Cymric"', "Put only spaces between words"),
        (f'{RULE}date = "dmy"\nguessed = true\n{RULE}date = "ymd"', "number 1 comes first and wins"),
    ],
)
def test_an_entry_that_cannot_mean_what_it_should_is_pointed_out(text, warning):
    [found] = unmatchable_entries(Pack.load(f'lang = "en"\n{text}', "xx.toml"), Site("enwiki", "en"))
    assert warning in found


@pytest.mark.parametrize("lang", ["en", "fr", "de", "ru", "ja"])
def test_the_shipped_packs_have_no_unmatchable_entries(lang):
    assert list(unmatchable_entries(Pack.shipped(lang), Site(f"{lang}wiki", lang))) == []


@needs_real_data
def test_italian_is_told_that_a_template_writes_its_sentences():
    report = boxscribe.check_pack(SHARED / "data/originals/itwiki-sample.xml.gz")
    assert report.funnel["rows"] == 0
    assert "'bio' writes the first sentence" in report.warnings[0]

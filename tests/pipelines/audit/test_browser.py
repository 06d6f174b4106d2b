"""The report in a real browser."""

from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

import boxscribe
from boxscribe.schemas.manifest import TemplateCounts
from tests.chromium import needs_chromium, one, requested, texts
from tests.pipelines.audit.rows import dataset_of, person, row
from tests.schemas.datasets import edit_manifest

pytestmark = needs_chromium

SCRIPT = "</script><script>document.title='ran'</script><img src='pixel.png'><!--"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    odd = row(SCRIPT, f"Odd {SCRIPT}.", SCRIPT, **{SCRIPT: "Odd"})
    odd = replace(odd, fields=[odd.fields[0], replace(odd.fields[1], value=SCRIPT, tokens=[SCRIPT])], flags=[SCRIPT])
    rows = [row("Zoë Lind", "Zoë Lind is a potter from Visby.", home="Visby", job="potter", pet="otter"), odd]
    dataset = dataset_of(folder / "data", rows, test=[replace(person(1003), id="copy", title="Copy")])
    boxscribe.audit(edit_manifest(dataset, templates=TemplateCounts(dropped={SCRIPT: 1})), folder / "report.html")
    return (folder / "report.html").as_uri()


def test_search_needs_every_word_and_ignores_case_and_accents(page):
    assert len(texts(page, "#matches button")) == 8
    one(page, "#search").send_keys("ZOE otter")
    assert texts(page, "#matches button") == texts(page, "#row h3") == ["Zoë Lind"]
    one(page, "#search").send_keys(" poet")
    assert (texts(page, "#matches button"), one(page, "#tally").text) == ([], "0 of 8 rows")


def test_a_token_and_its_partner_share_a_colour_and_light_up_together(page):
    one(page, "#search").send_keys("otter")
    assert texts(page, ".sentence mark") == ["Zoë", "Lind", "potter", "Visby"]
    ActionChains(page).move_to_element(one(page, ".sentence mark[title=job]")).perform()
    assert texts(page, ".sentence .lit") == texts(page, "#row table .lit") == ["potter"]
    marks = (".sentence .lit", "#row table .lit", ".sentence mark")
    said, known, other = (one(page, mark).value_of_css_property("background-color") for mark in marks)
    assert said == known != other


def test_a_finding_leads_to_its_rows_and_a_copy_to_its_twin(page):
    one(page, "#split_leakage a").click()
    assert one(page, "#row h3").text == "Copy"
    one(page, "#row a").click()
    assert one(page, "#row h3").text == "Mara1003 Quill1003"
    Select(one(page, "#only")).select_by_visible_text("split_leakage")
    assert texts(page, "#matches button") == ["Copy"]


def test_markup_in_the_data_stays_text(page):
    one(page, "#search").send_keys("pixel")
    for place in ("#row h3", "#row tr:last-child th", "#row tr:last-child td", "#junk_field_name li", "#funnel"):
        assert SCRIPT in one(page, place).text
    assert (page.title, len(texts(page, "script")), texts(page, "img")) == ("Audit of data", 2, [])


def test_the_page_requests_nothing_but_itself(page, report):
    one(page, "#search").send_keys("pixel")
    assert requested(page) == [report]


def test_the_policy_refuses_a_script_that_is_not_the_reports_own(page):
    page.execute_script(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'document.title = 1'}))"
    )
    assert page.title == "Audit of data"
    assert "Content Security Policy" in page.get_log("browser")[0]["message"]

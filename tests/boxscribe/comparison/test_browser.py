"""The comparison's page in a real browser."""

import pytest
from selenium.webdriver.support.select import Select

import boxscribe
from tests.boxscribe.comparison.systems import HOSTILE, write_systems
from tests.chromium import needs_chromium, one, requested, texts

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    boxscribe.compare(*write_systems(folder), out=folder / "report.html")
    return (folder / "report.html").as_uri()


def test_the_largest_differences_come_first_with_the_outputs_side_by_side(page):
    one(page, "#more").click()
    scores = [list(map(float, texts(table, ".output .figure"))) for table in page.find_elements("tag name", "article")]
    spreads = [max(own) - min(own) for own in scores]
    assert (len(spreads), spreads[0] > spreads[-1], one(page, "#more").is_displayed()) == (30, True, False)
    assert spreads == sorted(spreads, reverse=True)
    places = [box.location for box in one(page, "article").find_elements("css selector", ".output")]
    assert (len({place["y"] for place in places}), len({place["x"] for place in places})) == (1, 3)


def test_search_and_the_filter_find_the_marked_spans(page):
    one(page, "#search").send_keys("ZURICH")
    assert (one(page, "#tally").text, texts(page, "article mark")) == ("10 of 30 tables", ["Zürich"] * 10)
    Select(one(page, "#only")).select_by_visible_text("Marked in exact")
    assert texts(page, "article") == []


def test_a_significant_difference_shows_who_is_better(page):
    assert texts(page, "#differences tr:nth-child(2) .passed")[-1] == "-33.33 *"
    assert "3 of 3 pairs differ" in one(page, "#verdict").text


def test_markup_stays_text_and_nothing_is_requested(page, report):
    assert HOSTILE in texts(page, ".output p")
    assert (page.title, texts(page, "img"), requested(page)) == ("Comparison on people", [], [report])

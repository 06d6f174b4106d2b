import pytest

from boxscribe.pipelines.audit.scan import audit_scan
from tests.pipelines.audit.rows import dataset_of, row

CASES = [
    ("", "Ada Lind (born 4 May 1931) is a poet.", {"born": "May 4, 1931"}),
    ("", "Ada Lind (born 4 May 1931) is a poet.", {"born": "1931-05-04"}),
    ("", "Ada Lind (born 04.05.1931) is a poet.", {"born": "4 / 5 / 1931"}),
    ("", "Ada Lind (4 May 1931 – 4 May 1990) was a poet.", {"born": "4 May 1931", "died": "4 May 1990"}),
    ("", "Ada Lind is a poet who sold 12,000 books.", {"sales": "12000"}),
    ("", "Ada Lind is the 3rd poet laureate.", {"order": "3"}),
    ("", "Dr. Ada J. Lind is a U.S. poet.", {}),
    ("", "ada lind , dr . of letters , is a poet .", {}),
    ("", "Ada Lind (born May 4,1931) is a poet.", {"born": "4 May 1931"}),
    ("", "Ada Lind is a poet of 2.5 m.", {"size": "2.50"}),
    ("", "Ada Lind is a poet of 1,85 m.", {"size": "1.85"}),
    ("", "Ada Lind is a poet of 1,000 m.", {"size": "1000.00"}),
    ("", "Ada Lind is a poet of 1,234.5 m.", {"size": "1.234,50"}),
    ("", "Ada Lind is a poet of 1.5-2 m.", {"least": "1.50", "most": "2"}),
    ("unsupported_number", "Ada Lind is a poet of 1.5 m.", {"size": "15"}),
    ("unsupported_number", "Ada Lind is a poet of 1999 m.", {"size": "19.99"}),
    ("unsupported_number", "Ada Lind is a poet of 2.5 m.", {"size": "5.2"}),
    ("unsupported_number", "Ada Lind is a poet of 0.5 m.", {"size": "0.05"}),
    ("unsupported_number", "Ada Lind is a poet of 125 m.", {"size": "0.125"}),
    ("unsupported_number", "Ada Lind is a poet who sold 12,000 books.", {"sales": "12"}),
    ("unsupported_number", "Ada Lind (born 1932) is a poet.", {"born": "1931"}),
    ("unsupported_number", "Ada Lind (born 9 June 1931) is a poet.", {"born": "4 May 1931"}),
    ("contradicted_date", "Ada Lind (born 4 June 1931) is a poet.", {"born": "May 4, 1931"}),
    ("contradicted_date", "ada lind -lrb- born 4 june 1931 -rrb- is a poet .", {"born": "04 may 1931"}),
    ("contradicted_date", "Ada Lind (born 4 May 1950) is a poet.", {"born": "4 May 1931", "debut": "1950"}),
    ("contradicted_date unsupported_number", "Ada Lind (born 06.05.1931) is a poet.", {"born": "04.05.1931"}),
    ("low_coverage", "Granite, barley, herring and copper are exported by Lind.", {}),
    ("several_sentences", "Ada Lind is a poet. She sings.", {}),
    ("several_sentences", "ada lind is a poet . she sings .", {}),
    ("several_sentences", "ada lind is a poet .she sings .", {}),
]


@pytest.fixture(scope="module")
def hits(tmp_path_factory):
    """All cases share a batch, so a number in one row's table must not support another's sentence."""
    rows = [row("Ada Lind", sentence, occupation="poet", **values) for _, sentence, values in CASES]
    return audit_scan(dataset_of(tmp_path_factory.mktemp("prose"), rows, size=2)).found.rows


@pytest.mark.parametrize("number", range(len(CASES)), ids=[sentence for _, sentence, _ in CASES])
def test_a_sentence_has_just_its_defects(hits, number):
    names = ("low_coverage", "unsupported_number", "contradicted_date", "several_sentences")
    assert {name for name in names if number in hits[name]} == set(CASES[number][0].split())

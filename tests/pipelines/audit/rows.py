"""Labelled rows from a sentence and a few values, and what the audit finds in them."""

from boxscribe.labels.labeller import Labeller
from boxscribe.languages.pack import Pack
from boxscribe.pipelines.audit.scan import audit_scan
from boxscribe.schemas.fields import make_field
from boxscribe.schemas.rows import Row
from tests.schemas.datasets import write_dataset

PACK = Pack.shipped("en")


def row(name, sentence, infobox="person", **values):
    fields = [make_field(key, [value]) for key, value in {"article_title": name, **values}.items()]
    return Labeller(PACK).label(Row(name, "en", None, None, None, name, infobox, fields, sentence))


def person(number, ending="", **changes):
    """A valid row that is far from that of any other number."""
    name, town = f"Mara{number} Quill{number}", f"Leeds{number}"
    values = {"birth_place": town, "occupation": "poet"} | changes
    return row(name, f"{name} is a poet from {town}{ending}.", **values)


def dataset_of(folder, train=(), valid=(), test=(), size=5):
    """`size` valid people from number 1000 on, and then the given rows."""
    people = [person(1000 + number) for number in range(size)]
    shards = [("train", [*people[2:], *train]), ("valid", [people[0], *valid]), ("test", [people[1], *test])]
    return write_dataset(folder, shards, PACK.text)


def found_in(dataset):
    """The findings, but for `unsupported_sentence`, which nearly every row of these tests has."""
    findings = audit_scan(dataset).audit.findings
    return {finding.name: finding.examples for finding in findings if finding.name != "unsupported_sentence"}

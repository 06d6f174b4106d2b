"""What changed from an older dataset to a newer one, as findings that can stop a scheduled run."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from boxscribe.pipelines.audit.distances import Shift, categorical_shift, ordinal_shift
from boxscribe.pipelines.audit.profile import Profile
from boxscribe.pipelines.checks.base import EXAMPLES, NOTABLE, Check
from boxscribe.pipelines.checks.batch import Mask
from boxscribe.pipelines.checks.findings import errors_first
from boxscribe.pipelines.checks.thresholds import resolve_thresholds
from boxscribe.schemas.check_results import Finding
from boxscribe.schemas.dataset import Dataset

SHIFTED = 0.1
"""The threshold of a change that a month's edits don't explain."""

_COMMON_FIELD = 0.01
_EXPLAIN = (
    "Find the cause: a changed template, a partial input, or our own version. If it is meant, raise the threshold."
)


@dataclass(frozen=True)
class DriftCheck(Check):
    """Compares two profiles, the older first."""

    compare: Callable[[Profile, Profile], Shift]


CATALOGUE: dict[str, DriftCheck] = {}


def drift(older: Dataset, newer: Dataset, thresholds: Mapping[str, float] | None = None) -> list[Finding]:
    """Read each dataset once, and give the findings, errors first."""
    thresholds = resolve_thresholds(thresholds, CATALOGUE)
    return compare(Profile.of(older), Profile.of(newer), thresholds)


def compare(older: Profile, newer: Profile, thresholds: Mapping[str, float]) -> list[Finding]:
    shifts = ((check, check.compare(older, newer)) for check in CATALOGUE.values())
    return errors_first(
        check.finding(shift.count, shift.share, shift.examples, thresholds[check.name])
        for check, shift in shifts
        if shift.count
    )


def _drift_check(
    threshold: float, meaning: str, remedy: str = _EXPLAIN
) -> Callable[[Callable[[Profile, Profile], Shift]], DriftCheck]:
    return lambda compare: CATALOGUE.setdefault(
        compare.__name__, DriftCheck(compare.__name__, threshold, meaning, remedy, compare)
    )


@_drift_check(
    NOTABLE,
    meaning="boxscribe's version, the language pack or a setting changed, so not every change is the source's.",
    remedy="To see only what the source changed, make the older dataset again with today's version and settings.",
)
def tooling_changed(older: Profile, newer: Profile) -> Shift:
    before, after = ({**profile.manifest.versions, **profile.manifest.settings} for profile in (older, newer))
    changes = [
        "the language pack" if name == "pack_sha256" else f"{name}: {before.get(name)} → {after.get(name)}"
        for name in before | after
        if name != "source" and before.get(name) != after.get(name)
    ]
    return Shift(len(changes), len(changes) / max(len(before | after), 1), changes)


@_drift_check(NOTABLE, meaning="A row's id isn't in the older dataset.", remedy="None is needed where the source grew.")
def rows_added(older: Profile, newer: Profile) -> Shift:
    return _rows(newer, ~np.isin(newer.keys["id"], older.keys["id"]))


@_drift_check(SHIFTED, meaning="A row of the older dataset is gone. The share is of the older rows.")
def rows_removed(older: Profile, newer: Profile) -> Shift:
    return _rows(older, ~np.isin(older.keys["id"], newer.keys["id"]))


@_drift_check(0.5, meaning="A row has another sentence or table than in the older dataset.")
def rows_changed(older: Profile, newer: Profile) -> Shift:
    return _differing(older, newer, ["sentence", "table"])


@_drift_check(
    0.01,
    meaning="A row is in another split than in the older dataset.",
    remedy="Don't score a model on one dataset if it was trained on the other. If it is meant, raise the threshold.",
)
def rows_moved(older: Profile, newer: Profile) -> Shift:
    return _differing(older, newer, ["split"])


@_drift_check(NOTABLE, meaning="A field is in 1% of the rows or more, and was in under a tenth as many.")
def fields_appeared(older: Profile, newer: Profile) -> Shift:
    return _fields_only_in(newer, older)


@_drift_check(SHIFTED, meaning="A field was in 1% of the rows or more, and is in under a tenth as many.")
def fields_vanished(older: Profile, newer: Profile) -> Shift:
    return _fields_only_in(older, newer)


@_drift_check(SHIFTED, meaning="Pages are rejected more or less often, or for other reasons.")
def drift_in_rejects(older: Profile, newer: Profile) -> Shift:
    before, after = (Counter({"kept": side.rows, **side.manifest.counts.rejects}) for side in (older, newer))
    return categorical_shift(before, after)


@_drift_check(SHIFTED, meaning="Sentences have become longer or shorter.")
def drift_in_sentence_length(older: Profile, newer: Profile) -> Shift:
    return ordinal_shift(older.sentence_lengths, newer.sentence_lengths)


@_drift_check(SHIFTED, meaning="Tables have more or fewer tokens.")
def drift_in_table_length(older: Profile, newer: Profile) -> Shift:
    return ordinal_shift(older.table_lengths, newer.table_lengths)


@_drift_check(SHIFTED, meaning="Tables have more or fewer fields.")
def drift_in_field_count(older: Profile, newer: Profile) -> Shift:
    return ordinal_shift(older.field_counts, newer.field_counts)


@_drift_check(SHIFTED, meaning="Plans have become longer or shorter.")
def drift_in_plan_length(older: Profile, newer: Profile) -> Shift:
    return ordinal_shift(older.plan_lengths, newer.plan_lengths)


@_drift_check(SHIFTED, meaning="Tables support more or less of their sentences.")
def drift_in_coverage(older: Profile, newer: Profile) -> Shift:
    return ordinal_shift(older.coverage_percents, newer.coverage_percents)


@_drift_check(SHIFTED, meaning="The mix of infobox types has changed.")
def drift_in_infoboxes(older: Profile, newer: Profile) -> Shift:
    return categorical_shift(older.infoboxes, newer.infoboxes)


@_drift_check(SHIFTED, meaning="The mix of fields has changed.")
def drift_in_fields(older: Profile, newer: Profile) -> Shift:
    return categorical_shift(older.fields, newer.fields)


@_drift_check(SHIFTED, meaning="Sentences mention other fields.")
def drift_in_mentions(older: Profile, newer: Profile) -> Shift:
    return categorical_shift(older.mentions, newer.mentions)


@_drift_check(SHIFTED, meaning="Sentences use other words.")
def drift_in_vocabulary(older: Profile, newer: Profile) -> Shift:
    return categorical_shift(older.words, newer.words)


def _differing(older: Profile, newer: Profile, parts: list[str]) -> Shift:
    before, after = older.keys, newer.keys
    _, was, now = np.intersect1d(before["id"], after["id"], return_indices=True)
    differs = np.zeros(len(after), np.bool_)
    differs[now] = before[parts][was] != after[parts][now]
    return _rows(newer, differs)


def _rows(profile: Profile, marked: Mask) -> Shift:
    rows = np.flatnonzero(marked)
    ids = profile.ids.take(rows[:EXAMPLES]).fill_null("").to_pylist()
    return Shift(len(rows), len(rows) / max(profile.rows, 1), ids)


def _fields_only_in(here: Profile, there: Profile) -> Shift:
    """The share is that of the rows which have the most common of these fields."""
    shares = {key: rows / here.rows for key, rows in here.fields.most_common() if rows >= _COMMON_FIELD * here.rows}
    only = [key for key, share in shares.items() if there.fields[key] < share * max(there.rows, 1) / 10]
    return Shift(len(only), shares[only[0]] if only else 0, only)

"""Check a pack's `[labels]`: entries that can't work, names that the sample lacks, and fields that lack a role."""

import difflib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from boxscribe.labels.field_roles import key_pattern, role_finder
from boxscribe.labels.labeller import Labeller
from boxscribe.languages.label_section import Labels, Role
from boxscribe.languages.name_patterns import name_set, normalise
from boxscribe.languages.pack import Pack, shipped_languages
from boxscribe.pipelines.lang_check.report import FieldWithoutRole
from boxscribe.schemas.rows import TITLE_KEY, Row
from boxscribe.schemas.tokenizer import fold, tokenize

ByRole = Mapping[Role, Sequence[str]]

_MIN_CREDITED_ROWS = 3
_MIN_CREDITED_SHARE = 0.01
_MIN_SIMILARITY = 0.8


def ineffective_labels(labels: Labels) -> Iterator[str]:
    """Warn of entries that have no effect, whatever the dump."""
    for role, names in labels.fields.items():
        for name in filter(_has_number, names):
            yield (
                f"labels.fields.{role}: {name!r} matches nothing, as keys are compared without their numbers and "
                f"hyphens. Write {key_pattern(name)!r}."
            )
    yield from _in_two_roles("labels.fields", labels.fields, _comparable)
    # A cue of a period's start or end is looked up apart, so it may have one other role.
    for are_bounds in (False, True):
        cues = {role: cues for role, cues in labels.cues.items() if (role in ("start", "end")) == are_bounds}
        yield from _in_two_roles("labels.cues", cues, str.strip)


def absent_names(pack: Pack, rows: Sequence[Row]) -> Iterator[str]:
    """Warn of the fields and cues that no row has.

    Those of the shipped pack are passed over, also in a copy of it: they are right, and many are rare.
    """
    if not rows:
        return
    shipped = Pack.shipped(pack.lang).labels if pack.lang in shipped_languages() else Labels()
    keys = {fold(key_pattern(field.key)) for row in rows for field in row.fields}
    for role, names in _added(pack.labels.fields, shipped.fields):
        doubtful = (name for name in names if not (name.startswith("!") or _has_number(name)))
        if absent := [name for name in doubtful if not any(map(name_set([fold(name)]).find, keys))]:
            listed = ", ".join(repr(name) + _hint(_comparable(name), keys) for name in absent)
            yield f"labels.fields.{role}: no field of the sample's rows matches {listed}. Correct any that is mistyped."
    text = " \n ".join(_spaced(row.sentence) for row in rows)
    for role, cues in _added(pack.labels.cues, shipped.cues):
        if absent := [cue for cue in cues if _spaced(cue) not in text]:
            listed = ", ".join(repr(cue) + _hint(cue.lower(), set(text.split())) for cue in absent)
            yield f"labels.cues.{role}: no sentence of the sample's rows has {listed}. Correct any that is mistyped."


def fields_without_role(pack: Pack, rows: Sequence[Row]) -> list[FieldWithoutRole]:
    """Find the fields that plans often credit although they have no role, the most credited first."""
    labeller, role_of = Labeller(pack), role_finder(pack.labels)
    present = Counter(key for row in rows for key in {key_pattern(field.key) for field in row.fields})
    credited: Counter[str] = Counter()
    examples: dict[str, tuple[str, str]] = {}
    for row in map(labeller.label, rows):
        fields = (row.fields[mention.field] for mention in row.plan)
        values = {key_pattern(field.key): field.value for field in fields if field.key != TITLE_KEY}
        credited.update(values.keys())
        for key, value in values.items():
            examples.setdefault(key, (row.title, value))
    least = max(_MIN_CREDITED_ROWS, _MIN_CREDITED_SHARE * len(rows))
    return [
        FieldWithoutRole(
            key=key, credited_rows=count, rows=present[key], title=examples[key][0], value=examples[key][1]
        )
        for key, count in credited.most_common()
        if count >= least and role_of(key) is None
    ]


def _added(own: ByRole, shipped: ByRole) -> Iterator[tuple[Role, list[str]]]:
    known = {name for names in shipped.values() for name in names}
    return ((role, [name for name in names if name.strip() and name not in known]) for role, names in own.items())


def _spaced(text: str) -> str:
    return f" {' '.join(tokenize(text)).lower()} "


def _comparable(name: str) -> str:
    return fold(normalise(name))


def _has_number(name: str) -> bool:
    return key_pattern(name) != normalise(name)


def _in_two_roles(section: str, by_role: ByRole, key: Callable[[str], str]) -> Iterator[str]:
    first: dict[str, Role] = {}
    for role, names in by_role.items():
        for name in names:
            if not name.startswith("!") and (earlier := first.setdefault(key(name), role)) != role:
                yield f"{section}: {name!r} is under both `{earlier}` and `{role}`, and only one counts. Remove one."


def _hint(name: str, known: Collection[str]) -> str:
    words = name.split()
    if len(words) > 1 and all(word in known for word in words):
        return " (put | between names)"
    close = difflib.get_close_matches(name, known, n=1, cutoff=_MIN_SIMILARITY)
    return f" (did you mean {close[0]!r}?)" if close else ""

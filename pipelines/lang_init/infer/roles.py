"""Learn the roles of fields from where sentences mention them. It needs no labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from rapidfuzz.distance import Postfix, Prefix

from boxscribe.labels.context import Context, ContextReader
from boxscribe.labels.words import Lexicon
from boxscribe.languages.label_section import Labels, Role
from boxscribe.messages import counted
from boxscribe.pipelines.lang_init.evidence import Learned, fraction, values
from boxscribe.pipelines.lang_init.infer.cues import find_breaks, find_cues
from boxscribe.pipelines.lang_init.infer.mentions import Biography, Use, years_in

_MIN_MENTIONS = 3
_MOSTLY, _OFTEN, _SOMETIMES, _RARELY = 0.6, 0.4, 0.15, 0.03
_MIN_USES_OF_MINOR = 30
_MIN_LIFETIME = 36
_YEARS_OF_DOUBT = 9
_MIN_KEY_WORD_LETTERS = 4
_LIFE: tuple[Role, ...] = ("birth", "death")


class FieldRoles:
    """The sample's fields, the most frequent first, and the roles that they have been given so far."""

    def __init__(self, uses: Iterable[Use]) -> None:
        by_key: dict[str, list[Use]] = defaultdict(list)
        for use in uses:
            by_key[use.key].append(use)
        self.uses = dict(sorted(by_key.items(), key=lambda item: (-len(item[1]), item[0])))
        self.mentions = {key: [use for use in uses if use.said] for key, uses in self.uses.items()}
        self.role_of: dict[str, Role] = {}
        self.entries: dict[Role, list[Learned]] = defaultdict(list)

    def unassigned(self) -> list[str]:
        return [key for key in self.uses if key not in self.role_of]

    def add(self, role: Role, key: str, evidence: str) -> None:
        self.role_of[key] = role
        self.entries[role].append(Learned(key, evidence))

    def assign(
        self, role: Role, test: Callable[[Use], bool], evidence: str, min_said: float = 0, min_passed: float = _MOSTLY
    ) -> None:
        """Give the role to each field that has none, is said often enough, and passes the test when it is said."""
        for key in self.unassigned():
            mentions = self.mentions[key]
            is_said = len(mentions) >= max(_MIN_MENTIONS, min_said * len(self.uses[key]))
            if is_said and (passed := sum(map(test, mentions))) >= min_passed * len(mentions):
                self.add(role, key, f"{evidence} in {passed:,} of {counted(len(mentions), 'mention')}")

    def uses_of(self, role: Role) -> list[Use]:
        return [use for key, uses in self.uses.items() if self.role_of.get(key) == role for use in uses]


@dataclass(frozen=True)
class LearnedRoles:
    fields: FieldRoles
    cues: dict[Role, list[Learned]]
    breaks: list[Learned]


def learn_roles(uses: Sequence[Use], lexicon: Lexicon) -> LearnedRoles:
    """Learn the roles from the surest to the least sure. A field keeps the first that it gets."""
    fields = FieldRoles(uses)

    # The title and the years need no knowledge of the language.
    fields.assign("name", _repeats_title, "said with the title", min_said=_OFTEN)
    fields.assign("life", _gives_lifespan, "gives the first year and another", min_said=_MOSTLY, min_passed=_SOMETIMES)
    fields.assign("birth", _gives_birth, "gives the first year", min_said=_MOSTLY)
    fields.assign("death", _gives_death, "gives the second year, a lifetime later", min_said=_MOSTLY)
    cues = {role: find_cues((use for use in fields.uses_of(role) if use.said), role) for role in _LIFE}
    cue_words = {role: tuple(values(entries)) for role, entries in cues.items()}
    biographies = list(dict.fromkeys(use.biography for use in uses))
    breaks = find_breaks(biographies, {word for words in cue_words.values() for word in words}, lexicon)

    _assign_by_key(fields)
    fields.assign("name", _precedes_birth, "said before the first year", min_said=_OFTEN)
    _assign_nationalities(fields, lexicon)

    # With those cues, the aligner can read where sentences speak of birth and death.
    _assign_by_context(fields, ContextReader(Labels(cues=cue_words, breaks=tuple(values(breaks))), lexicon))
    fields.assign("period", _is_period, "holds only dates")
    fields.assign("occupation", _is_common_word, "said as a common word", min_said=_SOMETIMES)
    for key in fields.unassigned():
        said, rows = len(fields.mentions[key]), len(fields.uses[key])
        if rows >= _MIN_USES_OF_MINOR and said <= _RARELY * rows:
            fields.add("minor", key, f"said in {said:,} of {rows:,} rows")
    return LearnedRoles(fields, cues, breaks)


def _assign_by_key(fields: FieldRoles) -> None:
    """What tells the commonest keys of birth and of death apart, such as "birth", marks their other keys too."""
    if not all(fields.entries[role] for role in _LIFE):
        return
    birth, death = (fields.entries[role][0].value for role in _LIFE)
    for role, key, other in zip(_LIFE, (birth, death), (death, birth), strict=True):
        words = [word for word in key.split() if word not in other.split()]
        if " " not in key:
            words = [key[Prefix.similarity(key, other) : len(key) - Postfix.similarity(key, other)]]
        for word in (word for word in words if len(word) >= _MIN_KEY_WORD_LETTERS):
            fields.add(role, f"*{word}*", f"from '{key}'")
            fields.role_of |= {name: role for name in fields.unassigned() if word in name}


def _assign_nationalities(fields: FieldRoles, lexicon: Lexicon) -> None:
    """A nationality is a country or its adjective, of which sentences often have some form."""

    def is_country(use: Use) -> bool:
        words = use.value.words
        is_name = tuple(word.text for word in words) in lexicon.countries
        return is_name or (0 < len(words) < 3 and all(map(lexicon.is_nationality, words)))

    def is_said(use: Use) -> bool:
        return not use.value.words[0].roots.isdisjoint(use.biography.sentence.occurrences)

    for key in fields.unassigned():
        rows, countries = len(fields.uses[key]), list(filter(is_country, fields.uses[key]))
        if len(countries) >= max(_MIN_MENTIONS, _OFTEN * rows) and fraction(countries, is_said) >= _SOMETIMES:
            fields.add("nationality", key, f"holds a country in {len(countries):,} of {counted(rows, 'row')}")


def _assign_by_context(fields: FieldRoles, reader: ContextReader) -> None:
    known: dict[Biography, set[str]] = defaultdict(set)
    for use in (use for role in ("name", "life", *_LIFE) for use in fields.uses_of(role)):
        known[use.biography].update(word.text for word in use.value.words)

    @cache
    def contexts(biography: Biography) -> list[Context]:
        return reader.read(biography.sentence, known[biography])

    def is_in(role: Role, use: Use) -> bool:
        return not any(word.is_number for word in use.value.words) and contexts(use.biography)[use.said[0]].role == role

    for role in _LIFE:
        fields.assign(role, partial(is_in, role), f"said with the {role}", min_said=_OFTEN)


def _years_up_to(use: Use) -> list[int]:
    """The sentence's years up to the first one in the mention, each once, or nothing if the mention has none."""
    own = years_in(use.tokens[at] for at in use.said)
    return list(dict.fromkeys([*years_in(use.tokens[: use.said[0]]), own[0]])) if own else []


def _gives_birth(use: Use) -> bool:
    """Whether the field has the sentence's first year, and the table none that is much earlier."""
    years = _years_up_to(use)
    in_table = (year for value in use.biography.values for year in years_in(value.tokens))
    return len(years) == 1 and all(year >= years[0] - _YEARS_OF_DOUBT for year in in_table)


def _gives_lifespan(use: Use) -> bool:
    years = years_in(use.value.tokens)
    return _gives_birth(use) and max(years, default=0) - min(years, default=0) > _YEARS_OF_DOUBT


def _gives_death(use: Use) -> bool:
    years = _years_up_to(use)
    return len(years) == 2 and years[1] - years[0] >= _MIN_LIFETIME


def _repeats_title(use: Use) -> bool:
    """Whether the mention is in the title's, or opens the sentence, or comes early and has a word of the title."""
    if 2 * len(use.said) < len(use.value.words):
        return False  # One name out of a list, such as that of the children.
    title = {word.text for word in use.biography.values[0].words if word.is_specific}
    is_related = _precedes_birth(use) and any(word.text in title for word in use.value.words)
    return is_related or use.said[0] == 0 or not set(use.biography.title).isdisjoint(use.said)


def _precedes_birth(use: Use) -> bool:
    return not years_in(use.tokens[: use.said[-1] + 1]) and bool(years_in(use.tokens[use.said[-1] :]))


def _is_period(use: Use) -> bool:
    """Whether the value has a year, and about two numbers for each other word, as "3 May 1950" has."""
    words = use.value.words
    return bool(years_in(use.value.tokens)) and 3 * sum(word.is_number for word in words) >= 2 * len(words) - 1


def _is_common_word(use: Use) -> bool:
    last = use.tokens[use.said[-1]]
    return last.isalpha() and not last[0].isupper()

"""The section of a pack that tells the checker what a reader concludes from a table, and how to shorten a sentence."""

from typing import Literal

from boxscribe.languages.value_types import Names, Regex, Words
from boxscribe.schemas.base import StrictModel


class Support(StrictModel):
    """A *condition* is a key, or `key: word` for a value with that word. `+` joins several, and `not` negates one."""

    neutral: Words = ()
    """Words that claim nothing by themselves, besides the stop words, breaks and cues: "better", "served"."""
    placeholders: Words = ()
    """Values that state nothing, in lower case: "unknown"."""
    personal: Names = ()
    """Conditions that make a table a person's, as a birth, a death, an occupation and an education do."""
    occupations: Names = ()
    """The fields whose first item can follow "is a"."""
    positions: Names = ()
    """Other fields whose values are nouns for a person: a position or a rank, but not a genre."""
    kinds: dict[str, Names] = {}
    """Nouns for a person, each with the conditions of which one must hold. A key may list synonyms, with `|`."""
    implied: dict[str, Names] = {}
    """Other words, each with the conditions of which one must hold. A key may list several words."""
    regions: dict[str, Names] = {}
    """The states and provinces of a country, by which a birthplace gives a nationality."""
    terms: Names = ()
    """The fields, besides offices and their dates, whose number says which office they belong to: `district2`."""
    head: Literal["first", "last"] | None = None
    """Where a noun phrase has its noun. Sentences are trimmed only if this is set."""
    frames: dict[str, Names] = {}
    """One or two words, and the fields that trimming lets follow them. A birth, a death and a home need no entry."""
    tenses: dict[str, Literal["present", "past"]] = {}
    """The main verbs of a biography's sentence, where their tense says whether the subject is alive."""
    conjunctions: Words = ()
    """The words that join the last item of a list, the usual one first."""
    articles: dict[str, Regex] = {}
    """The indefinite articles, each with a pattern for the start of the words that it may precede."""
    definite_articles: Words = ()
    places: dict[str, Names] = {}
    """Words, and the fields of which one follows them in a training target that names no place of birth or origin."""
    fallbacks: dict[str, Names] = {}
    """What to say where no noun for the subject is left: some words, and the fields of which one follows them."""

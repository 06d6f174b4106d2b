"""The sections of a pack that say what templates print: rules, and the dates and units that they use."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from boxscribe.languages.value_types import Formats, Names, Words
from boxscribe.schemas.base import StrictModel

DropReason = Literal["age", "footnote", "image", "layout", "notice", "pronunciation"]


_RULE_KINDS = ("drop", "literal", "argument", "format", "list", "join", "date", "measure", "lookup")


def _check_placeholders(date_format: str) -> str:
    if "{" not in date_format:
        raise ValueError("every date would be printed as this very text. Write it like '<{day} ><{month} >{year}'")
    return date_format


class Dates(StrictModel):
    format: Annotated[str, AfterValidator(_check_placeholders)] = "<{day} ><{month} >{year}"
    formats_by_flag: dict[str, str] = {}
    """Formats for date templates in which that argument is set."""
    arguments: dict[Literal["y", "m", "d"], str] = {}
    """The named arguments in which a template may also give a date's parts."""
    first_day: str = "1"
    before_era: str = "-{year}"
    months: dict[str, Annotated[int, Field(ge=1, le=12)]] = {}
    """Spellings of months that CLDR lacks."""


class MeasureUnit(StrictModel):
    name: str
    plural: str
    symbol: str
    size: float = Field(gt=0)
    """The unit's size, in a base unit that all units of its dimension share."""
    dimension: str = ""
    """What the unit measures. Nothing is converted to a unit of another dimension."""
    to: Words = ()
    """The default target of a conversion: a unit, several, or a mixed measure such as feet and inches."""
    aliases: Words = ()
    offset: float = Field(0, allow_inf_nan=False)
    """What is added to an amount before `size` applies, as to a temperature."""
    precise: bool = False
    """Whether a whole number that is converted to this unit keeps the precision that it has in the base unit."""


class Rule(StrictModel):
    """How some templates are rendered. One of the keys from `drop` to `lookup` is given, or `list` with `format`."""

    names: Names = ()
    drop: DropReason | None = Field(None, examples=["footnote"])
    literal: str | None = Field(None, examples=["–"])
    argument: Names | None = Field(None, examples=["1"])
    format: Formats | None = Field(None, examples=["{1} ({2})"])
    list: int | None = Field(None, ge=1, examples=[1])
    join: str | None = Field(None, examples=[", "])
    date: Literal["ymd", "dmy", "mdy"] | None = None
    measure: Literal["positional", "abbreviated", "named"] | None = None
    lookup: str | None = None
    ignore: Names = Field((), examples=["size | abbr=on | 4+"])
    """The harmless arguments. Any other that the rule doesn't use sends the call to its page, or flags the row."""
    guessed: bool = False
    """Whether the rule is an unverified guess. Rows that use it are flagged."""

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        kinds = {kind for kind in _RULE_KINDS if getattr(self, kind) is not None}
        if len(kinds) != 1 and kinds != {"list", "format"}:
            raise ValueError(f"the rule for '{' | '.join(self.names)}' needs exactly one of {', '.join(_RULE_KINDS)}")
        if not self.names and not self.lookup:
            raise ValueError("this rule needs `names`")
        return self

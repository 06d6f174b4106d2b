"""What raters are asked, and which answers count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from boxscribe.errors import InputError
from boxscribe.messages import suggest

Scale = Literal["grade", "rank", "yes_no", "slider"]

_YES_NO = dict.fromkeys(["yes", "y", "true"], 1) | dict.fromkeys(["no", "n", "false"], 0)
_ERRORS = "3: no error. 2: one error. 1: more than one."


@dataclass(frozen=True)
class Criterion:
    name: str
    scale: Scale
    lowest: int
    highest: int
    question: str = ""

    @property
    def heading(self) -> str:
        return f"{self.name} ({'yes/no' if self.scale == 'yes_no' else f'{self.lowest}-{self.highest}'})"

    @property
    def answers(self) -> str:
        return "yes or no" if self.scale == "yes_no" else f"a whole number from {self.lowest} to {self.highest}"

    def parse(self, cell: str) -> int | None:
        """The answer in a cell, where yes is 1 and no is 0. None if it is no valid answer."""
        try:
            number = float(cell.replace(",", "."))
        except ValueError:
            return _YES_NO.get(cell.lower()) if self.scale == "yes_no" else None
        return int(number) if number.is_integer() and self.lowest <= number <= self.highest else None


_CRITERIA = (
    # Nema et al., section 5.2
    Criterion("adequacy", "grade", 1, 5, "Does it give the relevant facts of the table? 5: fully. 1: not at all."),
    Criterion("fluency", "grade", 1, 5, "Is it grammatical and natural? 5: flawless. 1: unreadable."),
    Criterion("preference", "rank", 1, 2, "Rank all of this table's sentences. 1: the best. Ties are allowed."),
    # Trisedya et al., Table 4
    Criterion("repetition", "grade", 1, 3, f"Is it free of repeated information? {_ERRORS}"),
    Criterion("completeness", "grade", 1, 3, f"Is it free of missing information? {_ERRORS}"),
    Criterion("coherence", "grade", 1, 3, f"Is its information in a natural order? {_ERRORS}"),
    Criterion("true", "yes_no", 0, 1, "Does the table support everything that it says? Answer yes or no."),
)


def choose_criteria(names: Sequence[str], systems: int) -> list[Criterion]:
    """The criteria with these names, or else all that suit so many systems. Ranks go up to the number of systems."""
    known = {one.name: replace(one, highest=systems) if one.scale == "rank" else one for one in _CRITERIA}
    for name in names:
        if name not in known:
            raise InputError(f"--criterion {name}: unknown. {suggest(name, known)}")
        if known[name].highest == known[name].lowest:
            raise InputError(f"--criterion {name} ranks systems. Give two or more.")
    return [known[name] for name in dict.fromkeys(names or known) if known[name].highest > known[name].lowest]

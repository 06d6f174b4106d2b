"""The bounds of numeric settings. `config.py` enforces them, so components need no validation library."""

from typing import Annotated

Count = Annotated[int, {"ge": 1}]
Natural = Annotated[int, {"ge": 0}]
Fraction = Annotated[float, {"ge": 0, "lt": 1}]
Positive = Annotated[float, {"gt": 0}]
NonNegative = Annotated[float, {"ge": 0}]

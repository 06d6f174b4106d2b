"""Find out that stored files are damaged, without stopping."""

import re
from dataclasses import dataclass
from types import TracebackType
from typing import Self

from boxscribe.errors import AccessError, InputError


@dataclass
class noting_damage:
    """End a block that reads stored files at the first that is missing or damaged. A store's refusal is no damage."""

    damage: str | None = None
    """What is wrong. The error's remedy is left out, as the caller has its own."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if isinstance(error, InputError) and not isinstance(error, AccessError):
            self.damage = re.split(r"\. (?=[A-Z`])", str(error), maxsplit=1)[0].rstrip(".")
        return self.damage is not None

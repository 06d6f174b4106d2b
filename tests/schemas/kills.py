"""Stop a command before any one of its changes to storage, as a kill would."""

from contextlib import contextmanager, suppress

import pytest

from boxscribe.schemas.output_marker import LOCK
from boxscribe.storage.location import Location


class Killed(BaseException):
    pass


@contextmanager
def killed_after(changes):
    """Let the block make so many changes, and none after. Yield a list, which is empty if that was enough for it.

    The lock is still released, as the next command runs in this same process and would find its holder alive.
    """
    left, refused = [changes], []

    def counting(change):
        def counted(location, *arguments):
            if f"/{LOCK}" not in location.url and not location.url.endswith(".partial"):
                left[0] -= 1
                if left[0] < 0:
                    refused.append(location)
                    raise Killed
            return change(location, *arguments)

        return counted

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in ("create", "remove", "move_to"):
            patch.setattr(Location, name, counting(getattr(Location, name)))
        yield refused

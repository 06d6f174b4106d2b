"""Limits far above any real page, which keep one page from stalling a worker."""

MAX_LEAD_CHARACTERS = 500_000
MAX_PIECE_CHARACTERS = 50_000
"""The limit for one value, or for the first paragraph, without references."""
MAX_TABLE_CHARACTERS = 50_000
MAX_SENTENCE_CHARACTERS = 2000
MAX_NESTING = 40
MAX_CPU_SECONDS = 5.0
"""The limit for one page, in the thread's CPU time, so a busy machine rejects no more pages than an idle one."""

# A template call that exceeds one of these stays unrendered.
MAX_TEMPLATE_CHARACTERS = 200_000
MAX_EXPANDED_CHARACTERS = 10_000
MAX_EXPANSION_DEPTH = 80
MAX_CALL_STEPS = 50_000
MAX_PAGE_STEPS = 250_000


class LimitExceededError(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


def check_size(text: str, limit: int, what: str) -> None:
    if len(text) > limit:
        raise LimitExceededError("too_large", f"{what} has more than {limit:,} characters")

"""The commands that the docs give."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def documented(page, containing):
    """The lines of the one block of shell commands in a page of the docs that contains this text."""
    blocks = re.findall(r"^ *```sh\n(.*?)^ *```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)
    [block] = [block for block in blocks if containing in block]
    return [line.strip() for line in block.replace("\\\n", " ").splitlines() if line.strip()]

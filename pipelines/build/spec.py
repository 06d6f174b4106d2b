"""Everything that decides what a build makes. It travels to every worker."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from boxscribe.pipelines.build.workspace import WORK
from boxscribe.pipelines.dumps.page import Site
from boxscribe.pipelines.extract.extractor import EXTRACTOR_VERSION, Entities
from boxscribe.pipelines.extract.labels import LABELLER_VERSION
from boxscribe.pipelines.wikitext.templates.cache import CACHE, TemplateCache
from boxscribe.pipelines.wikitext.templates.expander import EXPANDER_VERSION
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.manifest import InputFile
from boxscribe.schemas.tokenizer import TOKENIZER_VERSION
from boxscribe.storage.location import Location

READER_VERSION = 1
"""Raise it when the same dump gives other pages, or the work folder's files change."""

VERSIONS = {
    "reader": READER_VERSION,
    "extractor": EXTRACTOR_VERSION,
    "expander": EXPANDER_VERSION,
    "tokenizer": TOKENIZER_VERSION,
    "labeller": LABELLER_VERSION,
}


@dataclass(frozen=True)
class Plan:
    out: Location
    inputs: Sequence[InputFile]
    site: Site
    pack_text: str
    entities: Entities
    limit: int | None
    allow_damaged: bool
    """Decides whether there is a dataset, and not what is in it. So it is no part of the fingerprint."""

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "wiki": self.site.wiki,
            "entities": self.entities,
            "limit": self.limit,
            "pack_sha256": hashlib.sha256(self.pack_text.encode()).hexdigest(),
        }

    @property
    def fingerprint(self) -> str:
        checksums = [file.sha256 for file in self.inputs]
        return fingerprint({"inputs": checksums, "settings": self.settings, "versions": VERSIONS})

    @property
    def templates(self) -> TemplateCache:
        """Where the table of template pages is. That of a build with a limit is partial, and isn't kept."""
        return TemplateCache(self.out / (WORK if self.limit else CACHE))


def templates_fingerprint(inputs: Sequence[InputFile]) -> str:
    """The table depends on no pack or setting, so it serves every build of these dumps."""
    return fingerprint({"inputs": [file.sha256 for file in inputs], "reader": READER_VERSION})

"""Import a dataset: survey the source, then label its rows and write them."""

import hashlib
import logging
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from boxscribe.errors import InputError
from boxscribe.messages import suggest
from boxscribe.option_types import takes
from boxscribe.options import ImportOptions
from boxscribe.pipelines.build.progress import progress_bar
from boxscribe.pipelines.extract.labels import LABELLER_VERSION, Labeller
from boxscribe.pipelines.extract.results import UnlabelledRow
from boxscribe.pipelines.imports.base import Corpus, Entry
from boxscribe.pipelines.imports.ids_and_splits import Ids, choose_splits
from boxscribe.pipelines.imports.nema import Nema
from boxscribe.pipelines.imports.packs import choose_pack
from boxscribe.pipelines.imports.rotowire import RotoWire
from boxscribe.pipelines.imports.table import OwnTable, TableOptions
from boxscribe.pipelines.imports.unused_files import account_for_files
from boxscribe.pipelines.imports.wikibio import WikiBio
from boxscribe.pipelines.languages.pack import ImportColumns, Pack
from boxscribe.pipelines.writer.dataset_card import UNKNOWN_LICENCE
from boxscribe.pipelines.writer.shards import DATASET_FILES, PART_ROWS, PartWriter, finished, publish
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.dataset import MANIFEST, Dataset
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.manifest import Counts, InputFile, Manifest, Shard
from boxscribe.schemas.output_marker import claim
from boxscribe.schemas.rows import SPLITS, Reject, Row, Split, rejects_to_arrow, rows_to_arrow
from boxscribe.schemas.tokenizer import TOKENIZER_VERSION
from boxscribe.storage.location import Location

IMPORTERS: Mapping[str, type[Corpus]] = {
    "wikibio": WikiBio,
    "nema": Nema,
    "rotowire": RotoWire,
    "table": OwnTable,
}
AnyImportOptions: type[ImportOptions] = TableOptions
VERSIONS = {"importer": 2, "tokenizer": TOKENIZER_VERSION, "labeller": LABELLER_VERSION}

_log = logging.getLogger(__name__)

_BATCH_ROWS = 256

_Fate = tuple[Split, Row] | Reject


@takes(AnyImportOptions)
def import_dataset(options: ImportOptions) -> Dataset:
    """Make a dataset from a published corpus, or from your own table. A finished import is kept.

    Returns:
        The dataset, not yet checked.

    Raises:
        InputError: The source can't be read in this format, an option is of another, or `out` holds something else.
    """
    format, source, out = options.format, Location.of(options.source), Location.of(options.out)
    resplit, overwrite = options.resplit, options.overwrite
    if format not in IMPORTERS:
        raise InputError(f"There is no format '{format}' to import. {suggest(format, IMPORTERS)}")
    if f"{out.url}/".startswith(f"{source.url}/"):
        raise InputError(f"{out} is inside {source}, and would be read as part of it. Choose another --out.")
    pack = choose_pack(options.lang, _columns(format, options.text_column, options.id_column))  # type: ignore[attr-defined]
    corpus = IMPORTERS[format](source, pack)
    account_for_files(source, corpus.files, resplit)
    inputs = [InputFile(url=str(file), size=file.size(), sha256=file.sha256()) for file in corpus.files]
    settings = {
        "format": format,
        "columns": pack.columns.model_dump() if pack.columns else None,
        "resplit": resplit,
        "pack_sha256": hashlib.sha256(pack.text.encode()).hexdigest(),
    }
    # A file's name says what it holds, and for which split.
    checksums = [(posixpath.relpath(file.url, str(source)), file.sha256) for file in inputs]
    identity = fingerprint({"inputs": checksums, "settings": settings, "versions": VERSIONS})

    def as_of(stored: Manifest) -> str:
        then = {"pack_sha256": stored.settings.get("pack_sha256")} if stored.lang == pack.lang else {}
        return fingerprint({"inputs": checksums, "settings": settings | then, "versions": stored.versions})

    dataset = None if overwrite else finished(out, identity, as_of)
    if dataset is None:
        with progress_bar() as bar:
            task = bar.add_task("Reading the source", total=None, note="")
            splits = choose_splits(corpus, source, resplit)
            bar.remove_task(task)
        claim(out, "dataset", identity, DATASET_FILES, overwrite)
        (out / MANIFEST).remove()
        shards, counts = _write(_label(corpus, splits, pack), out)
        manifest = Manifest(
            fingerprint=identity,
            origin="import",
            lang=pack.lang,
            licence=UNKNOWN_LICENCE,
            inputs=inputs,
            settings=settings,
            versions=VERSIONS,
            shards=[shard for split in SPLITS for shard in shards if shard.split == split],
            reject_shards=[shard for shard in shards if shard.split is None],
            counts=counts,
        )
        dataset = publish(out, manifest, pack.text)
    if not dataset.manifest.counts.rows["train"] and not resplit:
        _log.warning("%s has no training split. To make one, import it with --resplit.", out)
    return dataset


def _columns(format: str, text_column: str | None, id_column: str | None) -> ImportColumns | None:
    if IMPORTERS[format] is OwnTable:
        return ImportColumns(text=field_key(text_column or ""), id=field_key(id_column or ""))
    if text_column or id_column:
        raise InputError(f"The {format} format has no columns to choose. Leave out --text-column and --id-column.")
    return None


def _label(entries: Iterable[Entry], splits: Sequence[Split], pack: Pack) -> Iterator[_Fate]:
    labeller, ids, next_split = Labeller(pack), Ids(), iter(splits)
    with progress_bar() as bar:
        task = bar.add_task("Labelling rows", total=len(splits), note="")
        for entry in entries:
            if entry.lack:
                yield Reject(None, entry.title, entry.lack, entry.place.rpartition("/")[2])
                continue
            shared, copy = ids.take(entry)
            row_id = shared if copy == 1 else f"{shared}-{copy}"
            example = UnlabelledRow(row_id, pack.lang, None, None, None, entry.title, "", entry.fields, entry.text)
            yield next(next_split), labeller.label(example, entry.tokens, entry.plan)
            bar.advance(task)


def _write(fates: Iterator[_Fate], out: Location) -> tuple[list[Shard], Counts]:
    shards: list[Shard] = []
    reasons: Counter[str] = Counter()
    read = 0
    for number, first in enumerate(fates):
        part = chain([first], islice(fates, PART_ROWS - 1))
        with PartWriter(out, number) as writer:
            while batch := list(islice(part, _BATCH_ROWS)):
                read += len(batch)
                if rejects := [fate for fate in batch if isinstance(fate, Reject)]:
                    reasons.update(reject.reason for reject in rejects)
                    writer.add_rejects(rejects_to_arrow(rejects))
                kept = [fate for fate in batch if not isinstance(fate, Reject)]
                for split in SPLITS:
                    writer.add_rows(rows_to_arrow(row for of_row, row in kept if of_row == split), split)
        shards += writer.shards()
    rows = {split: sum(shard.rows for shard in shards if shard.split == split) for split in SPLITS}
    assert read == sum(rows.values()) + reasons.total()
    return shards, Counts(pages=read, rows=rows, rejects=dict(reasons.most_common()), skipped={})

"""Import a dataset: validate the source, then label its rows and write them."""

import dataclasses
import hashlib
import logging
import pkgutil
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import pyarrow as pa
from more_itertools import chunked, ichunked

from boxscribe.errors import InputError
from boxscribe.labels.labeller import LABELLER_VERSION, Labeller
from boxscribe.messages import suggest
from boxscribe.option_types import Option, declared, takes
from boxscribe.options import ImportOptions
from boxscribe.pipelines.imports import IMPORTERS
from boxscribe.pipelines.imports.base import Importer
from boxscribe.pipelines.imports.ids_and_splits import Assigned, assign_ids_and_splits
from boxscribe.pipelines.imports.split_files import report_files
from boxscribe.pipelines.progress import ProgressBar
from boxscribe.pipelines.writer.dataset_card import UNKNOWN_LICENCE
from boxscribe.pipelines.writer.shards import PART_ROWS, PartWriter, contents, dataset_output, finished, publish
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.manifest import InputFile, Manifest, Shard
from boxscribe.schemas.rows import ROW_SCHEMAS, SPLITS, Reject, Row, Split, rejects_to_arrow, rows_to_arrow
from boxscribe.schemas.tokenizer import TOKENIZER_VERSION
from boxscribe.storage.location import Location

VERSIONS = {"importer": 3, "tokenizer": TOKENIZER_VERSION, "labeller": LABELLER_VERSION}
_BATCH_ROWS = 256
_log = logging.getLogger(__name__)

_Labelled = tuple[Split, Row] | Reject


def _options_of_all_formats() -> Any:
    """Compose one class of every importer's options. They default to None here, as two importers may share a name."""
    shared = {field.name for field in dataclasses.fields(ImportOptions)}
    fields = {
        field.name: (field.name, field.type, dataclasses.field(default=None, kw_only=True))
        for importer in IMPORTERS.values()
        for field in dataclasses.fields(pkgutil.resolve_name(importer).options_type)
        if field.name not in shared
    }
    listing = Option("FORMAT", f"One of: {', '.join(IMPORTERS)}.")
    fields["format"] = ("format", Annotated[str, listing], dataclasses.field())
    return dataclasses.make_dataclass("AnyImportOptions", fields.values(), bases=(ImportOptions,), frozen=True)


AnyImportOptions = _options_of_all_formats()


@takes(AnyImportOptions)
def import_dataset(options: ImportOptions) -> Dataset:
    """Make a dataset from a published corpus, or from your own table. A finished import is kept, or repaired.

    Returns:
        The dataset, not yet checked.

    Raises:
        InputError: The source can't be read, an option is of another format, or `out` holds something else.
    """
    source, out = Location.of(options.source), Location.of(options.out)
    if out.is_within(source):
        raise InputError(f"{out} is inside {source}, and would be read as part of it. Choose another --out.")
    with ProgressBar("Opening the source"):
        importer = _open(options)
    output = dataset_output(out, importer.files, options.overwrite)
    pack = importer.pack
    report_files(source, importer.files, options.resplit)
    with ProgressBar("Taking checksums"):
        inputs = [InputFile(url=str(file), size=file.size(), sha256=file.sha256()) for file in importer.files]
    settings = {
        "format": options.format,
        "columns": pack.columns.model_dump() if pack.columns else None,
        "resplit": options.resplit,
        "pack_sha256": hashlib.sha256(pack.text.encode()).hexdigest(),
    } | {key: value for key, value in [("encoding", importer.encoding), ("options", importer.settings)] if value}
    # A file's name says what it holds, and for which split.
    checksums = [(posixpath.relpath(file.url, str(source)), file.sha256) for file in inputs]
    identity = fingerprint({"inputs": checksums, "settings": settings, "versions": VERSIONS})

    def as_of(stored: Manifest) -> str:
        then = {"pack_sha256": stored.settings.get("pack_sha256")} if stored.lang == pack.lang else {}
        return fingerprint({"inputs": checksums, "settings": settings | then, "versions": stored.versions})

    dataset = finished(out, identity, as_of) if output.may_keep(identity) else None
    if dataset is None:
        with ProgressBar("Reading the source"):
            assigned = assign_ids_and_splits(importer, options.resplit)
        version = 2 if importer.benchmark or any(one.id != one.table_id for one in assigned) else 1
        with output.writing(identity) as target, ProgressBar("Labelling", len(assigned)) as progress:
            manifest = Manifest(
                format_version=version,
                fingerprint=identity,
                origin="import",
                lang=pack.lang,
                licence=UNKNOWN_LICENCE,
                inputs=inputs,
                settings=settings,
                versions=VERSIONS,
                benchmark=None if options.resplit else importer.benchmark,
                **_write(_label(importer, assigned, progress), target, ROW_SCHEMAS[version]),
            )
            publish(target, manifest, pack.text)
        dataset = Dataset(out, manifest)
    if not dataset.manifest.counts.rows["train"] and not options.resplit:
        _log.warning("%s has no training split. To make one, import it with --resplit.", out)
    return dataset


def _open(options: ImportOptions) -> Importer:
    """Open the source with its format's importer, and refuse the options of other formats."""
    if options.format not in IMPORTERS:
        raise InputError(f"There is no format '{options.format}' to import. {suggest(options.format, IMPORTERS)}")
    importer: type[Importer] = pkgutil.resolve_name(IMPORTERS[options.format])
    names = [field.name for field in dataclasses.fields(importer.options_type)]
    given = {one: value for one in declared(type(options)) if (value := getattr(options, one.field.name)) is not None}
    if foreign := [one.flag for one in given if one.field.name not in names]:
        raise InputError(f"The {options.format} format has no option {' or '.join(foreign)}. Leave that out.")
    return importer(importer.options_type(**{one.field.name: value for one, value in given.items()}))


def _label(importer: Importer, assigned: Sequence[Assigned], progress: ProgressBar) -> Iterator[_Labelled]:
    labeller, remaining = Labeller(importer.pack), iter(assigned)
    for row in importer:
        if row.reject_reason:
            yield Reject(None, row.title, row.reject_reason, row.place.rpartition("/")[2])
            continue
        given = next(remaining)
        bare = Row(given.id, importer.pack.lang, None, None, None, row.title, row.infobox, row.fields, row.text)
        labelled = labeller.label(bare, row.tokens, row.plan)
        yield given.split, dataclasses.replace(labelled, table_id=given.table_id, subset=row.subset)
        progress.advance()


def _write(results: Iterator[_Labelled], out: Location, schema: pa.Schema) -> dict[str, Any]:
    """Write the shards, and return the manifest's `contents`."""
    shards: list[Shard] = []
    reasons: Counter[str] = Counter()
    read = 0
    for number, part in enumerate(ichunked(results, PART_ROWS)):
        with PartWriter(out, number, schema) as writer:
            for batch in chunked(part, _BATCH_ROWS):
                read += len(batch)
                if rejects := [result for result in batch if isinstance(result, Reject)]:
                    reasons.update(reject.reason for reject in rejects)
                    writer.add_rejects(rejects_to_arrow(rejects))
                kept = [result for result in batch if not isinstance(result, Reject)]
                for split in SPLITS:
                    writer.add_rows(rows_to_arrow((row for of_row, row in kept if of_row == split), schema), split)
        shards += writer.shards()
    return contents(shards, read, dict(reasons.most_common()), skipped={})

"""`rating sheets`: write a sheet for each rater, with the systems hidden and shuffled, and the key beside them."""

import logging
from collections.abc import Mapping

from more_itertools import map_reduce

from boxscribe.comparison.systems import read_systems
from boxscribe.errors import InputError
from boxscribe.option_types import takes
from boxscribe.options import RatingSheetsOptions
from boxscribe.pipelines.writer.path_checks import require_outside_shards
from boxscribe.rating.criteria import choose_criteria
from boxscribe.rating.key import KEY_FILE, SHEETS, Key, shuffled_items
from boxscribe.rating.workbook import RatedTable, workbook_bytes
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.output_guards import require_outside_versions
from boxscribe.schemas.output_marker import is_temporary
from boxscribe.storage.location import Location, writing

_log = logging.getLogger(__name__)


@takes(RatingSheetsOptions)
def rating_sheets(options: RatingSheetsOptions) -> list[Location]:
    """Write a workbook for each rater to `out/sheets`, and the key to `out/key.json`.

    A sheet that is there already is never replaced, so the same call with more `raters` adds sheets.

    Returns:
        The sheets.

    Raises:
        InputError: A system can't be read or makes plans, or `out` holds another study or other files.
    """
    dataset, out = Dataset.open(options.dataset), Location.of(options.out)
    criteria = choose_criteria(options.criteria, len(options.systems))
    require_outside_shards(out, dataset)
    require_outside_versions(out, overwrite=False)
    earlier = _earlier_key(out)
    outputs = read_systems(dataset, options.systems, options.split, options.encoding, options.max_rows)
    first = next(iter(outputs.values()))
    if first.task != "sentence":
        raise InputError("These systems make plans, and raters are asked about sentences. Give generators.")
    fields = {example.id: example.row.fields for example in first.examples}
    sentences = {
        name: {table: one.text for table, one in zip(fields, output.predictions, strict=True)}
        for name, output in outputs.items()
    }
    _warn_of_lower_case(sentences)

    seed = fingerprint([dataset.manifest.fingerprint, sentences, [one.name for one in criteria]])
    if earlier and earlier.fingerprint != seed:
        raise InputError(
            f"{out} holds a study of other sentences or criteria. Its sheets may have ratings, so nothing replaces "
            "them. Choose another --out, or delete the folder."
        )
    raters = range(1, options.raters + 1)
    items = {rater: dict(shuffled_items(seed, rater, list(fields), sorted(outputs))) for rater in raters}
    key = Key(
        fingerprint=seed,
        dataset=dataset.location.name,
        split=options.split,
        systems=list(outputs),
        criteria=[one.name for one in criteria],
        items=(earlier.items if earlier else {}) | {code: one for own in items.values() for code, one in own.items()},
    )
    files = [out / SHEETS / f"rater-{rater}.xlsx" for rater in raters]
    with writing(out):
        key.write(out / KEY_FILE)
        for file, own in zip(files, items.values(), strict=True):
            if not file.exists():
                tables = [
                    RatedTable(fields[table], {code: sentences[item.system][table] for code, item in of_table})
                    for table, of_table in map_reduce(own.items(), lambda pair: pair[1].table).items()
                ]
                file.write_bytes(workbook_bytes(tables, criteria))
    return files


def _earlier_key(out: Location) -> Key | None:
    if out.is_file():
        raise InputError(f"{out} is a file. Give a folder as --out.")
    if (out / KEY_FILE).is_file():
        return Key.read(out / KEY_FILE)
    if not all(map(is_temporary, out.files())):
        raise InputError(f"{out} holds files, but no study's {KEY_FILE}. Choose a new or empty folder as --out.")
    return None


def _warn_of_lower_case(sentences: Mapping[str, Mapping[str, str]]) -> None:
    lowered = [name for name, own in sentences.items() if " ".join(own.values()).islower()]
    if 0 < len(lowered) < len(sentences):
        _log.warning(f"Only {', '.join(lowered)} wrote all in lower case, by which raters can tell the systems apart.")

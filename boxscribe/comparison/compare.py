"""`compare`: score several systems on one split, and test each difference between two of them."""

from boxscribe.comparison.html import render
from boxscribe.comparison.report import ComparisonReport
from boxscribe.comparison.systems import read_systems
from boxscribe.option_types import takes
from boxscribe.options import CompareOptions
from boxscribe.pages.report_files import page_signature, page_stem, require_replaceable
from boxscribe.pipelines.writer.path_checks import require_outside_shards
from boxscribe.schemas.dataset import Dataset
from boxscribe.schemas.output_guards import require_outside_versions
from boxscribe.storage.location import Location, writing
from boxscribe.training.evaluation.significance import compare_all_pairs


@takes(CompareOptions)
def compare(options: CompareOptions) -> ComparisonReport:
    """Score runs or files of outputs on one split, and test each pair's difference in each metric.

    Returns:
        The scores, and the differences with p-values that are corrected for the number of pairs.

    Raises:
        InputError: A system can't be read or lacks a table's output, or `out` would replace another file.
    """
    dataset, out = Dataset.open(options.dataset), None if options.out is None else Location.of(options.out)
    if out:
        page_stem(out)
        require_outside_shards(out, dataset)
        if options.overwrite:
            require_outside_versions(out, overwrite=True)
        require_replaceable(out, page_signature("compare"), "a comparison", options.overwrite)
    outputs = read_systems(dataset, options.systems, options.split, options.encoding, options.max_rows)
    evaluations = {name: output.evaluation() for name, output in outputs.items()}
    differences = compare_all_pairs({name: output.statistics for name, output in outputs.items()})
    report = ComparisonReport(options.split, next(iter(evaluations.values())).rows, evaluations, differences)
    if out:
        page = render(report, outputs, dataset)
        with writing(out):
            out.write_text(page)
    return report

"""The paired test against sacreBLEU's and SciPy's, and how often it finds a difference where there is none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, zip_longest

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.significance import PairedTest
from scipy.stats import permutation_test

from benchmarks.public.bench import Bench, markdown
from boxscribe.comparison.systems import read_systems
from boxscribe.training.evaluation.external import SystemOutput
from boxscribe.training.evaluation.significance import ALPHA, TRIALS, RowStatistics, corrected, paired_test

_BASELINE = "tgen"
_STUDIES, _SYSTEMS_IN_A_STUDY = 400, 4
_TRIALS_IN_A_STUDY = 999


def table(bench: Bench) -> str:
    files = sorted(bench.find("e2e/system_outputs", "tgen.tsv").parent.glob("*.tsv"))
    outputs = read_systems(bench.dataset("e2e"), files, "test", None)
    return _agreement(outputs) + "\n" + _false_findings([output.statistics for output in outputs.values()])


def _agreement(outputs: Mapping[str, SystemOutput]) -> str:
    baseline, others = outputs[_BASELINE], [output for name, output in outputs.items() if name != _BASELINE]
    ours = [paired_test(baseline.statistics, other.statistics) for other in others]
    rows = []
    for metric, library, theirs in (
        ("official_bleu", "sacreBLEU's `PairedTest`", _sacrebleu(baseline, others)),
        ("parent", "SciPy's `permutation_test`", [_scipy(baseline, other, "parent") for other in others]),
    ):
        ours_P, theirs_P = np.array([test[metric].p_value for test in ours]), np.array(theirs)
        alike, close = (ours_P <= ALPHA) == (theirs_P <= ALPHA), (ours_P > 0.001).sum()
        figures = [f"{alike.sum()} of {len(alike)}", str(close), f"{abs(ours_P - theirs_P).max():.3f}"]
        rows.append([f"`{metric}`, by {library}", *figures])
    columns = ["Metric", "Same verdict", "Pairs with p > 0.001", "Largest gap in p"]
    return markdown("TGen against each other system, by two implementations", columns, rows)


def _sacrebleu(baseline: SystemOutput, others: Sequence[SystemOutput]) -> list[float]:
    references = list(zip_longest(*([row.sentence for row in example.rows] for example in baseline.examples)))
    systems: list[tuple[str, Sequence[str]]] = [
        (str(output.file), [one.text for one in output.predictions]) for output in (baseline, *others)
    ]
    bleu = BLEU(lowercase=True, force=True, references=references)
    _, results = PairedTest(systems, {"BLEU": bleu}, None, test_type="ar", n_samples=TRIALS)()
    return [float(getattr(result, "p_value")) for result in results["BLEU"][1:]]  # noqa: B009


def _scipy(first: SystemOutput, second: SystemOutput, metric: str) -> float:
    """For a metric that is a mean over the tables."""
    lead_N = np.subtract(first.table_scores(metric), second.table_scores(metric))
    return float(permutation_test([lead_N], np.mean, permutation_type="samples", n_resamples=TRIALS, rng=1).pvalue)


def _false_findings(published: Sequence[RowStatistics]) -> str:
    """Systems that each take, for every table, the output of a published system drawn at random are equally good."""
    rng, statistic_SNK = np.random.default_rng(0), np.stack([one.statistic_NK for one in published])
    table_N = np.arange(statistic_SNK.shape[1])
    alone, uncorrected, after_holm = Counter[str](), Counter[str](), Counter[str]()
    pairs = list(combinations(map(str, range(_SYSTEMS_IN_A_STUDY)), 2))
    for _ in range(_STUDIES):
        source_SN = rng.integers(len(published), size=(_SYSTEMS_IN_A_STUDY, len(table_N)))
        drawn = {
            str(at): replace(published[0], statistic_NK=statistic_SNK[source_N, table_N])
            for at, source_N in enumerate(source_SN)
        }
        found = corrected({(a, b): paired_test(drawn[a], drawn[b], _TRIALS_IN_A_STUDY) for a, b in pairs})
        alone.update(one.metric for one in found if one.p_value <= ALPHA)
        uncorrected.update({one.metric for one in found if one.p_value <= ALPHA})
        after_holm.update({one.metric for one in found if one.significant})
    shares = [(alone, _STUDIES * len(pairs)), (uncorrected, _STUDIES), (after_holm, _STUDIES)]
    rows = [
        [f"`{metric}`", *(f"{count[metric] / total:.1%}" for count, total in shares)] for metric in published[0].scores
    ]
    columns = ["Metric", "Pairs called significant", "Studies with any such pair", "The same, after correction"]
    note = f"{_STUDIES} studies of {_SYSTEMS_IN_A_STUDY} systems, which are {_STUDIES * len(pairs):,} pairs."
    return markdown("Equally good systems", columns, rows, note)

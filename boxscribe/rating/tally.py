"""`rating tally`: means with intervals, paired tests and agreement, from the raters' answers."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import fmean, stdev
from typing import Any

import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray
from scipy.stats import t as student

from boxscribe.errors import InputError
from boxscribe.option_types import takes
from boxscribe.options import TallyOptions
from boxscribe.pipelines.tabular.text import codec_name
from boxscribe.progress import Progress
from boxscribe.rating.agreement import krippendorff_alpha
from boxscribe.rating.criteria import Criterion
from boxscribe.rating.filled_sheets import read_filled_sheets
from boxscribe.rating.key import KEY_FILE, SHEETS
from boxscribe.rating.ratings import Comment, Rating, Study
from boxscribe.rating.webnlg import RATINGS_FILE, read_webnlg_ratings
from boxscribe.storage.location import Location
from boxscribe.training.evaluation.significance import ALPHA, Difference, PairedDifference, corrected, paired_mean_test

ByTable = Mapping[str, float]
"""A system's mean rating over the raters, for each table."""


@dataclass(frozen=True)
class MeanRating:
    """A system's mean over its tables, with a 95% interval, which a single table lacks."""

    mean: float
    interval: tuple[float, float] | None
    tables: int


@dataclass(frozen=True)
class RatedDifference(PairedDifference):
    """A difference, with the tables on which the first system was rated better, the same, and worse."""

    wins: int
    ties: int
    losses: int


@dataclass(frozen=True)
class Tally:
    """The results of a study. `preference` is a mean rank, so lower is better, and `true` is the share of yes.

    Attributes:
        raters: How many raters answered.
        means: For each criterion, each system's mean, interval and number of tables.
        differences: For each pair of systems and each criterion, the difference on the tables rated for both.
        agreement: For each criterion, Krippendorff's alpha, or None where it is undefined.
        comments: What raters wrote beside a sentence, with its `rater`, `table` and `system`, as `text`.
    """

    raters: int
    means: Mapping[str, Mapping[str, MeanRating]]
    differences: Sequence[RatedDifference]
    agreement: Mapping[str, float | None]
    comments: Sequence[Comment]

    def summary(self) -> dict[str, Any]:
        """Return what `rating tally --json` prints."""
        return asdict(self)


@takes(TallyOptions)
def tally_ratings(options: TallyOptions) -> Tally:
    """Tally the filled sheets of a study, or one language's folder of the ratings that WebNLG 2020 published.

    Returns:
        The means, the differences between systems, and the agreement between raters.

    Raises:
        InputError: The folder has no ratings, or a cell holds no valid answer. The message names each such cell.
    """
    folder = Location.of(options.folder)
    if (folder / KEY_FILE).is_file():
        return tally(read_filled_sheets(folder, codec_name(options.encoding)))
    if folder.is_folder() and (study := read_webnlg_ratings(folder)):
        return tally(study)
    raise InputError(
        f"{folder} has no {KEY_FILE}. Give the --out folder of `rating sheets`, which has that and {SHEETS}/, or one "
        f"language's folder of WebNLG's ratings, which has SYSTEM/{RATINGS_FILE}."
    )


def tally(study: Study) -> Tally:
    by_name = map_reduce(study.ratings, lambda one: one.criterion)
    ratings = {criterion: by_name[criterion.name] for criterion in study.criteria if criterion.name in by_name}
    rated = {criterion: _by_system(own, study.systems) for criterion, own in ratings.items()}
    return Tally(
        raters=len({one.rater for one in study.ratings}),
        means={
            criterion.name: {system: _mean(tables, criterion) for system, tables in systems.items() if tables}
            for criterion, systems in rated.items()
        },
        differences=_differences(study.systems, rated),
        agreement={criterion.name: krippendorff_alpha(own, criterion.scale) for criterion, own in ratings.items()},
        comments=study.comments,
    )


def _by_system(ratings: Sequence[Rating], systems: Sequence[str]) -> dict[str, ByTable]:
    """A table counts once however many rated it, as their ratings of one sentence aren't independent."""
    means = map_reduce(ratings, lambda one: (one.system, one.table), lambda one: one.value, fmean)
    by_system: dict[str, dict[str, float]] = {system: {} for system in systems}
    for (system, table), mean in sorted(means.items()):
        by_system[system][table] = mean
    return dict(by_system)


def _mean(tables: ByTable, criterion: Criterion) -> MeanRating:
    mean, count = fmean(tables.values()), len(tables)
    if count < 2:
        return MeanRating(mean, None, count)
    margin = float(student.ppf(1 - ALPHA / 2, count - 1)) * stdev(tables.values()) / count**0.5
    return MeanRating(mean, (max(mean - margin, criterion.lowest), min(mean + margin, criterion.highest)), count)


def _differences(systems: Sequence[str], rated: Mapping[Criterion, Mapping[str, ByTable]]) -> list[RatedDifference]:
    pairs, tests, leads = list(combinations(systems, 2)), dict[tuple[str, str], dict[str, Difference]](), {}
    with Progress("testing the differences", len(pairs), "pairs") as progress:
        for pair in pairs:
            for criterion, by_system in rated.items():
                first, second = (by_system[system] for system in pair)
                if tables := [table for table in first if table in second]:
                    first_N, second_N = (np.array([own[table] for table in tables]) for own in (first, second))
                    tests.setdefault(pair, {})[criterion.name] = paired_mean_test(first_N, second_N)
                    lead_N = (first_N - second_N).round(9) * (-1 if criterion.scale == "rank" else 1)
                    leads[pair, criterion.name] = lead_N
            progress.advance()
    return [_with_outcomes(one, leads[(one.first, one.second), one.metric]) for one in corrected(tests)]


def _with_outcomes(difference: PairedDifference, lead_N: NDArray[np.float64]) -> RatedDifference:
    wins, ties, losses = (int(tables.sum()) for tables in (lead_N > 0, lead_N == 0, lead_N < 0))
    return RatedDifference(**asdict(difference), wins=wins, ties=ties, losses=losses)

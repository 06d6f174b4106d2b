"""Agreement between raters."""

from collections import Counter
from collections.abc import Sequence

from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import interval_distance
from scipy.stats import rankdata

from boxscribe.rating.criteria import Scale
from boxscribe.rating.ratings import Rating


def krippendorff_alpha(ratings: Sequence[Rating], scale: Scale) -> float | None:
    """Alpha for one criterion: interval for a slider, and else ordinal, which for yes and no equals nominal.

    None if no sentence has two ratings, or all are the same, as chance agreement is then undefined.
    """
    count = Counter((one.table, one.system) for one in ratings)
    paired = [one for one in ratings if count[one.table, one.system] > 1]
    values = [one.value for one in paired]
    if len(set(values)) < 2:
        return None
    if scale != "slider":
        values = rankdata(values).tolist()  # The ordinal distance of two values is that of their mean ranks.
    triples = [(one.rater, (one.table, one.system), value) for one, value in zip(paired, values, strict=True)]
    return float(AnnotationTask(triples, interval_distance).alpha())

"""How well plans select and order (Wiseman et al. 2017)."""

from collections.abc import Iterable, Sequence

from rapidfuzz.distance import OSA

from boxscribe.schemas.rows import Field
from boxscribe.schemas.writing_systems import lower

Plan = Sequence[str]


def plan_items(fields: Sequence[Field], places: Iterable[tuple[int, int]]) -> list[str]:
    """Tokens as they are compared: by their text, and in a table of several entities, by entity and key too."""
    items = []
    for index, token in places:
        field = fields[index]
        text = lower(field.tokens[token])
        items.append(text if field.entity is None else f"{field.entity}|{field.key}|{text}")
    return items


def overlap(prediction: Plan, reference: Plan) -> tuple[int, int, int]:
    """How many items are right, chosen and wanted, after removing repeats."""
    chosen, wanted = set(prediction), set(reference)
    return len(chosen & wanted), len(chosen), len(wanted)


def precision_and_recall_of(right: float, chosen: float, wanted: float) -> tuple[float, float]:
    """From overlaps summed over the examples, and so micro-averaged."""
    return 100 * right / max(chosen, 1), 100 * right / max(wanted, 1)


def dld(prediction: Plan, reference: Plan) -> float:
    """One example's similarity: 1 − the optimal string alignment distance over the longer length."""
    return 100 * OSA.normalized_similarity(prediction, reference)

"""Content selection and content ordering of plans (Wiseman et al. 2017)."""

from collections.abc import Iterable, Sequence

from rapidfuzz.distance import OSA

from boxscribe.schemas.rows import Field
from boxscribe.schemas.writing_systems import lower

Plan = Sequence[str]


def plan_items(fields: Sequence[Field], positions: Iterable[tuple[int, int]]) -> list[str]:
    """The comparable form of each (field, token): its text, with its entity and key in a table of several entities."""
    items = []
    for index, token in positions:
        field = fields[index]
        text = lower(field.tokens[token])
        items.append(text if field.entity is None else f"{field.entity}|{field.key}|{text}")
    return items


def overlap(prediction: Plan, reference: Plan) -> tuple[int, int, int]:
    """Count the correct, predicted and reference items, without repeats."""
    predicted, expected = set(prediction), set(reference)
    return len(predicted & expected), len(predicted), len(expected)


def precision_and_recall_of(correct: float, predicted: float, expected: float) -> tuple[float, float]:
    """Micro-averaged precision and recall, from overlaps summed over the examples."""
    return 100 * correct / max(predicted, 1), 100 * correct / max(expected, 1)


def dld(prediction: Plan, reference: Plan) -> float:
    """One example's similarity: 1 − the optimal string alignment distance over the longer length."""
    return 100 * OSA.normalized_similarity(prediction, reference)

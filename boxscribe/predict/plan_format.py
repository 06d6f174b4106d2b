"""Plans as people read and edit them: `key: token token | key: token`, or the JSON that `describe` prints."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from boxscribe.errors import InputError
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.tokenizer import chunks
from boxscribe.training.predictions import Prediction

Steps = list[tuple[str, str]]
"""Keys and tokens."""

_REMEDY = (
    "A realizer reads plans, such as `article_title: Ada Quill | occupation: poet`, or what `describe PLANNER` prints. "
    "To give it tables, add --planner."
)
_RUN = re.compile(r"\s*([^|]+?)\s*:(?:\s+|$|(?<!\d:))(.*)", re.DOTALL)
_BAR = re.compile(r"\s\|\s|\|(?=[^|]+?:(?:\s|$)|\s*[^\W\d][\w ]*:)|(?<=\S)[,;]\s+(?=[^\W\d]\w*:\s)")
"""People also write `a: x|b:y` and `a: x, b: y`. A planner sets spaces around a comma that is a token."""


def plan_line(steps: Iterable[tuple[str, str]]) -> str:
    runs = groupby(steps, key=lambda step: step[0])
    return " | ".join(f"{key}: {' '.join(token for _, token in run)}" for key, run in runs)


def read_plans(text: str, source: object) -> list[Steps]:
    """A plan on each line, where an empty line is an empty plan, or JSON objects however they are laid out."""
    if not text.strip():
        raise InputError(f"{source} holds no plan. {_REMEDY}")
    if text.lstrip()[0] in "{[":
        records = enumerate(json_values(text, source), start=1)
        return [make_plan(record, f"{source}, plan {number}") for number, record in records]
    lines = text.removesuffix("\n").split("\n")
    return [_parse_line(line, f"{source}, line {number}") for number, line in enumerate(lines, start=1)]


def make_plan(given: object, place: str) -> Steps:
    """From a planner's prediction, a line, or a mapping whose "plan" is a line or steps with "key" and "text"."""
    match given:
        case Prediction(plan=steps) if steps is not None:
            return [(step.key, step.text) for step in steps]
        case str(line) | {"plan": str(line)}:
            return _parse_line(line, place)
        case {"plan": list(steps) | tuple(steps)}:
            return [pair for step in steps for pair in _parse_step(step, place)]
    raise InputError(f"{place} is no plan. {_REMEDY}")


def json_values(text: str, source: object) -> list[object]:
    """One after another, however they are laid out. A list stands for its items."""
    records: list[object] = []
    decoder, at = json.JSONDecoder(), 0
    while rest := re.compile(r"\S").search(text, at):
        try:
            value, at = decoder.raw_decode(text, rest.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{source}, line {error.lineno}: this isn't JSON ({error.msg}). Correct it.") from None
        records += value if isinstance(value, list) else [value]
    return records


def _parse_line(line: str, place: str) -> Steps:
    steps: Steps = []
    for part in _BAR.split(line.strip().strip("|")) if line.strip() else ():
        if not (run := _RUN.fullmatch(part)):
            raise InputError(f"{place} is no plan: '{part.strip()[:60]}' has no key. {_REMEDY}")
        steps += _steps(*run.groups())
    return steps


def _parse_step(step: object, place: str) -> Steps:
    if isinstance(step, Mapping) and isinstance(step.get("key"), str) and isinstance(step.get("text"), str | int):
        return _steps(step["key"], str(step["text"]))
    raise InputError(f'{place}: write each step as {{"key": "occupation", "text": "poet"}}, not as {step!r}.')


def _steps(key: str, text: str) -> Steps:
    """Tokens stand apart already. The punctuation that a person adds around them is in no plan that was learned."""
    return [(field_key(key), chunk.strip(',;()"') or chunk) for chunk in chunks(text)]

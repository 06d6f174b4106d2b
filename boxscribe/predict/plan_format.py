"""Plans as people read and edit them: `key: token token | key: token`, or the JSON that `describe` prints."""

import re
from collections.abc import Mapping

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.json_reader import is_json, plain, read_json
from boxscribe.pipelines.tabular.records import Hints
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.schemas.fields import field_key
from boxscribe.schemas.tokenizer import chunks
from boxscribe.training.predictions import Prediction

Steps = list[tuple[str, str]]
"""A plan: the key and the token of each step."""

_REMEDY = (
    "A realizer reads plans, such as `article_title: Ada Quill | occupation: poet`, or what `describe PLANNER` prints. "
    "To give it tables, add --planner."
)
_RUN = re.compile(r"\s*([^|]+?)\s*:(?:\s+|$|(?<!\d:))(.*)", re.DOTALL)
_BAR = re.compile(r"\s\|\s|\|(?=[^|]+?:(?:\s|$)|\s*[^\W\d][\w ]*:)|(?<=\S)[,;]\s+(?=[^\W\d]\w*:\s)")
"""What separates fields, also in `a: x|b:y` and `a: x, b: y`. A comma that is a token has a space before it."""


def read_plans(file: TextFile) -> list[Steps]:
    """Read JSON objects, or else a plan from each line, where an empty line is an empty plan."""
    if is_json(file):
        return [make_plan(plain(row.value), row.place) for row in read_json(file, Hints(["plan"], noun="plan"))]
    if not (text := file.read()).strip():
        raise InputError(f"{file} holds no plan. {_REMEDY}")
    lines = text.removesuffix("\n").split("\n")
    return [_parse_line(line, f"{file}, line {number}") for number, line in enumerate(lines, start=1)]


def make_plan(given: object, place: str) -> Steps:
    """Make a plan of a planner's prediction, a line, or a mapping whose "plan" is a line or a list of steps."""
    match given:
        case Prediction(plan=steps) if steps is not None:
            return [(step.key, step.text) for step in steps]
        case str(line) | {"plan": str(line)}:
            return _parse_line(line, place)
        case {"plan": list(steps) | tuple(steps)}:
            return [pair for step in steps for pair in _parse_step(step, place)]
    raise InputError(f"{place} is not a plan. {_REMEDY}")


def _parse_line(line: str, place: str) -> Steps:
    steps: Steps = []
    for part in _BAR.split(line.strip().strip("|")) if line.strip() else ():
        if not (run := _RUN.fullmatch(part)):
            raise InputError(f"{place} is not a plan: '{part.strip()[:60]}' has no key. {_REMEDY}")
        steps += _steps(*run.groups())
    return steps


def _parse_step(step: object, place: str) -> Steps:
    if isinstance(step, Mapping) and isinstance(step.get("key"), str) and isinstance(step.get("text"), str | int):
        return _steps(step["key"], str(step["text"]))
    raise InputError(f'{place}: write each step as {{"key": "occupation", "text": "poet"}}, not as {step!r}.')


def _steps(key: str, text: str) -> Steps:
    """Split text at its spaces, and strip the punctuation that people add, which no training plan has."""
    return [(field_key(key), chunk.strip(',;()"') or chunk) for chunk in chunks(text)]

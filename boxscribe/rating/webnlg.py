"""The crowdworkers' ratings that the WebNLG challenge of 2020 published: a folder for each system."""

import json
from collections.abc import Iterator
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.text import TextFile
from boxscribe.rating.criteria import Criterion
from boxscribe.rating.ratings import Comment, Rating, Study
from boxscribe.storage.location import Location

RATINGS_FILE = "primary.json"

_LOWEST, _HIGHEST = 0, 100


class _Answers(BaseModel, extra="allow"):
    """One rater's on one sentence. Every key but the rater's own comment is a criterion."""

    feedback: str = ""
    __pydantic_extra__: dict[str, Annotated[float, Field(ge=_LOWEST, le=_HIGHEST)]]


_BY_TABLE_AND_RATER = TypeAdapter(dict[str, dict[str, _Answers]])


def read_webnlg_ratings(folder: Location) -> Study | None:
    """Read each `SYSTEM/primary.json`. None if the folder has no such file."""
    systems = sorted(
        system for system, _, name in (one.partition("/") for one in folder.files()) if name == RATINGS_FILE
    )
    ratings, comments = list[Rating](), list[Comment]()
    for system in systems:
        for table, rater, answers in _answers_in(folder / system / RATINGS_FILE):
            ratings += [Rating(rater, table, system, *answer) for answer in (answers.model_extra or {}).items()]
            if answers.feedback.strip():
                comments.append(Comment(rater, table, system, answers.feedback))
    names = dict.fromkeys(rating.criterion for rating in ratings)
    criteria = [Criterion(name, "slider", _LOWEST, _HIGHEST) for name in names]
    return Study(systems, criteria, ratings, comments) if ratings else None


def _answers_in(file: Location) -> Iterator[tuple[str, str, _Answers]]:
    """Yield each table's id, with each of its raters and their answers."""
    try:
        tables = _BY_TABLE_AND_RATER.validate_json(TextFile.of(file).read())
    except ValidationError as error:
        problem = error.errors()[0]
        place = ", ".join([str(file), *map(json.dumps, problem["loc"])])
        raise InputError(
            f"{place}: {problem['msg']}. Write it as {{id: {{rater: {{criterion: 0 to 100}}}}}}."
        ) from None
    for table, raters in tables.items():
        for rater, answers in raters.items():
            yield table, rater, answers

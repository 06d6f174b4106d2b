"""Turn a class of options into a command's arguments and flags."""

import inspect
import tomllib
import typing
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any

import typer

from boxscribe.errors import InputError
from boxscribe.option_types import Declared, Options, declared

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

Command = Callable[..., None]


def with_flags(options: type[Options]) -> Callable[[Command], Command]:
    """Decorate a command, so that it has a flag for each option, and gets their values as `**options`."""
    fields = [one for one in declared(options) if one.option.has_flag]

    def decorate(command: Command) -> Command:
        @wraps(command, assigned=("__name__", "__doc__"))
        def parsed(**values: Any) -> None:
            for one in fields:
                if values[one.field.name] is None:
                    del values[one.field.name]
                elif _is_mapping(one):
                    values[one.field.name] = parse_assignments(values[one.field.name], one.flag)
            command(**values)

        own = [one for one in inspect.signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*map(_parameter, fields), *own)]
        parsed.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        parsed.__annotations__ = {one.name: one.annotation for one in parameters}
        return parsed

    return decorate


def parse_assignments(assignments: Iterable[str], flag: str) -> dict[str, Any]:
    """Parse `KEY=VALUE` pairs. A value is read as TOML where it can be, and else as a string."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{flag} {assignment}: write it as KEY=VALUE.")
        try:
            values[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[key.strip()] = text.strip()
    return values


def _is_mapping(one: Declared) -> bool:
    return typing.get_origin(one.plain_type) is dict


def _parameter(one: Declared) -> inspect.Parameter:
    option, kind = one.option, list[str] if _is_mapping(one) else one.plain_type
    if one.field.kw_only or option.flag:
        repeats = " May be repeated." if kind == list[str] else ""
        info = typer.Option(
            one.flag + f"/--no-{one.flag[2:]}" * (one.field.default is True),
            metavar=option.metavar or None,
            help=option.help + repeats,
        )
    else:
        info = typer.Argument(metavar=option.metavar, help=option.help)
    default = inspect.Parameter.empty if one.is_required else None if option.many else one.field.default
    annotation = Annotated[kind | None if default is None else kind, info]  # type: ignore[valid-type]
    return inspect.Parameter(one.field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

"""The public interface of the installed boxscribe, as a set of lines that a later release must still offer."""

import inspect
import json

import typer
from typer.testing import CliRunner

import boxscribe
from boxscribe.cli import app


def python_interface():
    """Exported names, the public attributes of classes, and the arguments of functions and methods."""
    lines = set(boxscribe.__all__)
    for name in boxscribe.__all__:
        exported = getattr(boxscribe, name)
        if inspect.isfunction(exported):
            lines.update(_arguments(name, exported))
            continue
        for base in exported.__mro__:
            if base.__module__.startswith(("builtins", "pydantic")):
                continue
            for member in {*vars(base), *inspect.get_annotations(base)}:
                if not member.startswith(("_", "model_config")):
                    lines.add(f"{name}.{member}")
                    if callable(method := getattr(exported, member, None)):
                        lines.update(_arguments(f"{name}.{member}", method))
    return lines


def _arguments(name, function):
    for position, argument in enumerate(inspect.signature(function).parameters.values()):
        yield f"{name}({argument.name})"
        if argument.kind == argument.POSITIONAL_OR_KEYWORD:
            yield f"{name}({argument.name} is argument {position})"
        if argument.default is not argument.empty:
            yield f"{name}({argument.name} is optional)"


def command_line(command=None, path="boxscribe"):
    """Commands, their flags, and whether each flag takes a value, may be repeated and may be left out."""
    command = command or typer.main.get_command(app)
    lines = {path}
    for option in (parameter for parameter in command.params if parameter.param_type_name == "option"):
        for flag in option.opts:
            lines.add(f"{path} {flag}{'' if option.is_flag else ' VALUE'}")
            lines.update([f"{path} {flag} is optional"] * (not option.required))
            lines.update([f"{path} {flag} repeats"] * option.multiple)
    for name, subcommand in getattr(command, "commands", {}).items():
        lines |= command_line(subcommand, f"{path} {name}")
    return lines


JSON_COMMANDS = [
    "check built --json",
    "audit built --against filtered --out report.html --json",
    "lang check dump.xml.bz2 --json",
    "evaluate runs/bifocal built --json",
    "evaluate runs/gsc built --json",
    "evaluate runs/realizer built --planner runs/gsc --json",
    "score sentences.txt built --json",
    "describe runs/bifocal table.json --json",
    "describe runs/gsc table.json --json",
    "models list registry --json",
    "run config.toml",
    "run config.toml --dry-run",
    "status registry --json",
]


def json_keys(command):
    """The paths of the keys that a command prints, in the folder of a release's stored files."""
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    return {f"{command}: {path}" for path in _paths(json.loads(result.stdout))}


def _paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _paths(inner, f"{path}.{key}")

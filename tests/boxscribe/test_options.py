"""An option is declared once, and is then an argument, a flag and a config's key."""

import inspect
from dataclasses import dataclass
from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

import boxscribe
from boxscribe.cli import app
from boxscribe.cli.flags import with_flags
from boxscribe.option_types import Option, Options, declared
from boxscribe.options import BuildOptions, CheckOptions, TrainOptions
from boxscribe.workflow.config import Config


@pytest.mark.parametrize(
    ("name", "options"), [("build", BuildOptions), ("check", CheckOptions), ("train", TrainOptions)]
)
def test_every_option_is_a_documented_argument_and_a_parameter_of_the_command(name, options):
    function, command = getattr(boxscribe, name), typer.main.get_command(app).commands[name]
    assert list(inspect.signature(function).parameters) == [one.field.name for one in declared(options)]
    for one in declared(options):
        assert f"{one.field.name}: {one.option.help}" in function.__doc__
        assert (one.field.name in {parameter.name for parameter in command.params}) == one.option.has_flag


def test_a_wrong_argument_names_the_function():
    with pytest.raises(TypeError, match=r"^train\(\) got an unexpected keyword argument 'modle'"):
        boxscribe.train("data", "out", modle="gsc")


def test_a_switch_that_is_on_by_default_can_be_turned_off():
    @dataclass(frozen=True, kw_only=True)
    class Switches(Options):
        sort_rows: Annotated[bool, Option("", "Sort them.")] = True

    command = typer.Typer()
    command.command()(with_flags(Switches)(lambda **options: print(options)))
    assert CliRunner().invoke(command, ["--no-sort-rows"]).stdout == "{'sort_rows': False}\n"


def test_the_three_ways_give_the_same_options(cli, tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr("boxscribe.training.train.run_training", lambda options: given.append(options) or exit(0))
    (tmp_path / "c.toml").write_text(
        'out = "o"\ndatasets.en.dumps = "d"\n'
        '[models.m]\ndatasets = "en"\nset = { epochs = 2 }\ninfobox = "a"\nmax-rows = 5\nwait = 1\nbackend = "gloo"'
    )
    config = Config.read(tmp_path / "c.toml")
    flags = ["--set", "epochs=2", "--infobox", "a", "--max-rows", 5, "--wait", 1, "--backend", "gloo"]
    cli("train", "en", "--out", "o", *flags)
    with pytest.raises(SystemExit):
        boxscribe.train("en", "o", settings={"epochs": 2}, infobox="a", max_rows=5, wait=1, backend="gloo")
    assert given[0] == given[1]
    assert vars(config.models["m"].train) == vars(given[0]) | {"out": config.out}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"workers": 0}, "--workers 0: give 1 or more"), ({"entities": "peple"}, "--entities peple: .* mean 'people'")],
)
def test_a_value_out_of_range_is_refused_by_its_flag(options, message):
    with pytest.raises(boxscribe.InputError, match=message):
        boxscribe.build("dump.xml", "out", **options)

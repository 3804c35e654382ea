"""`remit --help` prints a list that is written out, and that list also says which module a command is in."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import typer

from remit.cli import commands, usage


def imported_by(world, *args):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import remit.__main__"
    printed = subprocess.check_output([sys.executable, "-c", script, *args], env=world.env, text=True)
    return set(printed.splitlines()[-1].split())


def test_the_list_agrees_with_the_commands_of_every_module():
    modules = (import_module(one.name) for one in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."))
    real = {
        (name, module.__name__.rpartition(".")[2], command.help)
        for module in modules
        if hasattr(module, "app")
        for name, command in typer.main.get_group(module.app).commands.items()
    }
    listed = {row for rows in usage.SECTIONS.values() for row in rows}
    assert listed == real, "Bring SECTIONS in src/remit/cli/usage.py up to date."
    options = typer.main.get_command(commands.app_for("")).params
    assert {", ".join(one.opts): one.help for one in options}.items() < usage.OPTIONS.items()


def test_help_names_every_command_and_no_command_is_an_error(world):
    asked, bare = world.remit("--help"), world.remit()
    assert (asked.code, bare.code, bare.out) == (0, 2, asked.out)
    assert all(f"\n  {name} " in asked.out for name in usage.MODULES)


def test_a_switch_is_not_shown_as_taking_a_value(world):
    [row] = [line for line in world.remit("check", "--help").out.splitlines() if "--json" in line]
    assert row.split()[:2] == ["--json", "Print"]


def test_a_typing_error_gets_a_suggestion(world):
    done = world.remit("stauts")
    assert (done.code, "'status'" in done.err) == (2, True)


def test_help_imports_no_command_and_a_command_only_its_own_module(world):
    assert not {"typer", "rich", "pydantic", "remit.cli.commands"} & imported_by(world, "--help")
    own = {name for name in imported_by(world, "stop", "--help") if name.startswith("remit.cli.commands.")}
    assert own == {"remit.cli.commands.decide", "remit.cli.commands.shared"}

"""Writes the manual's tables of commands, settings and checks from the code. tests/test_docs.py keeps them current."""

import ast
import inspect
import json
import re
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer

from remit.checks import all as every_check
from remit.cli import usage
from remit.cli.commands import app_for
from remit.rules.settings import Section, Settings

DOCS = Path(__file__).resolve().parents[1] / "docs"
EXPLAINED_ABOVE_THE_TABLE = ("--json", "--config")
NOT_A_KEY = ("charters",)


def table(head, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def choices(annotation):
    """The words that a `Literal`, or an optional one, allows."""
    literals = [part for part in (annotation, *get_args(annotation)) if get_origin(part) is Literal]
    words = [f"`{word}`" for literal in literals for word in get_args(literal)]
    return f"{', '.join(words[:-1])} or {words[-1]}." if words else ""


def commands():
    every = typer.main.get_command(app_for("")).commands
    described = set()
    sections = []
    for heading, entries in usage.SECTIONS.items():
        rows = [row for name, *_ in entries for row in command_rows(f"remit {name}", every[name], described)]
        sections.append(f"## {heading}\n\n{table(('Command or flag', 'Meaning'), rows)}")
    return "\n\n".join(sections)


def command_rows(name, command, described):
    """A flag that an earlier command has described in the same words is only named."""
    shown = [parameter for parameter in command.params if not parameter.hidden]
    arguments = [argument_name(parameter) for parameter in shown if parameter.param_type_name == "argument"]
    flags = [parameter for parameter in shown if parameter.param_type_name == "option"]
    flags = [flag for flag in flags if flag.opts[0] not in EXPLAINED_ABOVE_THE_TABLE]
    repeated = [f"`{flag.opts[0]}`" for flag in flags if flag_row(flag) in described]
    also = f" Also takes {', '.join(repeated)}." if repeated else ""
    yield f"**`{' '.join([name, *arguments])}`**", command.help + also
    for row in map(flag_row, flags):
        if row not in described:
            described.add(row)
            yield row
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from command_rows(f"{name} {word}", subcommand, described)


def argument_name(argument):
    name = argument.metavar
    return name if argument.required or name.startswith("[") else f"[{name}]"


def flag_row(flag):
    has_default = not flag.is_flag and bool(flag.default)
    metavar = flag.metavar or ("N" if has_default and isinstance(flag.default, int) else "")
    names = ", ".join(f"`{name} {metavar}`" if metavar else f"`{name}`" for name in (*flag.opts, *flag.secondary_opts))
    meaning = flag.help or choices(flag.type_descriptor.annotation)
    return names, f"{meaning} Default: `{flag.default}`." if has_default else meaning


def settings():
    rows = list(key_rows(Settings))
    for name, field in Settings.model_fields.items():
        if section := section_of(field):
            heading = f"{name}.NAME" if get_origin(field.annotation) is dict else name
            rows += [(f"**`[{heading}]`**", "", ""), *key_rows(section)]
    return table(("Key", "Default", "Meaning"), rows)


def section_of(field):
    parts = (field.annotation, *get_args(field.annotation))
    return next((part for part in parts if isinstance(part, type) and issubclass(part, Section)), None)


def key_rows(model):
    described = descriptions(model)
    for name, field in model.model_fields.items():
        if model is Settings and (section_of(field) or name in NOT_A_KEY):
            continue
        meaning = " ".join(filter(None, (choices(field.annotation), described.get(name))))
        if not meaning:
            raise SystemExit(f"Describe {model.__name__}.{name} in a string under it, in src/remit/rules/settings.py.")
        yield f"`{field.alias or name}`", default_of(field), meaning


def descriptions(model):
    """The string under each field, which Python does not keep."""
    [definition] = ast.parse(inspect.getsource(model)).body
    return {
        field.target.id: " ".join(text.value.value.split())
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def default_of(field):
    if field.is_required():
        return "required"
    return "" if field.default is None else f"`{json.dumps(field.default)}`"


def list_of_checks():
    """A check's docstring may start with the charter's rules for it."""
    modules = [module for module in vars(every_check).values() if inspect.ismodule(module) and hasattr(module, "NAME")]
    rows = []
    for module in dict.fromkeys([*every_check.CHECKS, *every_check.WHERE_THEY_APPLY, *modules]):
        summary = re.sub(r"^[A-Z]\d+( and [A-Z]\d+)*: ", "", module.__doc__.splitlines()[0])
        rows.append((f"[`{module.NAME}`](checks.md#{module.NAME})", summary[0].upper() + summary[1:]))
    return table(("Check", "Meaning"), rows)


TABLES = {"commands.md": commands, "configuration.md": settings, "pass.md": list_of_checks}


def current(name):
    """The page, with what stands between its markers written anew."""
    start, end = "<!-- scripts/reference.py -->", "<!-- end -->"
    before, rest = (DOCS / name).read_text().split(start)
    _, after = rest.split(end)
    return f"{before}{start}\n\n{TABLES[name]()}\n\n{end}{after}"


if __name__ == "__main__":
    for page in TABLES:
        (DOCS / page).write_text(current(page))

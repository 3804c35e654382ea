"""The manual, held against the commands, the configuration and the tree."""

import re
import runpy
import tomllib
from pathlib import Path
from typing import get_args

import pytest
import typer
from markdown_it import MarkdownIt
from pydantic import BaseModel

from remit.cli.commands import app_for
from remit.rules.settings import Settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path: path.read_text() for path in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]}
INDEX = ROOT / "docs/README.md"
REFERENCE = runpy.run_path(str(ROOT / "scripts/reference.py"))
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def tokens(page):
    return [
        one for block in MarkdownIt().enable("table").parse(PAGES[page]) for one in [block, *(block.children or ())]
    ]


def code(page):
    return [token.content for token in tokens(page) if token.type in ("code_inline", "fence")]


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    parts = (target.partition("#") for target in targets if target and "://" not in target)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors(page):
    found = tokens(page)
    titles = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def rows(name, heading):
    """The cells of the first table under a heading, less its head."""
    table = re.search(r"^(\|.*\n)+", PAGES[ROOT / name].split(heading)[1], re.M)[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def names(cell):
    return re.findall(r"`(.+?)`", cell)


def flags_by_command(command, name="remit"):
    shown = [one.secondary_opts or one.opts for one in command.params if not one.hidden]
    found = {name: {flag for flags in shown for flag in flags if flag.startswith("--")}}
    for word, below in getattr(command, "commands", {}).items():
        found |= flags_by_command(below, f"{name} {word}")
    return found


COMMANDS = flags_by_command(typer.main.get_command(app_for("")))
FLAG = r"(?<![\w-])--[a-z][a-z-]*"


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    assert [
        (to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))
    ] == []


def test_the_readme_leads_to_the_index_and_that_to_every_page():
    assert INDEX in {to for to, _ in links(ROOT / "README.md")}
    assert set(PAGES) - {to for to, _ in links(INDEX)} == {ROOT / "README.md", INDEX}


@pytest.mark.parametrize("name", REFERENCE["TABLES"])
def test_the_generated_tables_are_current(name):
    assert PAGES[ROOT / "docs" / name] == REFERENCE["current"](name), "Run: .venv/bin/python scripts/reference.py"


def test_every_command_and_flag_is_in_the_manual():
    text = "\n".join(one for page in PAGES for one in code(page))
    assert [name for name in COMMANDS if not re.search(rf"{name}\b", text)] == []
    assert set().union(*COMMANDS.values()) - set(re.findall(FLAG, text)) == set()


@every_page
def test_examples_use_only_real_commands_and_their_flags(page):
    for one in code(page):
        for line in re.findall(r"^[$ ]*(remit [a-z][^#\n]*)", one, re.M):
            name = max((name for name in COMMANDS if f"{line} ".startswith(f"{name} ")), key=len)
            assert name != "remit" and set(re.findall(FLAG, line)) <= COMMANDS[name], line


def defaults(model, table=""):
    found = {}
    for name, field in model.model_fields.items():
        inner = (field.annotation, *get_args(field.annotation))
        section = next((one for one in inner if isinstance(one, type) and issubclass(one, BaseModel)), None)
        if section and not table:
            found |= defaults(section, name)
        else:
            found[table, field.alias or name] = field.default
    return found


def test_the_table_of_keys_has_every_key_with_its_default():
    real, table, stated = defaults(Settings), "", {}
    # No key sets this one.
    del real["", "charters"]
    for keys, default, _ in rows("docs/configuration.md", "# Configuration"):
        if heading := re.match(r"\*\*`\[(\w+)", keys):
            table = heading[1]
            continue
        try:
            values = tomllib.loads(f"values = [{default.replace('`', '')}]")["values"]
        except tomllib.TOMLDecodeError:
            values = []
        stated |= {(table, key): values[at % len(values)] if values else None for at, key in enumerate(names(keys))}
    assert stated.keys() == real.keys()
    for key, default in real.items():
        if isinstance(default, bool | int | float) or stated[key] is not None:
            assert stated[key] == (list(default) if isinstance(default, tuple) else default), key


def test_the_layers_and_the_test_folders_are_listed():
    layers = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]["layers"]
    assert [" | ".join(names(row[0])) for row in rows("docs/architecture.md", "## Packages")] == layers
    listed = {name for row in rows("CONTRIBUTING.md", "## Tests") for name in names(row[0])}
    assert listed == {path.name for path in (ROOT / "tests").glob("[a-z]*/") if path.is_dir()}

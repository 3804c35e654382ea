"""Reading the files that the owner writes: configuration, plan, request and standards."""

import difflib
import json
import re
import sys
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from remit.errors import Refusal
from remit.rules import settings, teams
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.settings import Settings

CONFIG = ".remit/config.toml"
STANDARDS = ".remit/standards.md"
CHARTERS = ".remit/charters"
MOST_BYTES = 2**20

_SECTIONS: tuple[type[BaseModel], ...] = (Settings, *settings.Section.__subclasses__())


def read_text(path: Path) -> str:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    if len(data) > MOST_BYTES:
        raise Refusal(f"{path} is larger than 1 MB.", "Shorten it, and point to files in the repository for the rest.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text, or holds a NUL character.", "Save it again with the encoding UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unfenced(text: str) -> str:
    """Text copied from a chat or a page often keeps its Markdown fence. Line numbers stay as they are."""
    fenced = re.fullmatch(r"(\s*)```\w*[ \t]*(\n.*)\n```\s*", text, re.S)
    return fenced[1] + fenced[2] if fenced else text


def read_settings(root: Path, chosen: Path | None) -> Settings:
    path = chosen or root / CONFIG
    if not chosen and not path.exists():
        return Settings()
    return parse_settings(
        read_text(path), str(path), lambda name: read_text(root / name) if (root / name).exists() else None
    )


def read_standards(root: Path) -> str:
    return read_text(root / STANDARDS) if (root / STANDARDS).exists() else ""


def parse_settings(text: str, name: str, read: Callable[[str], str | None] = lambda _: None) -> Settings:
    try:
        parsed = Settings.model_validate(tomllib.loads(_unfenced(text)))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{name} is not valid TOML: {error}.", 'Mend that line. Text needs "straight quotes".') from None
    except ValidationError as error:
        raise Refusal(f"{name} has a mistake.", explain(error)) from None
    known = ("default", *parsed.all_roles)
    for role in parsed.roles.keys() - known:
        raise Refusal(f"{name} names the unknown role {role!r}.", suggest(role, known))
    if problem := teams.problem(parsed):
        raise Refusal(f"{name} has a mistake: {problem}.", "Mend [gates] or [teams].")

    def charter(role: str, written: str, needed: bool) -> str:
        file = written if written.endswith(".md") and "\n" not in written else None
        text = read(file) if file else written or read(f"{CHARTERS}/{role}.md")
        if not (text or "").strip() and (needed or file):
            raise Refusal(f"The role {role} has no charter.", f"Say what it does in {file or f'{CHARTERS}/{role}.md'}.")
        return (text or "").strip()

    return parsed.but(
        gates={role: gate.but(charter=charter(role, gate.charter, True)) for role, gate in parsed.gates.items()},
        teams={
            key: team.but(charter=charter(team.supervisor, team.charter, False)) for key, team in parsed.teams.items()
        },
    )


def read_plan(path: Path) -> LeadReply:
    try:
        data = json.loads(_unfenced(read_text(path)))
        plan = LeadReply.model_validate(data)
    except json.JSONDecodeError as error:
        raise Refusal(
            f"{path} is not valid JSON: {error}.", "Mend that line. JSON has no comments and no trailing commas."
        ) from None
    except ValidationError as error:
        raise Refusal(f"{path} is not a plan.", explain(error)) from None
    for number, item in enumerate(data.get("items") or (), 1):
        for key in item.keys() - ItemPlan.model_fields.keys():
            raise Refusal(f"Item {number} of {path} has the unknown key {key!r}.", suggest(key, ItemPlan.model_fields))
    if plan.question or not plan.items:
        raise Refusal(f"{path} has no items, or has a question.", "A plan of your own needs at least one item.")
    return plan


def suggest(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    near = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {near[0]}?" if near else f"Use one of: {', '.join(choices)}."


def explain(error: ValidationError) -> str:
    return "\n".join(dict.fromkeys(map(_explain_one, error.errors()[:8])))


def _explain_one(error: Any) -> str:
    # Pydantic puts the branch of a union, such as `dict[...]`, into the location.
    parts = [part for part in error["loc"] if not (part == "str" or "[" in str(part))]
    where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in parts) or "the top level"
    if error["type"] == "extra_forbidden":
        return f"{where}: unknown key. {_nearest_key(parts)}"
    if error["type"] == "missing":
        return f"{where}: is missing."
    message = error["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list")
    return f"{where}: {message[0].lower()}{message[1:]}."


def _nearest_key(location: list[str | int]) -> str:
    keys = {
        section.__name__.lower(): [field.alias or name for name, field in section.model_fields.items()]
        for section in _SECTIONS
    }
    tables = ["settings", *(str(part) for part in location[:-1])]
    own = next(keys[name] for table in reversed(tables) for name in (table, table.removesuffix("s")) if name in keys)
    key = str(location[-1])
    home = next((table for table in keys["settings"] if key in keys.get(table, ())), None)
    if home and not difflib.get_close_matches(key, own, cutoff=0.8):
        return f"It belongs under [{home}]."
    return suggest(key, own)

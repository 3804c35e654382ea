"""Reading the files that the owner writes: configuration, charters, plan, request and standards."""

import difflib
import json
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from remit.charter.misnamed import refuse_near_miss
from remit.errors import Refusal
from remit.rules import hosts, settings, teams
from remit.rules.plans import MOST_EXAMPLES
from remit.rules.replies import Example, ItemPlan, LeadReply
from remit.rules.settings import Settings
from remit.rules.values import ROLES

CONFIG = ".remit/config.toml"
STANDARDS = ".remit/standards.md"
CHARTERS = ".remit/charters"
PARTS = ("common", "writing", "gate", *ROLES)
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


@dataclass(frozen=True)
class Source:
    """Where charters are read from: a working tree or a commit."""

    read: Callable[[str], str | None] = lambda _: None
    names: tuple[str, ...] = ()
    """What `.remit/charters/` holds."""


def working_tree(root: Path) -> Source:
    def read(name: str) -> str | None:
        path = root / name
        real = Path(os.path.realpath(root / name))
        inside = any(real.is_relative_to(home.resolve()) for home in (root, root / ".remit"))
        # A cloned repository could otherwise have any file of the owner's sent to a model.
        if not inside and name in {f"{CHARTERS}/{file}" for file in _override_names()}:
            raise Refusal(f"{name} is a link that leads out of the repository.", "Put the text itself there.")
        return read_text(path) if os.path.lexists(path) else None

    return Source(read, tuple(path.name for path in (root / CHARTERS).glob("*") if not path.is_dir()))


def require_right_names(root: Path) -> None:
    """A misnamed file would be ignored, and with it a budget or a rule that the owner believes to hold."""
    for wanted in (CONFIG, STANDARDS, CHARTERS):
        refuse_near_miss(root, wanted)


def _config(root: Path, chosen: Path | None) -> tuple[str, str]:
    if chosen is None:
        require_right_names(root)
    path = chosen or root / CONFIG
    text = read_text(path) if chosen or path.exists() else ""
    return text, str(path)


def read_settings(root: Path, chosen: Path | None, source: Source | None = None) -> Settings:
    return parse_settings(*_config(root, chosen), source or working_tree(root), only_config=chosen is None)


def own_charter_files(root: Path, chosen: Path | None) -> dict[str, str]:
    """Where the charter of each of the owner's roles is written."""
    text, name = _config(root, chosen)
    written = _own_charters(_as_written(text, name))
    return {role: _charter_file(role, charter) or str(chosen or CONFIG) for role, charter in written.items()}


def read_standards(root: Path) -> str:
    return read_text(root / STANDARDS) if (root / STANDARDS).exists() else ""


def _as_written(text: str, name: str) -> Settings:
    try:
        parsed = Settings.model_validate(tomllib.loads(_unfenced(text)))
    except tomllib.TOMLDecodeError as error:
        hint = "A key or a table may stand only once." if "Cannot " in str(error) else 'Text needs "straight quotes".'
        raise Refusal(f"{name} is not valid TOML: {error}.", f"Mend that line. {hint}") from None
    except ValidationError as error:
        raise Refusal(f"{name} has a mistake.", explain(error)) from None
    if "charters" in parsed.model_fields_set:
        raise Refusal(f"{name} has the unknown key 'charters'.", f"Charters are files, such as {CHARTERS}/builder.md.")
    known = ("default", *parsed.all_roles)
    if unknown := [role for role in parsed.roles if role not in known]:
        raise Refusal(f"{name} names the unknown role {unknown[0]!r}.", suggest(unknown[0], known))
    _check_mcp_servers(parsed, name)
    _check_allowed_domains(parsed, name)
    if problem := teams.problem(parsed):
        raise Refusal(f"{name} has a mistake: {problem}.", "Mend [gates] or [teams].")
    return parsed


def _check_mcp_servers(parsed: Settings, name: str) -> None:
    for server, granted in parsed.mcp.items():
        if granted.url and (granted.env or granted.pass_env):
            raise Refusal(
                f"[mcp.{server}] in {name} has a url, and variables reach only a program.",
                "Take env and pass_env out. A key goes into the url, or into a program that passes requests on.",
            )
        if unknown := [role for role in granted.roles if role not in parsed.all_roles]:
            raise Refusal(
                f"{name} grants {server} to the unknown role {unknown[0]!r}.", suggest(unknown[0], parsed.all_roles)
            )


def _check_allowed_domains(parsed: Settings, name: str) -> None:
    entries = list(parsed.sandbox.allow_domains or ())
    for server in parsed.mcp.values():
        entries += server.allow_domains
    for entry in entries:
        try:
            hosts.parse(entry)
        except ValueError as error:
            raise Refusal(f"{name} has a mistake.", f"allow_domains: {error}.") from None


def _own_charters(parsed: Settings) -> dict[str, str]:
    supervisors = {team.supervisor: team.charter for team in parsed.teams.values()}
    return {role: gate.charter for role, gate in parsed.gates.items()} | supervisors


def _charter_file(role: str, written: str) -> str | None:
    """The file that holds a role's charter, or None if the configuration holds the text itself."""
    if not written:
        return f"{CHARTERS}/{role}.md"
    return written if written.endswith(".md") and "\n" not in written else None


def parse_settings(text: str, name: str, source: Source | None = None, only_config: bool = True) -> Settings:
    parsed = _as_written(text, name)
    source = source or Source()

    def charter(role: str, written: str, *, required: bool) -> str:
        file = _charter_file(role, written)
        content = source.read(file) if file else written
        content = (content or "").strip()
        if not content and (required or file == written):
            raise Refusal(f"The role {role} has no charter.", f"Say what it does in {file or name}.")
        return content

    return parsed.but(
        charters=_overrides(parsed, source, only_config),
        gates={
            role: gate.but(charter=charter(role, gate.charter, required=True)) for role, gate in parsed.gates.items()
        },
        teams={
            key: team.but(charter=charter(team.supervisor, team.charter, required=False))
            for key, team in parsed.teams.items()
        },
    )


def _override_names() -> list[str]:
    return [f"{part}{ending}" for ending in (".md", ".replace.md") for part in PARTS]


def _overrides(parsed: Settings, source: Source, only_config: bool) -> dict[str, str]:
    own = _own_charters(parsed)
    own_files = [_charter_file(role, written) for role, written in own.items()]
    taken = {os.path.normpath(file) for file in own_files if file}
    known = [*_override_names(), *(f"{role}.md" for role in own)]
    overrides = {}
    for name in sorted(source.names):
        path = f"{CHARTERS}/{name}"
        if path in taken or name.startswith((".", "#")) or name.endswith("~") or name.lower() == "readme.md":
            continue
        # Beside a configuration that was chosen with --config, a file may be for a role of another one.
        near = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8)
        if name in _override_names():
            overrides[name] = (source.read(path) or "").strip()
        elif name not in known and (near or only_config):
            stem = name.lower().partition(".")[0]
            hint = f"Did you mean {near[0]}?" if near else suggest(stem, (*PARTS, *own)).replace("?", ".md?")
            raise Refusal(
                f"{path} is not the name of a charter.",
                f"{hint}\nNAME.md extends a packaged charter, and NAME.replace.md replaces it. "
                f"A role of your own needs [gates] or [teams] in {CONFIG}.",
            )
    return overrides


def _read_json(path: Path) -> Any:
    try:
        return json.loads(_unfenced(read_text(path)))
    except json.JSONDecodeError as error:
        raise Refusal(
            f"{path} is not valid JSON: {error}.", "Mend that line. JSON has no comments and no trailing commas."
        ) from None


def read_plan(path: Path) -> LeadReply:
    data = _read_json(path)
    try:
        plan = LeadReply.model_validate(data)
    except ValidationError as error:
        raise Refusal(f"{path} is not a plan.", explain(error)) from None
    for number, item in enumerate(data.get("items") or (), 1):
        _refuse_unknown_keys(item, ItemPlan, f"Item {number} of {path}")
        for example in item.get("examples") or ():
            _refuse_unknown_keys(example, Example, f"An example of item {number} of {path}")
    if plan.question or not plan.items:
        raise Refusal(f"{path} has no items, or has a question.", "A plan of your own needs at least one item.")
    return plan


def read_item_plan(path: Path, present: ItemPlan) -> ItemPlan:
    data = _read_json(path)
    try:
        plan = ItemPlan.model_validate(present.model_dump() | data if isinstance(data, dict) else data)
    except ValidationError as error:
        raise Refusal(f"{path} is not the plan of one item.", explain(error)) from None
    _refuse_unknown_keys(data, ItemPlan, str(path))
    return plan


def read_examples(path: Path) -> tuple[Example, ...]:
    data = _read_json(path)
    if not isinstance(data, list) or not 1 <= len(data) <= MOST_EXAMPLES:
        raise Refusal(
            f"{path} is not a list of 1 to {MOST_EXAMPLES} examples.",
            'Write it as: [{"about": "what it shows", "probe": "a command that exits 0 if right and 42 if wrong"}]',
        )
    try:
        examples = TypeAdapter(tuple[Example, ...]).validate_python(data)
    except ValidationError as error:
        raise Refusal(f"{path} is not a list of examples.", explain(error)) from None
    for number, example in enumerate(data, 1):
        _refuse_unknown_keys(example, Example, f"Example {number} of {path}")
    return examples


def _refuse_unknown_keys(given: dict[str, Any], model: type[BaseModel], where: str) -> None:
    if unknown := sorted(given.keys() - model.model_fields.keys()):
        raise Refusal(f"{where} has the unknown key {unknown[0]!r}.", suggest(unknown[0], model.model_fields))


def suggest(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    near = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {near[0]}?" if near else f"Use one of: {', '.join(choices)}."


def explain(error: ValidationError) -> str:
    return "\n".join(dict.fromkeys(map(_explain_mistake, error.errors()[:8])))


def _explain_mistake(error: ErrorDetails) -> str:
    # Pydantic puts the branch of a union, such as `dict[...]`, into the location.
    parts = [part for part in error["loc"] if not (part == "str" or "[" in str(part))]
    where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in parts) or "the top level"
    if error["type"] == "extra_forbidden":
        return f"{where}: unknown key. {_nearest_key(parts)}"
    if error["type"] == "missing":
        return f"{where}: is missing."
    if error["type"] == "string_pattern_mismatch" and "a-z0-9_-" in error["msg"]:
        return f"{where}: a name has only small letters, digits, - and _."
    message = error["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list in [brackets]")
    return f"{where}: {message[0].lower()}{message[1:]}."


def _nearest_key(location: list[str | int]) -> str:
    keys = {
        section.__name__.lower(): [field.alias or name for name, field in section.model_fields.items()]
        for section in _SECTIONS
    }
    keys["settings"].remove("charters")
    keys["mcp"] = keys.pop("mcpserver")
    tables = ["settings", *(str(part) for part in location[:-1])]
    # `[agents.fast]` has the keys of the section `agent`.
    sections = [name for table in reversed(tables) for name in (table, table.removesuffix("s"))]
    own = next(keys[section] for section in sections if section in keys)
    key = str(location[-1])
    home = next((table for table in keys["settings"] if key in keys.get(table, ())), None)
    if home and not difflib.get_close_matches(key, own, cutoff=0.8):
        return f"It belongs under [{home}]."
    return suggest(key, own)

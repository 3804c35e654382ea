"""The standing texts of a brief: charters, the owner's standards, and the repository's own rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePosixPath

from remit.charter import block
from remit.charter.files import CHARTERS
from remit.git.repo import Repo
from remit.rules import paths
from remit.rules.settings import Settings
from remit.rules.values import ROLES

AGENT_FILES = ".claude/agents/remit-*.md"

_WRITES_FOR_PEOPLE = ("planner", "lead", "builder", "researcher", "shepherd", "steward")
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md")
_RULE_NAMES = ("contributing.md", "contributing.rst", "conventions.md", "style.md", "security.md", "standards.md")
_NO_RULES = (AGENT_FILES, paths.TRACKED_MEMORY, ".bemyagent/work", *(f"{one}drafts" for one in paths.DOC_FOLDERS))


@dataclass(frozen=True)
class Part:
    name: str
    text: str
    file: str | None = None
    """The owner's file that it comes from. None if it is packaged."""


def parts(role: str, settings: Settings) -> list[Part]:
    """The owner's gates share the text for gates, and a supervisor has the lead's."""
    teams = {team.supervisor: team.charter for team in settings.teams.values()}
    packaged = "lead" if role in teams else role
    names = ["common", *["writing"] * (packaged in _WRITES_FOR_PEOPLE), *["gate"] * (role in settings.all_gates)]
    found = []
    for name in [*names, *[packaged] * (packaged in ROLES)]:
        replacement, extension = f"{name}.replace.md", f"{name}.md"
        if replacement not in settings.charters:
            text = (files("remit.charter") / "charters" / f"{name}.md").read_text(encoding="utf-8")
            found.append(Part(name, text.strip()))
        found += [
            Part(name, settings.charters.get(file, ""), f"{CHARTERS}/{file}") for file in (replacement, extension)
        ]
    own = settings.gates[role].charter if role in settings.gates else teams.get(role, "")
    return [part for part in (*found, Part(role, own, f"{CHARTERS}/{role}.md")) if part.text]


def charter(role: str, settings: Settings) -> str:
    return "\n\n".join(part.text for part in parts(role, settings))


def instructions(repo: Repo, base: str, touched: Iterable[str] = ()) -> dict[str, str]:
    """P2: as the base has them, so that a change cannot instruct its own reviewers."""
    folders = {folder for path in touched for folder in (PurePosixPath(path), *PurePosixPath(path).parents)}
    wanted = {*INSTRUCTION_FILES, *(str(folder / name) for folder in folders for name in INSTRUCTION_FILES[:2])}
    found: dict[str, str] = {}
    for path in sorted(wanted.intersection(repo.files(base)), key=lambda path: (path.count("/"), path)):
        text = block.without(repo.read(base, path) or "").strip()
        # One of these is often a copy of the other, or a link to it.
        if text and text not in found.values() and text.removeprefix("@") not in wanted:
            found[path] = text
    return found


def rule_files(repo: Repo, base: str) -> list[str]:
    """G5: the files that a finding may cite."""
    return [
        path
        for path in repo.files(base)
        if paths.is_design(path)
        or (paths.is_instruction(path) and path.endswith((".md", ".mdc", "rules")))
        or PurePosixPath(path).name.lower() in _RULE_NAMES
        if not paths.matches(path, _NO_RULES)
    ]

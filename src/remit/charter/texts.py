"""The standing texts of a brief: charters, the owner's standards, and the repository's own rules."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import PurePosixPath

from remit.git.repo import Repo
from remit.rules import paths
from remit.rules.settings import Settings
from remit.rules.values import ROLES

_WRITES_FOR_PEOPLE = ("planner", "lead", "builder", "researcher", "shepherd", "steward")
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md")
_RULE_NAMES = ("contributing.md", "contributing.rst", "conventions.md", "style.md", "security.md", "standards.md")


def charter(role: str, settings: Settings) -> str:
    """The owner's gates share the text for gates, and a supervisor has the lead's."""
    teams = {team.supervisor: team.charter for team in settings.teams.values()}
    packaged = "lead" if role in teams else role
    parts = ["common", *["writing"] * (packaged in _WRITES_FOR_PEOPLE), *["gate"] * (role in settings.all_gates)]
    parts += [packaged] * (packaged in ROLES)
    folder = files("remit.charter") / "charters"
    own = settings.gates[role].charter if role in settings.gates else teams.get(role, "")
    return "\n\n".join([*((folder / f"{part}.md").read_text(encoding="utf-8").strip() for part in parts), own]).strip()


def instructions(repo: Repo, base: str, touched: Iterable[str] = ()) -> dict[str, str]:
    """P2: as the base has them, so that a change cannot instruct its own reviewers."""
    folders = {folder for path in touched for folder in (PurePosixPath(path), *PurePosixPath(path).parents)}
    wanted = {*_INSTRUCTION_FILES, *(str(folder / name) for folder in folders for name in _INSTRUCTION_FILES[:2])}
    found: dict[str, str] = {}
    for path in sorted(wanted.intersection(repo.files(base)), key=lambda path: (path.count("/"), path)):
        text = (repo.read(base, path) or "").strip()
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
    ]

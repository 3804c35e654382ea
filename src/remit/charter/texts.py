"""The standing texts of a brief: charters, the owner's standards, and the repository's own rules."""

from collections.abc import Iterable, Iterator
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
_NO_RULES = (AGENT_FILES, paths.TRACKED_MEMORY, ".bemyagent/work", *(f"{docs}drafts" for docs in paths.DOC_FOLDERS))


@dataclass(frozen=True)
class Part:
    name: str
    text: str
    file: str | None = None
    """The owner's file that it comes from. None if it is packaged."""


def parts(role: str, settings: Settings) -> list[Part]:
    """The parts of a role's charter, in order. The owner's gates share the text for gates; a supervisor, the lead's."""
    supervisors = {team.supervisor: team.charter for team in settings.teams.values()}
    packaged = "lead" if role in supervisors else role
    names = ["common"]
    if packaged in _WRITES_FOR_PEOPLE:
        names.append("writing")
    if role in settings.all_gates:
        names.append("gate")
    if packaged in ROLES:
        names.append(packaged)

    in_order = [part for name in names for part in _with_overrides(name, settings)]
    own = settings.gates[role].charter if role in settings.gates else supervisors.get(role, "")
    in_order.append(Part(role, own, f"{CHARTERS}/{role}.md"))
    return [part for part in in_order if part.text]


def _with_overrides(name: str, settings: Settings) -> Iterator[Part]:
    """A packaged part or the owner's replacement for it, and then the owner's extension."""
    replacement = f"{name}.replace.md"
    extension = f"{name}.md"
    if replacement in settings.charters:
        yield Part(name, settings.charters[replacement], f"{CHARTERS}/{replacement}")
    else:
        text = (files("remit.charter") / "charters" / f"{name}.md").read_text(encoding="utf-8")
        yield Part(name, text.strip())
    if extension in settings.charters:
        yield Part(name, settings.charters[extension], f"{CHARTERS}/{extension}")


def charter(role: str, settings: Settings) -> str:
    return "\n\n".join(part.text for part in parts(role, settings))


def instructions(repo: Repo, base: str, touched: Iterable[str] = ()) -> dict[str, str]:
    """P2: the files that instruct agents, as the base has them, so that a change cannot instruct its reviewers."""
    folders = {folder for path in touched for folder in (PurePosixPath(path), *PurePosixPath(path).parents)}
    wanted = {*INSTRUCTION_FILES, *(str(folder / name) for folder in folders for name in INSTRUCTION_FILES[:2])}
    by_path: dict[str, str] = {}
    for path in sorted(wanted.intersection(repo.files(base)), key=lambda path: (path.count("/"), path)):
        text = block.without(repo.read(base, path) or "").strip()
        # One of these is often a copy of the other, or a link to it.
        if text and text not in by_path.values() and text.removeprefix("@") not in wanted:
            by_path[path] = text
    return by_path


def rule_files(repo: Repo, base: str) -> list[str]:
    """G5: the files that a finding may cite."""
    return [path for path in repo.files(base) if _states_rules(path) and not paths.matches(path, _NO_RULES)]


def _states_rules(path: str) -> bool:
    if paths.is_design(path) or PurePosixPath(path).name.lower() in _RULE_NAMES:
        return True
    return paths.is_instruction(path) and path.endswith((".md", ".mdc", "rules"))

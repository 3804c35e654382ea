"""Fills in what the owner has not configured."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from remit.agents import ADAPTERS
from remit.charter.files import suggest
from remit.errors import Refusal
from remit.rules import roster
from remit.rules.settings import Agent, Settings
from remit.rules.values import TIERS
from remit.toolchains import runners
from remit.workspace.site import Site

# In the git configuration, which no seat can write and which leaves the working tree clean.
TRUSTED_TEST, TRUSTED_SETUP = "remit.test", "remit.setup"

_PACKAGE_MARKS = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod")

NO_AGENT = (
    "Install Claude Code (npm install -g @anthropic-ai/claude-code) or Codex (npm install -g @openai/codex),\n"
    "or name an agent under [agents] in .remit/config.toml. To see Remit without one: remit demo"
)


def with_agents(settings: Settings) -> tuple[Settings, list[str]]:
    """The settings with a whole table of roles, and why any installed program was left out."""
    named = {
        name for entry in settings.roles.values() for name in ([entry] if isinstance(entry, str) else entry.values())
    }
    default = settings.roles.get("default")
    has_default = isinstance(default, str) or len(default or ()) == len(TIERS)
    offered = {name: agent for name, agent in settings.agents.items() if name not in named}
    left_out: list[str] = []
    if named - settings.agents.keys() or not (has_default or offered):
        found, left_out = installed(named - settings.agents.keys())
        offered = {**offered, **found}
        if not found and not settings.agents:
            raise Refusal("\n".join(left_out)) if left_out else Refusal("No coding agent was found on PATH.", NO_AGENT)
    offered = {name: settings.agents.get(name, agent) for name, agent in offered.items()} or settings.agents
    for name in sorted(named - offered.keys() - settings.agents.keys()):
        raise Refusal(f"[roles] names the unknown agent {name!r}.", suggest(name, {**offered, **settings.agents}))
    return roster.complete(settings, offered), left_out


def installed(wanted: set[str]) -> tuple[dict[str, Agent], list[str]]:
    agents: dict[str, Agent] = {}
    left_out = []
    for kind in ADAPTERS.values():
        found: dict[str, Agent] = {}
        try:
            if found := kind.discover(os.environ):
                kind.login(next(iter(found.values())), os.environ)
            agents |= found
        except Refusal as refusal:
            if wanted & found.keys():
                raise
            left_out.append(str(refusal))
    return agents, left_out


def with_test_command(site: Site, commit: str) -> Settings:
    settings, repo = site.settings, site.repo
    if settings.project.test is not None or settings.project.suites:
        return settings
    if trusted := repo.config(TRUSTED_TEST):
        setup = settings.project.setup or repo.config(TRUSTED_SETUP) or None
        return settings.but(project=settings.project.but(test=trusted, setup=setup))
    files = repo.files(commit)
    own = site.environment is not None or settings.project.setup is not None
    python = "python" if site.environment or not shutil.which("python3") else "python3"
    has_pytest = any(file.endswith(".py") for file in files) and _has_pytest(site, python)

    def within(folder: Path) -> str | None:
        prefix = f"{folder}/".removeprefix("./")
        inside = [file.removeprefix(prefix) for file in files if file.startswith(prefix)]
        found = runners.detect(inside, lambda path: repo.read(commit, prefix + path), python, has_pytest)
        return f"cd {shlex.quote(f'./{folder}')} && {found}" if found and prefix else found

    # In a monorepo whose root has no tests of its own, the package that the owner stands in gives the command.
    here = Path.cwd().relative_to(repo.root) if Path.cwd().is_relative_to(repo.root) else Path()
    packages = [one for one in (here, *here.parents) if any(str(one / name) in files for name in _PACKAGE_MARKS)]
    test = next(filter(None, map(within, (*reversed(packages), Path()))), None)
    if test and not own and not has_pytest and shutil.which("pytest"):
        test = test.replace(f"{python} -m pytest", "pytest")
    return settings.but(project=settings.project.but(test=test))


def _has_pytest(site: Site, python: str) -> bool:
    program = site.environment / "bin/python" if site.environment else shutil.which(python)
    if program is None or not os.access(program, os.X_OK):
        return False
    # In the repository, so that a version manager picks its Python; the script drops that folder from its path.
    script = "import sys; del sys.path[0]; import importlib.util as u; sys.exit(not u.find_spec('pytest'))"
    return subprocess.run([program, "-c", script], cwd=site.repo.root, capture_output=True).returncode == 0

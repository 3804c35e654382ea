"""`init` and `doctor`: getting a repository ready."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

from remit import sandbox
from remit.app.project import Project
from remit.app.serving import workers
from remit.app.starting import commands, detect, forges, mcp_servers, preflight, tasks
from remit.app.starting.preflight import Line, Say
from remit.app.upkeep import audit, comparing, last_done, rehearsal
from remit.charter import briefs, files
from remit.checks.command_runner import CommandRunner
from remit.errors import Refusal
from remit.knowledge.memory import Memory
from remit.rules.settings import Forge, Settings
from remit.rules.words import counted
from remit.sandbox.none import NoSandbox
from remit.workspace.spec import WorkspaceSpec

T = TypeVar("T")


def init(project: Project) -> Path:
    repo = project.repo
    path = repo.root / files.CONFIG
    if path.exists():
        raise Refusal(f"{files.CONFIG} already exists.", "Edit it, or remove it to start again.")
    files.require_right_names(repo.root)
    settings = Settings()
    sources: dict[str, str] = {}
    if commit := repo.commit_at("HEAD"):
        try:
            spec = WorkspaceSpec(repo, settings, sandbox.choose("auto"), commit)
            ledger = project.ledger
        except Refusal:
            spec = WorkspaceSpec(repo, settings, NoSandbox(), commit)
            ledger = None
        spec = commands.filled_in(spec, commit, ledger)
        settings = spec.settings
        sources = dict(spec.sources)
    with suppress(Refusal):
        settings, _ = detect.with_agents(settings)
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        briefs.templates().get_template("config.toml.j2").render(settings=settings, sources=sources), encoding="utf-8"
    )
    return path


def doctor(
    project: Project, config: Path | None, say: Say, *, outside: bool = False, pull_requests: bool = False
) -> bool:
    """Test all that `run` tests before it spends, and more. Returns whether there is an agent.

    Each problem is reported through `say`, so that one does not hide the next.
    """

    def attempt(topic: str, action: Callable[[], T]) -> T | None:
        try:
            return action()
        except Refusal as refusal:
            say(Line(topic, str(refusal), "problem"))
            return None

    repo = project.repo
    written = files.read_settings(repo.root, config)
    attempt("Standards", lambda: files.read_standards(repo.root))
    attempt("Target", lambda: preflight.target(repo, None, say))
    with_agents = attempt("Agent", lambda: _agents(written, say))
    if written.workers.database or project.shared():
        attempt("Workers", lambda: workers.examine(project, written, say))
    if pull_requests or written.forge.but(issue_command=None) != Forge():
        attempt("Forge", lambda: _forge(project, written, say))
    facts = attempt("Ledger", lambda: project.ledger.audit())
    if facts is not None:
        say(Line("Ledger", f"{counted(facts, 'fact')}, unaltered"))
    if facts:
        first = next(project.ledger.entries(until=1))
        say(last_done.reminder(repo, last_done.STRESS, date.fromtimestamp(first.at)))
    if due := attempt("Audit", lambda: audit.reminder(repo)):
        say(due)
    commit = repo.commit_at("HEAD")
    if commit is None:
        return with_agents is not None
    tasks.settings(repo, commit, say)
    attempt("Memory", Memory.of(repo).check)
    spec = attempt("Sandbox", lambda: preflight.spec(project, with_agents or written, commit, say, repo.branch()))
    if spec and with_agents:
        attempt("Agent", lambda: rehearsal.rehearse(spec, commit, say))
        attempt("MCP", lambda: mcp_servers.greet(spec, commit, project.ledger.redactor, say))
    if spec and facts is not None:
        attempt("Tests", lambda: preflight.base_tests(spec, project.ledger, commit, say))
    if spec and facts is not None and outside:
        attempt("Outside", lambda: comparing.with_the_owners_run(CommandRunner(spec, project.ledger), commit, say))
    return with_agents is not None


def _forge(project: Project, written: Settings, say: Say) -> None:
    remote, git = forges.for_pull_requests(project, written, say)
    target, _ = preflight.target(project.repo, None, lambda _: None, git)
    # A rule for branch names may ask for an issue's key.
    forges.require_able(remote, git, written.forge, target, "ABC-1", "", say)


def _agents(written: Settings, say: Say) -> Settings | None:
    """Having no agent is only a warning, since `check` needs none. A configured one that fails is a problem."""
    try:
        return preflight.agents(written, (), say)
    except Refusal as refusal:
        if written.agents or written.roles:
            raise
        say(Line("Agent", str(refusal), "warning"))
        return None

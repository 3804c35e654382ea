"""`init` and `doctor`: getting a repository ready."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TypeVar

from remit.agents import adapter, program
from remit.agents.base import Call
from remit.app.project import Project
from remit.app.serving import workers
from remit.app.starting import detect, preflight, tasks
from remit.app.starting.preflight import Line, Say
from remit.app.upkeep import audit, last_done
from remit.charter import briefs, files
from remit.errors import Refusal
from remit.knowledge.memory import Memory
from remit.rules.grants import GRANTS
from remit.rules.settings import Settings
from remit.rules.words import counted
from remit.sandbox.none import NoSandbox
from remit.sandbox.process import Watch
from remit.workspace.site import Site
from remit.workspace.workspace import workspace

T = TypeVar("T")


def init(project: Project) -> Path:
    repo = project.repo
    path = repo.root / files.CONFIG
    if path.exists():
        raise Refusal(f"{files.CONFIG} already exists.", "Edit it, or remove it to start again.")
    files.require_right_names(repo.root)
    settings = Settings()
    if commit := repo.commit_at("HEAD"):
        settings = detect.with_test_command(Site(repo, settings, NoSandbox(), commit), commit)
    with suppress(Refusal):
        settings, _ = detect.with_agents(settings)
    path.parent.mkdir(exist_ok=True)
    path.write_text(briefs.templates().get_template("config.toml.j2").render(settings=settings), encoding="utf-8")
    return path


def doctor(project: Project, config: Path | None, say: Say) -> None:
    """What `run` tests before it spends, and more. One problem does not hide the next."""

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
    with_agents = attempt("Agent", lambda: preflight.agents(written, (), say))
    if written.workers.database or project.shared():
        attempt("Workers", lambda: workers.examine(project, written, say))
    facts = attempt("Ledger", lambda: project.ledger.audit())
    if facts is not None:
        say(Line("Ledger", f"{counted(facts, 'fact')}, unaltered"))
    if facts:
        first = next(project.ledger.entries(until=1))
        say(last_done.reminder(repo, last_done.STRESS, date.fromtimestamp(first.at)))
    if due := attempt("Audit", lambda: audit.reminder(repo)):
        say(due)
    if (commit := repo.commit_at("HEAD")) is None:
        return
    tasks.settings(repo, commit, say)
    attempt("Memory", Memory.of(repo).check)
    site = attempt("Sandbox", lambda: preflight.site(repo, with_agents or written, commit, say))
    if site and with_agents:
        attempt("Agent", lambda: _start_each_program(site, commit, say))
    if site and facts is not None:
        attempt("Tests", lambda: preflight.base_tests(site, project.ledger, commit, say))


def _start_each_program(site: Site, commit: str, say: Say) -> None:
    """Asking for the version spends nothing, and shows that the program works where a seat would run it."""
    known = (one for one in site.settings.agents.values() if one.preset or one.kind in ("claude", "codex"))
    programs = {(one.kind, one.preset, one.command): one for one in known}
    for agent in programs.values():
        with workspace(site, commit) as space:
            call = Call(agent, GRANTS["lead"], {}, space.root, *space.share("agent", writable=True), os.environ)
            launch = adapter(agent.kind).launch(call)
            argv = [*program.locate(agent, os.environ).argv, "--version"]
            ran = space.run(argv, Watch(60), network=False, env=launch.env, read=launch.read)
        said = ran.output.strip().splitlines()[-1:] or ["no output"]
        if ran.code != 0:
            raise Refusal(
                f"{argv[0]} does not start in the sandbox: {said[0]}", "List its files in read under [sandbox]."
            )
        say(Line("Program", f"{said[0]} starts in the sandbox"))

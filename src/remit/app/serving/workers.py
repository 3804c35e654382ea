"""Many machines: joining a shared ledger, moving one there, and what a worker offers."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from remit.agents import adapter
from remit.app.project import Project
from remit.app.starting import detect, preflight
from remit.app.starting.preflight import Line, Say
from remit.charter import files
from remit.errors import Refusal
from remit.git import landing, notes
from remit.rules.facts import RunStarted
from remit.rules.modes import OwnWork
from remit.rules.settings import Settings, Workers
from remit.rules.state import run_of
from remit.rules.words import counted
from remit.store import database, leases, schema
from remit.store.ledger import Ledger

APART = "This clone does not use the configured database yet. Join it with: remit migrate"
_ASIDE = "To join a database that already holds a ledger, move remit/ledger.db out of the git directory."


def _configured(project: Project, settings: Settings) -> Workers:
    shared = settings.workers
    if not shared.database:
        raise Refusal("No database is configured.", 'Set database = "postgresql://USER@HOST/NAME" under [workers].')
    if shared.remote not in project.repo.git("remote").splitlines():
        raise Refusal(f"There is no git remote {shared.remote}.", "Add it, or set remote under [workers].")
    return shared


def join(project: Project, settings: Settings) -> None:
    """Call this before the project's ledger is first used."""
    if not settings.workers.database or settings.workers == project.shared():
        return
    shared = _configured(project, settings)
    if (joined := project.shared()) and _place(joined) != _place(shared):
        cause = "The configuration names another database than the one that this clone uses."
        raise Refusal(cause, f"If you mean to change, remove {project.folder / 'shared.json'}")
    if joined is None and _has_work_of_its_own(project):
        raise Refusal("This clone has a ledger of its own.", f"Move it with: remit migrate\n{_ASIDE}")
    Ledger(project.folder, shared)
    project.share(shared)


def _place(shared: Workers) -> object:
    return database.postgres(shared).url._replace(password=None)


def _has_work_of_its_own(project: Project) -> bool:
    own = Ledger(project.folder)
    return any(isinstance(entry.fact, RunStarted) and isinstance(entry.fact.mode, OwnWork) for entry in own.entries())


def migrate(project: Project, config: Path | None) -> int:
    """One transaction, so it is all there or not at all. Returns the number of facts that it moved."""
    if project.shared():
        raise Refusal("This clone's ledger is in Postgres already.", "See it with: remit status")
    shared = _configured(project, files.read_settings(project.repo.root, config))
    source, target = Ledger(project.folder), Ledger(project.folder, shared)
    if target.last_seq() and not _has_work_of_its_own(project):
        project.share(shared)
        return 0
    if (alone := source.presence.keep_servers_out()) is None:
        raise Refusal("A Remit is at work in this repository.", "Wait for it, or end it.")
    with alone, source.writing() as old:
        count = source.audit()
        with target.writing() as new:
            if (new.seq, new.last) != (old.seq, old.last):
                if new.seq:
                    raise Refusal("That database holds another ledger.", f"Give an empty one. {_ASIDE}")
                schema.copy(old.connection, new.connection)
        if target.audit() != count:
            raise Refusal("The copy is not whole, so this clone keeps its own ledger.")
        project.share(shared)
    for number in target.runs(unfinished=True):
        if not run_of(project.find(str(number))).is_proof:
            project.hand_over(number)
    if project.exchange and project.repo.commit_at(notes.REF):
        project.exchange.remote.share_receipts()
    return count


def is_apart(project: Project) -> bool:
    """Whether the configuration names a database that this clone does not use yet."""
    with suppress(Refusal):
        return not project.shared() and bool(files.read_settings(project.repo.root, None).workers.database)
    return False


def examine(project: Project, written: Settings, say: Say) -> None:
    """Reach the database, without starting to use it."""
    ledger = project.ledger if project.shared() else Ledger(project.folder, _configured(project, written))
    say(Line("Workers", f"{len(leases.alive(ledger))} at work"))
    if not project.shared():
        say(Line("Workers", APART, "warning"))


def for_a_run(project: Project, written: Settings, say: Say) -> Settings:
    """The agents need only be on the workers."""
    settings, alive = detect.with_agents(written)[0], leases.alive(project.ledger)
    say(Line("Workers", f"{len(alive)} at work"))
    needed = {name for row in settings.roles.values() for name in (row.values() if isinstance(row, dict) else [row])}
    if lacking := sorted(needed - {agent for one in alive for agent in one["agents"]}):
        say(Line("Workers", f"none offers {', '.join(lacking)}, so its seats will wait for a remit worker", "warning"))
    return settings


def offer(project: Project, config: Path | None, only: Sequence[str], say: Say) -> Settings:
    """This machine's settings, with just the agents that it has."""
    written = files.read_settings(project.repo.root, config)
    _configured(project, written)
    agents = {**detect.installed(set())[0], **written.agents}
    for name in set(only) - agents.keys():
        raise Refusal(f"There is no agent {name!r} here.", files.suggest(name, agents))
    offered = {}
    for name in only or agents:
        try:
            say(Line("Agent", f"{name} ({adapter(agents[name].kind).login(agents[name], os.environ)})"))
            offered[name] = agents[name]
        except Refusal as refusal:
            say(Line("Left out", f"{name}: {refusal}", "warning"))
    preflight.spec(project, written, head := preflight.head(project.repo), say)
    landing.rehearse(project.repo, head)
    join(project, written)
    say(Line("Offers", f"{counted(len(offered), 'agent')}, and checks and landings"))
    return written.but(agents=offered)

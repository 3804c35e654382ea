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
from remit.store import leases, schema
from remit.store.ledger import Ledger

APART = "This clone does not use the configured database yet. Join it with: remit migrate"
_MOVE_LEDGER_ASIDE = "To join a database that already holds a ledger, move remit/ledger.db out of the git directory."


def _configured(project: Project, settings: Settings) -> Workers:
    shared = settings.workers
    if not shared.database:
        raise Refusal("No database is configured.", 'Set database = "postgresql://USER@HOST/NAME" under [workers].')
    if shared.remote not in project.repo.git("remote").splitlines():
        raise Refusal(f"There is no git remote {shared.remote}.", "Add it, or set remote under [workers].")
    return shared


def join(project: Project, settings: Settings) -> None:
    """Start to use the configured database, if there is one. Call this before the project's ledger is first used."""
    if not settings.workers.database or settings.workers == project.shared():
        return
    shared = _configured(project, settings)
    joined = project.shared()
    if joined and _database_address(joined) != _database_address(shared):
        cause = "The configuration names another database than the one that this clone uses."
        raise Refusal(cause, f"If you mean to change, remove {project.folder / 'shared.json'}")
    if joined is None and _has_work_of_its_own(project):
        raise Refusal("This clone has a ledger of its own.", f"Move it with: remit migrate\n{_MOVE_LEDGER_ASIDE}")
    Ledger(project.folder, shared)
    project.share(shared)


def _database_address(shared: Workers) -> object:
    from remit.store.postgres import url_of

    return url_of(shared)._replace(password=None)


def _has_work_of_its_own(project: Project) -> bool:
    own = Ledger(project.folder)
    return any(isinstance(entry.fact, RunStarted) and isinstance(entry.fact.mode, OwnWork) for entry in own.entries())


def migrate(project: Project, config: Path | None) -> int:
    """Move the ledger to Postgres in one transaction, and return the number of facts that were moved."""
    if project.shared():
        raise Refusal("This clone's ledger is in Postgres already.", "See it with: remit status")
    shared = _configured(project, files.read_settings(project.repo.root, config))
    source = Ledger(project.folder)
    target = Ledger(project.folder, shared)
    if target.last_seq() and not _has_work_of_its_own(project):
        project.share(shared)
        return 0
    exclusive_lock = source.presence.keep_servers_out()
    if exclusive_lock is None:
        raise Refusal("A Remit is at work in this repository.", "Wait for it, or end it.")
    with exclusive_lock, source.writing() as old:
        count = source.audit()
        with target.writing() as new:
            if (new.seq, new.last) != (old.seq, old.last):
                if new.seq:
                    raise Refusal("That database holds another ledger.", f"Give an empty one. {_MOVE_LEDGER_ASIDE}")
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
    """The settings for a run on workers. Its agents need not be installed on this machine."""
    settings, _ = detect.with_agents(written)
    alive = leases.alive(project.ledger)
    say(Line("Workers", f"{len(alive)} at work"))
    offered = {agent for worker in alive for agent in worker["agents"]}
    if lacking := sorted(detect.named_in_roles(settings) - offered):
        say(Line("Workers", f"none offers {', '.join(lacking)}, so its seats will wait for a remit worker", "warning"))
    return settings


def offer(project: Project, config: Path | None, only: Sequence[str], say: Say) -> Settings:
    """This machine's settings, with just the agents that it has."""
    written = files.read_settings(project.repo.root, config)
    _configured(project, written)
    installed, _ = detect.installed(set())
    agents = {**installed, **written.agents}
    if unknown := sorted(set(only) - agents.keys()):
        raise Refusal(f"There is no agent {' or '.join(map(repr, unknown))} here.", files.suggest(unknown[0], agents))
    offered = {}
    for name in only or agents:
        try:
            say(Line("Agent", f"{name} ({adapter(agents[name].kind).login(agents[name], os.environ)})"))
            offered[name] = agents[name]
        except Refusal as refusal:
            say(Line("Left out", f"{name}: {refusal}", "warning"))
    head = preflight.head(project.repo)
    preflight.spec(project, written, head, say)
    landing.rehearse(project.repo, head)
    join(project, written)
    say(Line("Offers", f"{counted(len(offered), 'agent')}, and checks and landings"))
    return written.but(agents=offered)

"""Dropping what finished work no longer needs. Facts, briefs and receipts all stay."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from remit.app.project import Project
from remit.errors import Refusal
from remit.jobs import exchange
from remit.rules import outcome
from remit.rules.state import Item, Run
from remit.rules.values import Change, Value
from remit.workspace import histories, slots, work

DAY_SECONDS = 24 * 3600


class Freed(Value):
    transcripts: int
    conversations: int
    bytes: int
    branches: tuple[str, ...]
    refs: int
    kept_branches: tuple[str, ...]
    """Each holds work that has not landed."""
    dry_run: bool


class _RunUsage(NamedTuple):
    run: Run
    done: list[Item]
    is_old: bool
    """Nothing waits for the owner or runs, and nothing has happened for a while."""
    commits: set[str]


def prune(project: Project, days: float, *, dry_run: bool) -> Freed:
    if not days >= 0:
        raise Refusal("--older-than must be 0 or more.", "Give it in days, such as: --older-than 30")
    repo = project.repo
    ledger = project.ledger
    usages = list(_run_usages(project, time.time() - days * DAY_SECONDS))
    sizes = ledger.blob_sizes()
    transcripts, conversations = _needless_blobs(usages)
    transcripts &= sizes.keys()
    conversations &= sizes.keys()

    held = work.held_items(repo)
    refs = [ref for usage in usages for ref in _needless_refs(usage, held)]
    done = {item.id for usage in usages for item in usage.done}
    with_branches = repo.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/remit/").split()
    finished = [id for id in with_branches if id in done and work.branch_is_remits(repo, id)]
    shared = _needless_shared_refs(project, usages)
    checkouts = slots.state_folder() / "checkouts"
    key = histories.key(repo.common)
    packed = histories.size(checkouts, only=key)
    if not dry_run:
        if project.exchange and shared:
            project.exchange.remote.delete(shared)
        work.release(repo, [*refs, *shared, *(f"refs/heads/remit/{id}" for id in finished)])
        ledger.prune(transcripts | conversations)
        histories.trim(checkouts, 0, only=key)
        packed -= histories.size(checkouts, only=key)
    return Freed(
        transcripts=len(transcripts),
        conversations=len(conversations),
        bytes=max(0, packed) + sum(sizes[name] for name in transcripts | conversations),
        branches=tuple(f"remit/{id}" for id in finished),
        refs=len(refs) + len(shared),
        kept_branches=tuple(f"remit/{id}" for id in with_branches if id not in finished),
        dry_run=dry_run,
    )


def _run_usages(project: Project, before: float) -> Iterator[_RunUsage]:
    journal = project.journal
    with journal.reading():
        runs = list(filter(None, map(journal.load, project.ledger.runs())))
        schedule = journal.schedule()
        for run in runs:
            entries = list(project.ledger.entries(run=run.number))
            made = (getattr(entry.fact, "change", None) for entry in entries)
            commits = {*exchange.commits_of(run), *(change.head for change in made if isinstance(change, Change))}
            done = [item for item in run.items.values() if schedule.is_done_with(item)]
            yield _RunUsage(run, done, schedule.over(run) and entries[-1].at <= before, commits)


def _needless_blobs(usages: list[_RunUsage]) -> tuple[set[str], set[str]]:
    """The transcripts and conversations that can go. Equal texts are one blob, which stays while a seat needs it."""
    transcripts: set[str | None] = set()
    conversations: set[str | None] = set()
    needed: set[str | None] = set()
    for run, done, is_old, _ in usages:
        done_ids = {item.id for item in done}
        for seat in run.all_seats:
            needed |= {seat.brief, seat.tools}
            is_finished = seat.item in done_ids if seat.item else len(done) == len(run.items)
            if is_old and is_finished:
                transcripts.add(seat.transcript)
            else:
                needed.add(seat.transcript)
            if seat.item in done_ids:
                conversations.add(seat.conversation)
            else:
                # A builder that goes on needs its last conversation, however old.
                needed.add(seat.conversation)
    return set(filter(None, transcripts - needed)), set(filter(None, conversations - needed))


def _needless_refs(usage: _RunUsage, held: dict[str, list[str]]) -> Iterator[str]:
    if usage.run.is_proof and not usage.is_old:
        return
    for item in usage.done:
        holds_lost_edits = outcome.missing_files(item) and not usage.is_old
        yield from (ref for ref in held.get(item.id, ()) if not (holds_lost_edits and "/left/" in ref))


def _needless_shared_refs(project: Project, usages: list[_RunUsage]) -> list[str]:
    """The refs on the remote through which workers have passed the commits of finished runs to each other."""
    if not project.exchange:
        return []
    needless: set[str] = set()
    needed: set[str] = set()
    for run, done, is_old, commits in usages:
        if is_old and len(done) == len(run.items):
            needless |= commits
        else:
            needed |= commits
    remote_refs = project.exchange.remote.refs(exchange.REFS)
    return [ref for ref in remote_refs if ref.rpartition("/")[2] in needless - needed]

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


class _Standing(NamedTuple):
    run: Run
    done: list[Item]
    is_old: bool
    """Nothing waits for the owner or runs, and nothing has happened for a while."""
    commits: set[str]


def prune(project: Project, days: float, *, dry_run: bool) -> Freed:
    if not days >= 0:
        raise Refusal("--older-than must be 0 or more.", "Give it in days, such as: --older-than 30")
    repo, ledger = project.repo, project.ledger
    standings = list(_standings(project, time.time() - days * DAY_SECONDS))
    sizes = ledger.blob_sizes()
    transcripts, conversations = (names & sizes.keys() for names in _needless_blobs(standings))

    held = work.held_items(repo)
    refs = [ref for standing in standings for ref in _needless_refs(standing, held)]
    done = {item.id for standing in standings for item in standing.done}
    listed = repo.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/remit/").split()
    finished = [id for id in listed if id in done and work.branch_is_remits(repo, id)]
    shared = _needless_shared_refs(project, standings)
    checkouts, key = slots.state_folder() / "checkouts", histories.key(repo.common)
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
        kept_branches=tuple(f"remit/{id}" for id in listed if id not in finished),
        dry_run=dry_run,
    )


def _standings(project: Project, before: float) -> Iterator[_Standing]:
    journal = project.journal
    with journal.reading():
        runs = [run for number in project.ledger.runs() if (run := journal.load(number))]
        schedule = journal.schedule()
        for run in runs:
            entries = list(project.ledger.entries(run=run.number))
            made = (getattr(entry.fact, "change", None) for entry in entries)
            commits = {*exchange.commits_of(run), *(change.head for change in made if isinstance(change, Change))}
            done = [item for item in run.items.values() if schedule.is_done_with(item)]
            yield _Standing(run, done, schedule.over(run) and entries[-1].at <= before, commits)


def _needless_blobs(standings: list[_Standing]) -> tuple[set[str], set[str]]:
    """Transcripts and conversations. Equal texts are one blob, which stays while any seat needs it."""
    transcripts: set[str | None] = set()
    conversations: set[str | None] = set()
    needed: set[str | None] = set()
    for run, done, is_old, _ in standings:
        done_ids = {item.id for item in done}
        for seat in run.all_seats:
            needed |= {seat.brief, seat.tools}
            is_finished = seat.item in done_ids if seat.item else len(done) == len(run.items)
            (transcripts if is_old and is_finished else needed).add(seat.transcript)
            # A builder that goes on needs its last conversation, however old.
            (conversations if seat.item in done_ids else needed).add(seat.conversation)
    return set(filter(None, transcripts - needed)), set(filter(None, conversations - needed))


def _needless_refs(standing: _Standing, held: dict[str, list[str]]) -> Iterator[str]:
    for item in standing.done if standing.is_old or not standing.run.is_proof else ():
        holds_lost_edits = outcome.missing_files(item) and not standing.is_old
        yield from (ref for ref in held.get(item.id, ()) if not (holds_lost_edits and "/left/" in ref))


def _needless_shared_refs(project: Project, standings: list[_Standing]) -> list[str]:
    """Those through which workers have passed commits to each other."""
    if not project.exchange:
        return []
    needless: set[str] = set()
    needed: set[str] = set()
    for run, done, is_old, commits in standings:
        (needless if is_old and len(done) == len(run.items) else needed).update(commits)
    there = project.exchange.remote.refs(exchange.REFS)
    return [ref for ref in there if ref.rpartition("/")[2] in needless - needed]

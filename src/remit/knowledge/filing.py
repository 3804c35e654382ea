"""M4: from the ledger's facts to the roles' memory. Each fact is filed once, so the owner's edits last."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any, TypedDict

from filelock import FileLock

from remit.git.repo import Repo
from remit.knowledge.memory import ANTI_PATTERNS, Memory, Note, written
from remit.rules import examples, facts, outcome
from remit.rules.state import Item, Run
from remit.rules.words import counted
from remit.store.journal import Journal

MOST_LESSONS = 10
"""How many lessons of one reply are filed."""

_SAFE_TO_QUOTE = re.compile(
    r"(limits|roles|tiers|learning|sandbox)\..*|forge\.(?!api).*|agents\..*\.(kind|model|effort)"
)

Filed = tuple[str, str, str]
"""The role, the kind of note, and its text."""

_LOCK_POLL_SECONDS = 0.002


class _Progress(TypedDict):
    """What `filed.json` holds."""

    seq: int
    """The last entry that was filed."""
    configuration: dict[str, str] | None
    """The settings at that entry, by dotted key."""


def catch_up(repo: Repo, journal: Journal) -> Memory:
    memory = Memory.of(repo)
    ledger = journal.ledger
    progress_file = ledger.folder / "filed.json"
    with FileLock(ledger.folder / "memory.lock", poll_interval=_LOCK_POLL_SECONDS):
        progress: _Progress = {"seq": 0, "configuration": None}
        if progress_file.exists():
            progress = json.loads(progress_file.read_text())
        entries = list(ledger.entries(after=progress["seq"]))
        if not entries:
            return memory
        shelves: dict[tuple[str, str], list[Note]] = defaultdict(list)
        with journal.reading():
            for entry in entries:
                run = journal.load(entry.run)
                assert run
                if _is_to_be_filed(entry, run):
                    for note in _notes(entry, run, progress):
                        shelves[note.role, note.shelf].append(note)
        _forget(memory, entries)
        for (role, shelf), notes in shelves.items():
            memory.add(role, shelf, notes)
        progress["seq"] = entries[-1].seq
        draft = progress_file.with_suffix(".new")
        draft.write_text(json.dumps(progress))
        draft.replace(progress_file)
    return memory


def _is_to_be_filed(entry: facts.Entry, run: Run) -> bool:
    """A review judges someone else's change, which must not get to write the gates' memory."""
    if entry.late:
        return False
    return run.is_own_work or (run.is_talk and isinstance(entry.fact, facts.SeatEnded))


def _forget(memory: Memory, entries: list[facts.Entry]) -> None:
    """Removes the notes that a steward asked to forget, unless the owner wrote them."""
    retros = [entry.fact for entry in entries if isinstance(entry.fact, facts.Retrospected)]
    ids = {id for retro in retros for id in retro.reply.forget}
    if ids:
        known = (note for role in memory.roles() for note in memory.notes(role))
        memory.remove([note for note in known if note.kind and note.id in ids])


def _notes(entry: facts.Entry, run: Run, progress: _Progress) -> Iterator[Note]:
    fact = entry.fact
    log = f"log/{date.fromtimestamp(entry.at)}"
    if isinstance(fact, facts.RunStarted | facts.Configured):
        now = _flat(fact.settings.model_dump(mode="json", exclude_defaults=True))
        for text in _configuration_changes(progress["configuration"] or now, now):
            yield written("lead", log, "configuration", run.id, text)
        progress["configuration"] = now
    elif isinstance(fact, facts.Retrospected):
        for failure in fact.reply.failures:
            role = failure.accountable if failure.accountable in run.settings.all_roles else "lead"
            yield written(role, log, "mistake", failure.item, f"{failure.what_happened} Cause: {failure.root_cause}")
            if role == failure.accountable:
                yield written(role, ANTI_PATTERNS, "steward", failure.item, failure.prevention)
        for memo in fact.reply.remember:
            yield written(memo.role, memo.shelf, "steward", run.id, memo.text)
    else:
        scope = run.items[fact.item] if fact.item else run
        for role, kind, text in _logged(fact, scope, run):
            # Memory may be committed, and a later builder would then read it.
            yield written(role, log, kind, scope.id, examples.hidden_from(text, run))


def _logged(fact: facts.ItemFact, scope: Run | Item, run: Run) -> Iterator[Filed]:
    match fact:
        case facts.SeatEnded():
            yield from ((fact.seat.role, "lesson", lesson) for lesson in fact.lessons[:MOST_LESSONS])
        case facts.Answered():
            asked = next((inquiry.asked for inquiry in scope.inquiries if inquiry.id == fact.question), None)
            if asked and asked.by in run.settings.all_roles and asked.question.topic != "budget":
                yield (
                    asked.by,
                    "decision",
                    f"Decided at the time: {fact.text.rstrip('.')}. The question: {asked.question.text}",
                )
        case facts.Rethought() if fact.reply.answer:
            yield fact.by, "decision", fact.reply.answer
        case facts.Waived():
            yield "lead", "decision", f"{fact.gap} was waived for one change: {fact.why}"
        case facts.StandardDecided(promoted=True):
            what = f"The proposed standard {fact.proposal} was promoted."
            yield "lead", "configuration", f"{what} To roll back, edit .remit/standards.md."
        case facts.StandardReopened():
            yield "lead", "configuration", f"The owner took back the decision on the standard {fact.proposal}."
        case facts.Landed() if isinstance(scope, Item):
            rounds = counted(scope.rounds.count, "round")
            text = f"Landed as {fact.commit[:7]} ({outcome.verdict(scope)}, {rounds}): {scope.plan.title}"
            yield from ((role, "outcome", text) for role in ("lead", "builder"))


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = json.dumps(value)
    return flat


def _configuration_changes(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    for key in sorted({*old, *new}):
        if old.get(key) == new.get(key):
            continue
        if not _SAFE_TO_QUOTE.fullmatch(key):
            # Memory may be committed, and a command or a variable may hold a secret.
            yield f"{key} changed. To roll back, find the earlier value with: remit log --json"
        else:
            back = f"set it to {old[key]}" if key in old else "remove it"
            yield f"{key} is now {new.get(key, 'unset')}. To roll back, {back}."

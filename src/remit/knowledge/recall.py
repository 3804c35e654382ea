"""M4: which of a role's notes go into one brief."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from remit.knowledge import ranking
from remit.knowledge.memory import ANTI_PATTERNS, LONG_TERM, MOST_ANTI_PATTERNS, ROOM, Note, size

BUDGET = 5000
"""Bytes, for all four parts. What one leaves unused goes to the others."""

RECENT, RELEVANT = "recent", "relevant"
_THE_OWNER_DECIDED = re.compile(r"^Decided at the time|was waived for one change")
_ONE_ITEM = re.compile(r"\b(?:this|the) (?:change|item|diff|fix|patch|refactor|amendment|request)\b|\bitem \d", re.I)
_SHARES = {**ROOM, RELEVANT: 900, RECENT: 700}


def recall(notes: Sequence[Note], query: str, today: date) -> dict[str, list[Note]]:
    """By part. Where a part does not fit, relevant notes go first, and then the newest."""
    days = {f"log/{today}", f"log/{today - timedelta(days=1)}"}
    best = ranking.relevant([note.text for note in notes], query)
    bearing, wanted = set(best), {part: list[int]() for part in _SHARES}
    for index in dict.fromkeys([*best, *reversed(range(len(notes)))]):
        shelf = notes[index].shelf
        if shelf in (ANTI_PATTERNS, LONG_TERM):
            wanted[shelf].append(index)
        elif shelf in days and (index in bearing or notes[index].kind != "outcome"):
            wanted[RECENT].append(index)
        elif index in bearing:
            wanted[RELEVANT].append(index)
    del wanted[ANTI_PATTERNS][MOST_ANTI_PATTERNS:]

    chosen, said, left = {part: list[int]() for part in _SHARES}, set[str](), BUDGET
    for part, share in [*_SHARES.items(), *dict.fromkeys(_SHARES, BUDGET).items()]:
        room = min(share, left)
        for index in wanted[part]:
            note = notes[index]
            if note.text not in said and (cost := size([note])) <= room:
                chosen[part].append(index)
                said.add(note.text)
                room, left = room - cost, left - cost
    return {part: [notes[index] for index in sorted(indexes)] for part, indexes in chosen.items() if indexes}


def bearing_on(notes: Sequence[Note], scope: str) -> list[Note]:
    """What is true of one item stays with that item. The owner's own notes are for all."""
    return [note for note in notes if note.source == scope or not is_about_one_item(note)]


def is_about_one_item(note: Note) -> bool:
    is_the_leads_advice = note.kind == "decision" and not _THE_OWNER_DECIDED.search(note.text)
    return is_the_leads_advice or (note.kind == "lesson" and _ONE_ITEM.search(note.text) is not None)


def for_a_gate(notes: Sequence[Note], run: int) -> list[Note]:
    """G3: a steward reads the builders and gates of its run and earlier ones, so only earlier stewards are heard."""
    return [note for note in notes if note.kind in (None, "lesson") or note.run < run]

"""M4: which of a role's notes go into one brief."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from remit.knowledge import ranking
from remit.knowledge.memory import ANTI_PATTERNS, LONG_TERM, MOST_ANTI_PATTERNS, ROOM, Note, size

BUDGET = 5000
"""The bytes for all four parts together. What one leaves unused goes to the others."""

RECENT = "recent"
RELEVANT = "relevant"
_THE_OWNER_DECIDED = re.compile(r"^Decided at the time|was waived for one change")
_ONE_ITEM = re.compile(r"\b(?:this|the) (?:change|item|diff|fix|patch|refactor|amendment|request)\b|\bitem \d", re.I)
_SHARES = {**ROOM, RELEVANT: 900, RECENT: 700}


def recall(notes: Sequence[Note], query: str, today: date) -> dict[str, list[Note]]:
    """The notes for each part of the brief. Each part first fills its own share, and then any room that is left."""
    candidates = _candidates(notes, query, today)
    chosen: dict[str, list[int]] = {part: [] for part in _SHARES}
    chosen_texts: set[str] = set()
    left = BUDGET
    for shares in (_SHARES, dict.fromkeys(_SHARES, BUDGET)):
        for part, share in shares.items():
            room = min(share, left)
            for index in candidates[part]:
                note = notes[index]
                cost = size([note])
                if note.text not in chosen_texts and cost <= room:
                    chosen[part].append(index)
                    chosen_texts.add(note.text)
                    room -= cost
                    left -= cost
    return {part: [notes[index] for index in sorted(indexes)] for part, indexes in chosen.items() if indexes}


def _candidates(notes: Sequence[Note], query: str, today: date) -> dict[str, list[int]]:
    """The indexes of the notes that each part could hold: the relevant ones first, and then the newest."""
    recent_logs = {f"log/{today}", f"log/{today - timedelta(days=1)}"}
    ranked = ranking.relevant([note.text for note in notes], query)
    relevant = set(ranked)
    candidates: dict[str, list[int]] = {part: [] for part in _SHARES}
    for index in dict.fromkeys([*ranked, *reversed(range(len(notes)))]):
        note = notes[index]
        if note.shelf in (ANTI_PATTERNS, LONG_TERM):
            candidates[note.shelf].append(index)
        elif note.shelf in recent_logs and (index in relevant or note.kind != "outcome"):
            candidates[RECENT].append(index)
        elif index in relevant:
            candidates[RELEVANT].append(index)
    del candidates[ANTI_PATTERNS][MOST_ANTI_PATTERNS:]
    return candidates


def for_scope(notes: Sequence[Note], scope: str) -> list[Note]:
    """What is true of one item stays with that item. The owner's own notes are for all."""
    return [note for note in notes if note.source == scope or not is_about_one_item(note)]


def is_about_one_item(note: Note) -> bool:
    is_the_leads_advice = note.kind == "decision" and not _THE_OWNER_DECIDED.search(note.text)
    return is_the_leads_advice or (note.kind == "lesson" and _ONE_ITEM.search(note.text) is not None)


def for_a_gate(notes: Sequence[Note], run: int) -> list[Note]:
    """G3: a steward reads the builders and gates of its run and earlier ones, so only earlier stewards are heard."""
    return [note for note in notes if note.kind in (None, "lesson") or note.run < run]

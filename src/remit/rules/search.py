"""What an item can be found by."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from remit.rules.schedule import Schedule
from remit.rules.state import Item, Run


class Listing(NamedTuple):
    """An item, or a run that has none."""

    id: str
    run: int
    place: int
    """The item's position within its run."""
    at: float
    title: str
    state: str
    commit: str | None
    lines: str
    """Everything that a search looks at, as lines of `LABEL<tab>TEXT`."""
    folded: str
    """The texts of those lines, in the form that a search compares."""


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def listings(run: Run, schedule: Schedule) -> list[Listing]:
    if run.is_talk or run.is_proof:
        return []
    request = ("request", run.started.request)
    items = [item for item in run.items.values() if not item.parts]
    if not items:
        step = schedule.steps.get(run.id)
        return [_listing(run, run.id, 0, step.stage if step else "stopped", None, [request])]
    listed = []
    for place, item in enumerate(items):
        state = "undone" if item.undone_by else schedule.steps[item.id].stage
        commit = item.landed.commit if item.landed else None
        texts = [("title", item.plan.title), request, *_texts(item)]
        listed.append(_listing(run, item.id, place, state, commit, texts))
    return listed


def _texts(item: Item) -> Iterator[tuple[str, str]]:
    yield "delivers", item.plan.delivers
    yield "item", item.id
    follow_up_words = [follow_up.words for follow_up in item.followed_up if follow_up.words]
    for note in (*item.run.notes, *item.notes, *follow_up_words):
        yield "your words", note
    changed = item.change.files if item.change else ()
    for path in dict.fromkeys((*changed, *item.plan.paths)):
        yield "path", path
    if item.landed:
        yield "commit", item.landed.commit
    if item.builds.message:
        yield "commit message", item.builds.message
    for finding in item.findings.values():
        yield "finding", f"{finding.claim.title} ({finding.claim.path}) {finding.claim.harm}"


def _listing(run: Run, id: str, place: int, state: str, commit: str | None, texts: list[tuple[str, str]]) -> Listing:
    # Postgres stores no NUL in text.
    flat = [(label, " ".join(text.replace("\0", " ").split())) for label, text in texts]
    lines = "\n".join(f"{label}\t{text}" for label, text in flat)
    compared = folded("\n".join(text for _, text in flat))
    return Listing(id, run.number, place, run.at, flat[0][1][:200], state, commit, lines, compared)

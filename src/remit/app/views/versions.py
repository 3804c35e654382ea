"""The versions that an item's change went through, and the diff of each."""

from collections.abc import Sequence
from typing import NamedTuple

from remit.app.project import Project
from remit.errors import Refusal
from remit.git import changes
from remit.rules import facts
from remit.rules.state import Item
from remit.rules.values import Change, Value

_MAKES_A_VERSION = facts.Built | facts.Saved | facts.Supplied | facts.Tidied | facts.Rebased


class Version(Value):
    number: int
    change: Change
    by: str
    judged: tuple[str, ...] = ()
    """What failed on it, and which gates reviewed it."""
    has_step: bool = False
    """The version before it has the same base, so the two can be compared."""


class Wanted(NamedTuple):
    number: int
    only_the_step: bool
    """Its difference from the version before, and not from the target."""


def versions(item: Item, entries: Sequence[facts.Entry]) -> tuple[Version, ...]:
    history: list[Version] = []
    for entry in entries:
        fact = entry.fact
        if entry.late or not isinstance(fact, facts.Fact) or fact.item != item.id:
            continue
        if isinstance(fact, _MAKES_A_VERSION) and fact.change:
            previous = history[-1].change if history else None
            if previous is None or previous.id != fact.change.id:
                has_step = previous is not None and previous.base == fact.change.base
                history.append(Version(number=len(history) + 1, change=fact.change, by=_maker(fact), has_step=has_step))
        judgement = _judgement(fact)
        if history and judgement and judgement not in history[-1].judged:
            history[-1] = history[-1].but(judged=(*history[-1].judged, judgement))
    return tuple(history)


def _maker(fact: facts.Fact) -> str:
    match fact:
        case facts.Supplied():
            return {"undo": "the revert", "person": "a push to its pull request"}.get(fact.by, f"the {fact.by}")
        case facts.Tidied():
            return "your hooks and formatters"
        case facts.Rebased():
            return "a merge with the target"
    return "the builder"


def _judgement(fact: facts.Fact) -> str:
    if isinstance(fact, facts.Reviewed):
        return f"{fact.gate} {'passed it' if fact.reply.verdict == 'pass' else 'objected'}"
    if isinstance(fact, facts.Checked):
        return ", ".join(f"{result.name} failed" for result in fact.results if result.status == "fail")
    return ""


def patch(project: Project, history: Sequence[Version], wanted: Wanted) -> str:
    """The diff of one version. It is empty if that version never landed and git has since dropped its files."""
    if not 1 <= wanted.number <= len(history):
        raise Refusal(f"There is no version {wanted.number} of this change.")
    version = history[wanted.number - 1]
    repo = project.repo
    if not (wanted.only_the_step and version.has_step):
        return changes.patch_of(repo, version.change)
    before = history[wanted.number - 2].change.tree
    after = version.change.tree
    return changes.patch(repo, before, after) if repo.has_object(before) and repo.has_object(after) else ""

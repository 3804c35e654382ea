"""Status and evidence. P1: none of this starts work."""

from collections.abc import Iterable
from typing import Literal

from remit.app.examining.results import review_report
from remit.app.project import Project
from remit.app.views import runs
from remit.app.views.full import item_in_full
from remit.app.views.items import ItemView
from remit.app.views.runs import RunView
from remit.git import ranges
from remit.mcp import pages
from remit.workspace.snapshots import LITTER

Part = Literal["summary", "checks", "findings", "diff", "seats"]

_OF_A_RUN = ("run", "state", "why", "questions", "next", "target", "cost_usd", "request")
_OF_AN_ITEM = (
    "id",
    "title",
    "state",
    "undone_by",
    "why",
    "verdict",
    "gaps",
    "caveats",
    "next",
    "commit",
    "pull_request",
)
_OF_A_FINDING = {"id", "severity", "title", "standing"}


def outline(run: RunView) -> object:
    whole = run.model_dump()
    summary = {name: whole[name] for name in _OF_A_RUN}
    if run.resume:
        summary["next"] = [run.resume.command]
    summary["items"] = [{name: item[name] for name in _OF_AN_ITEM if item[name]} for item in whole["items"]]
    return pages.clipped(summary)


def _undone(items: Iterable[ItemView]) -> str:
    """A sentence for each item that was undone, since its state in the data still reads `landed`."""
    return "".join(f" {item.id} was undone by {item.undone_by}." for item in items if item.undone_by)


def status(project: Project, offset: int) -> str:
    listed = sorted(runs.status(project, False), key=lambda run: (not run.questions, -run.run))
    lead = "Unfinished and recent runs; those with questions come first." if listed else "There are no runs yet."
    lead += _undone(item for run in listed for item in run.items)
    return pages.page(lead, pages.as_json(list(map(outline, listed))), offset)


def standing(project: Project, run: RunView) -> str:
    lead = f"Run {run.run}: {run.shown_state}.{_undone(run.items)}"
    if run.questions:
        lead += " Put its questions to the owner with ask_owner."
    elif run.state == "reviewed":
        passed = review_report(project, run.run).ok
        lead += f" The change {'passed' if passed else 'did not pass'}. Read the findings with the evidence tool."
    elif run.resume:
        lead += f" Nothing carries it on; the owner can type: {run.resume.command}"
    elif not run.at_rest:
        lead += " Follow it again."
    return pages.page(lead, pages.as_json(outline(run)))


def evidence(project: Project, id: str, part: Part, offset: int) -> str:
    item = item_in_full(project, project.item(id))
    if part == "summary":
        summary = item.model_dump(exclude={"diff", "seats", "live", "follow_ups"})
        summary["checks"] = {check.name: check.status for check in item.checks}
        summary["findings"] = [finding.model_dump(include=_OF_A_FINDING) for finding in item.findings]
        text = pages.as_json(summary)
    else:
        text = item.diff if part == "diff" else pages.as_json(item.model_dump()[part])
    return pages.page(f"The {part} of {item.id}.{_undone([item])}", text, offset)


def change_in(project: Project, span: str | None) -> tuple[str, str]:
    """A range's name for people, and a key that changes with its content."""
    resolved = ranges.resolve(project.repo, span, (*LITTER, "/.remit/"))
    return resolved.name, f"{resolved.base}..{project.repo.tree_of(resolved.head)}"

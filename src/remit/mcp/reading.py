"""Status and evidence. P1: none of this starts work."""

from typing import Literal

from remit.app.examining import examine
from remit.app.project import Project
from remit.app.views import report
from remit.app.views.report import Data
from remit.git import ranges
from remit.mcp import pages
from remit.rules.state import run_of
from remit.workspace.capture import LITTER

Part = Literal["summary", "checks", "findings", "diff", "seats"]

_OF_A_RUN = ("run", "state", "why", "questions", "next", "target", "cost_usd", "request")
_OF_AN_ITEM = ("id", "title", "state", "why", "verdict", "gaps", "caveats", "next", "commit", "pull_request")


def outline(run: Data) -> object:
    items = [{name: item[name] for name in _OF_AN_ITEM if item[name]} for item in run["items"]]
    unattended = run["state"] not in report.AT_REST and not run["followed"]
    own = {name: run[name] for name in _OF_A_RUN} | ({"next": ["remit resume"]} if unattended else {})
    return pages.clipped(own | {"items": items})


def status(project: Project, offset: int) -> str:
    runs = sorted(report.status(project, False), key=lambda run: (not run["questions"], -run["run"]))
    lead = "Unfinished and recent runs; those with questions come first." if runs else "There are no runs yet."
    return pages.page(lead, pages.as_json(list(map(outline, runs))), offset)


def run_named(project: Project, id: str) -> Data:
    return report.of_runs(project, [run_of(project.find(id)).number])[0]


def standing(project: Project, run: Data) -> str:
    lead = f"Run {run['run']}: {run['state']}."
    if run["questions"]:
        lead += " Put its questions to the owner with ask_owner."
    elif run["state"] == "reviewed":
        passed = examine.review_result(project, run["run"])["ok"]
        lead += f" The change {'passed' if passed else 'did not pass'}. Read the findings with the evidence tool."
    elif run["state"] not in report.AT_REST:
        lead += " Follow it again." if run["followed"] else " Nothing carries it on; the owner can type: remit resume"
    return pages.page(lead, pages.as_json(outline(run)))


def evidence(project: Project, id: str, part: Part, offset: int) -> str:
    data = report.in_full(project, project.item(id))
    if part == "summary":
        data["checks"] = {check["name"]: check["status"] for check in data["checks"]}
        data["findings"] = [
            {name: one[name] for name in ("id", "severity", "title", "standing")} for one in data["findings"]
        ]
        text = pages.as_json({name: data[name] for name in data if name not in ("diff", "seats", "live", "follow_ups")})
    else:
        text = data["diff"] if part == "diff" else pages.as_json(data[part])
    return pages.page(f"The {part} of {data['id']}.", text, offset)


def change_in(project: Project, span: str | None) -> tuple[str, str]:
    """A range's name for people, and a key that changes with its content."""
    found = ranges.resolve(project.repo, span, (*LITTER, "/.remit/"))
    return found.name, f"{found.base}..{project.repo.tree_of(found.head)}"

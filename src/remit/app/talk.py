"""P1: a talk with the planner. It is on the record as a run that has no items, and it starts no work."""

import shlex
from pathlib import Path

from remit.app.project import Project
from remit.app.serving import workers
from remit.app.starting import preflight
from remit.app.starting.preflight import Say
from remit.app.starting.start import first_free_number
from remit.app.views import report
from remit.app.views.report import Data
from remit.charter import files
from remit.errors import Refusal
from remit.rules import budget
from remit.rules.facts import RunStarted, Said, Stopped
from remit.rules.state import run_of
from remit.rules.steps import plan_step
from remit.rules.text import one_line, safe

LONGEST_MESSAGE, MOST_STATUS_LINES = 50_000, 60


def prepare(project: Project, config: Path | None, say: Say) -> RunStarted:
    repo = project.repo
    written, head = files.read_settings(repo.root, config), preflight.head(repo)
    workers.join(project, written)
    seated = workers.for_a_run(project, written, say) if project.exchange else None
    site = preflight.site(repo, seated or preflight.agents(written, (), say, roles=("planner",)), head, say)
    return RunStarted(
        request="",
        target="",
        review_only=True,
        talk=True,
        base=head,
        root=str(repo.root),
        installed_for=head,
        settings=site.settings,
        standards=files.read_standards(repo.root),
    )


def add(project: Project, talk: RunStarted | int, text: str) -> int:
    """The first message puts the talk on the record."""
    if not text.strip() or len(text) > LONGEST_MESSAGE:
        raise Refusal("The message is empty, or too long.", f"It may have up to {LONGEST_MESSAGE:,} characters.")
    said = Said(text=text.strip(), head=preflight.head(project.repo), status=_status(project))
    with project.journal.writing() as writer:
        if isinstance(talk, RunStarted):
            return writer.start_run(talk.but(request=said.text), said, at_least=first_free_number(project.repo))
        writer.append(talk, [said])
    return talk


def _status(project: Project) -> str:
    lines = []
    for run in reversed(report.status(project, everything=False)):
        lines.append(f"Run {run['run']}, {run['state']}: {run['request']}")
        lines += [f"  Question {one['id']}: {one['text']} {one['options']}" for one in run["questions"]]
        for item in run["items"]:
            lacks = [gap["id"] for gap in item["gaps"]]
            details = [item["why"], f"Lacks {', '.join(lacks)}." * bool(lacks), *(f"`{way}`" for way in item["next"])]
            lines.append(f"  {item['id']}, {item['state']}: {item['title']}. {' '.join(details)}")
    return "\n".join(" " * line.startswith(" ") + one_line(line, 400) for line in lines[:MOST_STATUS_LINES])


def answer(project: Project, number: int, config: Path | None) -> Data:
    """What the planner said to the last message. One that it did not get to is dropped, so no `resume` pays for it."""
    run = run_of(project.find(str(number)))
    with project.journal.writing() as writer:
        reply, its = run.talk[-1][1], plan_step(run)
        if its and its.jobs:
            writer.append(number, [Stopped(why="it was interrupted", owner=run.owner)])
    project.journal.close_finished_runs()
    request = safe(reply.request).strip() if reply else ""
    options = ["--config", str(config)] if config else []
    return {
        "run": number,
        "text": reply.text if reply else None,
        "question": reply.question.model_dump(mode="json") if reply and reply.question else None,
        "request": request or None,
        "command": shlex.join(["remit", "run", *options, *["--"] * request.startswith("-"), request])
        if request
        else None,
        "why": "" if reply else (its and its.why) or "it was interrupted",
        "cost_usd": budget.cost(run.all_seats),
    }

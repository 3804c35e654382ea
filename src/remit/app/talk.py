"""P1: a talk with the planner. It is on the record as a run that has no items, and it starts no work."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from remit.app.project import Project
from remit.app.serving import workers
from remit.app.starting import preflight
from remit.app.starting.preflight import Say
from remit.app.starting.start import first_free_number
from remit.app.views.items import ItemView
from remit.app.views.runs import status
from remit.charter import files
from remit.errors import Refusal
from remit.rules import budget
from remit.rules.facts import RunStarted, Said, Stopped
from remit.rules.modes import Talk
from remit.rules.replies import Question
from remit.rules.run_steps import plan_step
from remit.rules.state import run_of
from remit.rules.text import one_line, safe
from remit.rules.values import Value

LONGEST_MESSAGE = 50_000
MOST_STATUS_LINES = 150


class Answer(Value):
    run: int
    text: str | None
    """None if the planner did not answer, for the reason in `why`."""
    question: Question | None
    request: str | None
    command: str | None
    """What would start that request."""
    why: str
    cost_usd: float | None


def prepare(project: Project, config: Path | None, say: Say) -> RunStarted:
    repo = project.repo
    written = files.read_settings(repo.root, config)
    head = preflight.head(repo)
    workers.join(project, written)
    seated = workers.for_a_run(project, written, say) if project.exchange else None
    spec = preflight.spec(project, seated or preflight.agents(written, (), say, roles=("planner",)), head, say)
    return RunStarted(
        request="",
        target="",
        mode=Talk(),
        base=head,
        root=str(repo.root),
        installed_for=head,
        settings=spec.settings,
        standards=files.read_standards(repo.root),
    )


def add(project: Project, talk: RunStarted | int, text: str) -> int:
    """Record the owner's message, and return the talk's number. The first message starts the talk."""
    if not text.strip() or len(text) > LONGEST_MESSAGE:
        raise Refusal("The message is empty, or too long.", f"It may have up to {LONGEST_MESSAGE:,} characters.")
    message = Said(text=text.strip(), head=preflight.head(project.repo), status=_status(project))
    with project.journal.writing() as writer:
        if isinstance(talk, RunStarted):
            return writer.start_run(talk.but(request=message.text), message, at_least=first_free_number(project.repo))
        writer.append(talk, [message])
    return talk


def _status(project: Project) -> str:
    """The newest runs come with all that the owner might ask about, and older ones in a line each."""
    lines = []
    for run in reversed(status(project, everything=False)):
        lines.append(one_line(f"Run {run.run}, {run.shown_state}: {run.request}", 400))
        room = max(0, MOST_STATUS_LINES - len(lines))
        below = [f"Question {question.id}: {question.text} {list(question.options)}" for question in run.questions]
        below += run.refusals
        for item in run.items:
            below += _item_status(project, item)
        lines += [f" {one_line(line, 500)}" for line in below[:room]]
    return "\n".join(lines)


def _item_status(project: Project, item: ItemView) -> Iterator[str]:
    state = f"undone by {item.undone_by}" if item.undone_by else item.state
    landed = f" as {item.commit[:7]}, {item.verdict}" if item.commit else ""
    commands = " ".join(f"`{way.command}`" for way in item.ways_out)
    yield f"{item.id}, {state}{landed}: {item.title}. {item.why} {commands}"
    whole = project.item(item.id)
    yield f"{item.id} delivers: {whole.plan.delivers}"
    for gap in item.gaps[:5]:
        yield f"{item.id} lacks {gap.id}: {gap.text}"
    for caveat in item.caveats:
        yield f"{item.id} has the caveat: {caveat}"
    for finding in item.follow_ups[:5]:
        yield f"{item.id} left the follow-up {finding.id}, {finding.severity}: {finding.title}"
    for setback in list(whole.setbacks.values())[-3:]:
        yield f"{item.id} had a setback: {setback}"


def answer(project: Project, number: int, config: Path | None) -> Answer:
    """The planner's reply to the last message. An unanswered message is dropped, so that no `resume` pays for it."""
    run = run_of(project.find(str(number)))
    with project.journal.writing() as writer:
        reply = run.talk[-1][1]
        step = plan_step(run)
        if step and step.jobs:
            writer.append(number, [Stopped(why="it was interrupted", owner=run.owner)])
    project.journal.close_finished_runs()
    request = safe(reply.request).strip() if reply else ""
    why = ""
    if reply is None:
        why = step.why if step and step.why else "it was interrupted"
    return Answer(
        run=number,
        text=reply.text if reply else None,
        question=reply.question if reply else None,
        request=request or None,
        command=_command(request, config) if request else None,
        why=why,
        cost_usd=budget.cost(run.all_seats),
    )


def _command(request: str, config: Path | None) -> str:
    words = ["remit", "run"]
    if config:
        words += ["--config", str(config)]
    if request.startswith("-"):
        words.append("--")
    return shlex.join([*words, request])

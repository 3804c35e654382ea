"""O2: the owner answers a question, or replaces a plan that waits for approval."""

import re
from pathlib import Path

from remit.app.deciding.decision import Decided, decided, deciding, require
from remit.app.deciding.undo import undo
from remit.app.project import Project
from remit.app.starting import commands
from remit.app.starting.preflight import Say
from remit.charter import files
from remit.errors import Refusal
from remit.rules import budget, plans, questions
from remit.rules.facts import Answered, Asked, Planned
from remit.rules.jobs import JobKind
from remit.rules.run_steps import plan_step
from remit.rules.state import Run, run_of

_ONLY_OPTIONS = (questions.SPLIT, questions.SEAT_BUDGET, questions.BUDGET, questions.REVERT)
_YES_OR_NO = {"y": questions.GO_ON, "yes": questions.GO_ON, "n": questions.STOP, "no": questions.STOP}


def answer(project: Project, question: str, choice: str, say: Say) -> Decided:
    """If the owner takes the offer of a revert, the run that goes on is a new one."""
    found = re.fullmatch(r"q?([0-9]{1,15})", question.strip().lower())
    seq = int(found[1]) if found else 0
    entry = next(iter(list(project.ledger.entries(after=seq - 1, until=seq))), None)
    if entry is None or not isinstance(entry.fact, Asked):
        raise Refusal(f"There is no question {question!r}.", "See the open ones with: remit status")
    asked, id = entry.fact, f"q{seq}"
    scope = project.find(asked.item or str(entry.run))
    run = run_of(scope)
    require(project, scope, "answer", id)
    fact = _understood(run, id, asked, choice.strip())
    if asked.about == questions.REVERT and fact.option == questions.GO_ON:
        return decided(project, project.find(str(undo(project, scope.id, None, say))))
    with deciding(project, scope, "answer", id) as writer:
        writer.append(run.number, [fact])
        if asked.about == questions.TRUST and fact.option == questions.GO_ON and run.draft:
            as_written, proposed = project.ledger.redactor.command, run.draft.reply
            project.repo.git("config", "--", commands.TRUSTED_TEST, as_written(proposed.test or ""))
            project.repo.git("config", "--", commands.TRUSTED_SETUP, as_written(proposed.setup or ""))
    _adopt_if_settled(project, run)
    return decided(project, scope)


def _understood(run: Run, id: str, asked: Asked, choice: str) -> Answered:
    options, option = asked.question.options, _option(asked, choice)
    used_up = budget.dollars_used_up(run) if asked.about == questions.BUDGET else None
    if not choice or (option is not None and not 1 <= option <= len(options)):
        numbers = f"a number from 1 to {len(options)}, or " if options else ""
        other = "your own words" if used_up is None else "a new total such as '$50'"
        raise Refusal(f"{choice!r} is not an answer to {id}.", f"Give {numbers}{other}.")
    if option is None and used_up is not None:
        _require_a_total(run, choice, used_up)
    elif option is None and asked.about in _ONLY_OPTIONS:
        raise Refusal(f"{id} takes only one of its options.", "Answer 1 or 2. To change the request, use: remit tell")
    text = options[option - 1] if option else choice
    return Answered(item=asked.item, question=id, text=text, option=option, owner=run.owner)


def _option(asked: Asked, choice: str) -> int | None:
    options = [text.casefold() for text in asked.question.options]
    if options and re.fullmatch(r"[+-]?[0-9]{1,9}", choice):
        return int(choice)
    if choice.casefold() in options:
        return options.index(choice.casefold()) + 1
    takes_yes_or_no = asked.by in ("remit", "shepherd") and not (asked.about or "").startswith("finding:")
    return _YES_OR_NO.get(choice.lower()) if takes_yes_or_no else None


def _require_a_total(run: Run, choice: str, used_up: float) -> None:
    total = budget.amount(choice)
    if not total:
        raise Refusal(f"{choice!r} is not an amount.", "Give an option's number, or a new total such as '$50'.")
    if total <= used_up:
        raise Refusal(f"Run {run.id} has already used ${used_up:.2f} of its budget.", "Give a larger total.")


def _adopt_if_settled(project: Project, run: Run) -> None:
    """Its job would do the same, but the reply should already show the items."""
    with project.journal.writing() as writer:
        step = plan_step(run)
        for job in step.jobs if step else ():
            if job.kind is JobKind.ADOPT_PLAN and job.records:
                writer.append(run.number, [job.records], job.id)


def replace_plan(project: Project, number: int, file: Path) -> None:
    """The owner's own version of a plan that waits for approval."""
    run, plan = run_of(project.find(str(number))), files.read_plan(file)
    if problem := plans.problem(plan.items, run.settings.agents):
        raise Refusal(f"The plan cannot be used: {problem}.", "Edit it again.")
    with project.journal.writing() as writer:
        if not any(inquiry.asked.about == questions.PLAN for inquiry in run.for_owner):
            raise Refusal(f"The plan of run {number} no longer waits for you.")
        writer.append(number, [Planned(reply=plan, by="owner")])

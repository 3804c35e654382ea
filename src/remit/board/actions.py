"""What the board's forms do. Each records a decision; another process does the work that follows."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from remit.app.deciding import answers, controls, proposals, seen, steering, stopping, takeover
from remit.app.deciding.decision import Decided
from remit.app.deciding.undo import undo
from remit.app.project import Project
from remit.app.starting.order import Order
from remit.app.starting.preflight import Say
from remit.app.starting.start import start
from remit.app.views.runs import run_number
from remit.board import comments, plan_form
from remit.errors import PlanChanged, Refusal
from remit.rules import budget, plans
from remit.rules.words import counted, short

Form = Mapping[str, str]


@dataclass(frozen=True)
class Done:
    message: str
    run: int | None = None
    """The run that is to be carried on."""
    is_new: bool = False
    """The action has started that run, so the browser goes to its page."""


def act(project: Project, config: Path | None, name: str, form: Form, say: Say) -> Done:
    id = form.get("id", "")
    text = form.get("text", "").replace("\r\n", "\n")
    match name:
        case "answer":
            return _done(f"Answered {id}.", answers.answer(project, id, _choice(form.get("option", ""), text), say))
        case "plan":
            return _replace_plan(project, id, form)
        case "edit":
            return _edit(project, id, form)
        case "waive":
            gap = form.get("gap", "")
            return _done(f"Waived {gap} for this change.", seen.waive(project, id, gap, text, form.get("seen", "")))
        case "retry":
            return _done(f"{id} gets another try.", seen.retry(project, id, text, form.get("seen", ""), say))
        case "tell":
            told = steering.tell(project, id, text, say, detach=True)
            return _told(project, id, f"Your words are added to {id}.", told)
        case "comments":
            return _send_comments(project, id, comments.read(form.get("comments", "")), text, say)
        case "follow-up":
            run = steering.follow_up_finding(project, id, form.get("finding", ""), say)
            return Done(f"Run {run} follows up on {form.get('finding') or 'the findings'} of {id}.", run, is_new=True)
        case "take":
            _, folder = takeover.take(project, id)
            return Done(f"{id} is in your hands. Its files are in {folder}")
        case "return":
            return _done(f"{id} is given back.", takeover.give_back(project, id)[1])
        case "stop":
            return _stop(project, id)
        case "undo":
            run = undo(project, id, None, say, text)
            return Done(f"Run {run} reverts {id}.", run, is_new=True)
        case "resume" if "." in id:
            return _done(f"{id} is tried again.", controls.resume_item(project, id))
        case "resume":
            return Done(f"Run {id} goes on.", run_number(project, id))
        case "standard" if form.get("verdict") in ("promote", "dismiss"):
            [decided] = proposals.decide(project, [id], promote=form["verdict"] == "promote")
            return Done(f'{id} is {decided.state}: "{short(decided.text)}"')
        case "standard" if form.get("verdict") == "undo":
            proposals.undo(project, [id])
            return Done(f"That is taken back, and {id} waits for you again.")
        case "request":
            run = start(project, _order(text, config, form), say)
            return Done(f"Run {run} has started.", run, is_new=True)
    raise Refusal(f"The board has no action {name!r}.", "Reload the page.")


def _done(message: str, decided: Decided) -> Done:
    return Done(" ".join(filter(None, (message, decided.recorded, decided.what_follows))), decided.run)


def _told(project: Project, id: str, message: str, told: Decided) -> Done:
    if told.run != run_number(project, id):
        return Done(told.what_follows, told.run, is_new=True)
    return _done(message, told)


def _choice(option: str, text: str) -> answers.Choice:
    if option.isdecimal():
        return answers.Option(int(option[:9]))
    if option or not text.strip():
        raise Refusal("There is no answer yet.", "Choose an option, or give your own words.")
    return answers.Words(text)


def _replace_plan(project: Project, question: str, form: Form) -> Done:
    run = run_number(project, form.get("run", ""))
    plan = answers.plan_to_approve(project, question, run)
    items = tuple(plan_form.edited(item, number, form) for number, item in enumerate(plan.items, 1))
    return _done("", answers.replace_plan(project, question, run, plan.but(items=items)))


def _edit(project: Project, id: str, form: Form) -> Done:
    plan = steering.plan_to_edit(project, id)
    version = form.get("version", "")
    if plans.version(plan) != version:
        raise PlanChanged(f"The plan of {id} has changed meanwhile.", "Edit it again.")
    return _done(f"The plan of {id} is changed.", steering.edit(project, id, plan_form.edited(plan, 1, form), version))


def _send_comments(project: Project, id: str, written: list[comments.Comment], overall: str, say: Say) -> Done:
    if not written:
        raise Refusal("There is no comment yet.", "Choose a line's number in the diff, and write one.")
    own_words = "\n".join([overall, *(comment.text for comment in written)])
    told = steering.tell(project, id, comments.as_words(id, written, overall), say, detach=True, own_words=own_words)
    return _told(project, id, f"Sent {counted(len(written), 'comment')} on {id}.", told)


def _stop(project: Project, id: str) -> Done:
    # With no id, `stop` would stop everything.
    stop = stopping.stop(project, project.find(id).id)
    if stop.too_late:
        return Done(f"It is too late for {', '.join(stop.too_late)}, which was already landing.")
    left_out = " Your edits stay in its folder, and Retry puts it back into your hands." if stop.was_taken else ""
    return Done(f"Stopped {id}. The work is kept.{left_out}")


def _order(request: str, config: Path | None, form: Form) -> Order:
    typed = form.get("budget", "").strip()
    onto = form.get("onto", "").strip()
    if typed and not budget.amount(typed):
        raise Refusal(f"{typed!r} is not a budget.", "Give it in dollars, such as 20, or leave it empty.")
    return Order(
        request=request,
        config=config,
        onto=onto or None,
        may_make_branch=form.get("new_branch", "") == onto,
        tier=form.get("tier") or None,
        budget_usd=budget.amount(typed),
        attached=_attached(form),
        interactive="interactive" in form,
        pull_requests="pull_requests" in form,
        detach=True,
    )


def _attached(form: Form) -> tuple[tuple[str, bytes], ...]:
    try:
        return tuple((str(name), base64.b64decode(data)) for name, data in json.loads(form.get("attached") or "[]"))
    except (ValueError, TypeError):
        raise Refusal("The attached files did not arrive whole.", "Reload the page, and attach them again.") from None

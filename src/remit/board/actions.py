"""What the board's forms do. Each records a decision; another process does the work that follows."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from remit.app.deciding import answers, seen, steering, stopping
from remit.app.deciding.decision import Decided
from remit.app.deciding.undo import undo
from remit.app.project import Project
from remit.app.starting.order import Order
from remit.app.starting.preflight import Say
from remit.app.starting.start import start
from remit.app.upkeep import learn
from remit.app.views.runs import run_number
from remit.errors import Refusal
from remit.rules import budget


@dataclass(frozen=True)
class Done:
    said: str
    run: int | None = None
    """The one to carry on."""
    is_new: bool = False


def act(project: Project, config: Path | None, name: str, form: Mapping[str, str], say: Say) -> Done:
    id, text = form.get("id", ""), form.get("text", "").replace("\r\n", "\n")
    match name:
        case "answer":
            if not (choice := form.get("option") or text.strip()):
                raise Refusal("There is no answer yet.", "Choose an option, or give your own words.")
            return _done(f"Answered {id}.", answers.answer(project, id, choice, say))
        case "waive":
            gap = form.get("gap", "")
            return _done(f"Waived {gap} for this change.", seen.waive(project, id, gap, text, form.get("seen", "")))
        case "retry":
            return _done(f"{id} gets another try.", seen.retry(project, id, text, form.get("seen", ""), say))
        case "tell":
            told = steering.tell(project, id, text, say, detach=True)
            is_new = told.run != run_number(project, id)
            return (
                Done(told.what_follows, told.run, is_new) if is_new else _done(f"Your words are added to {id}.", told)
            )
        case "stop":
            # With no id, `stop` would stop everything.
            stop = stopping.stop(project, project.find(id).id)
            return Done(stop.reply if stop.too_late or stop.was_taken else f"Stopped {id}. The work is kept.")
        case "undo":
            run = undo(project, id, None, say, text)
            return Done(f"Run {run} reverts {id}.", run, is_new=True)
        case "resume":
            return Done(f"Run {id} goes on.", run_number(project, id))
        case "standard" if form.get("verdict") in ("promote", "dismiss"):
            [decided] = learn.decide(project, [id], promote=form["verdict"] == "promote")
            return Done(f"{id} is {decided.state}.")
        case "request":
            run = start(project, _order(text, config, form), say)
            return Done(f"Run {run} has started.", run, is_new=True)
    raise Refusal(f"The board cannot {name!r}.", "Reload the page.")


def _done(said: str, decided: Decided) -> Done:
    return Done(f"{said} {decided.what_follows}", decided.run)


def _order(request: str, config: Path | None, form: Mapping[str, str]) -> Order:
    typed = form.get("budget", "").strip()
    if typed and not budget.amount(typed):
        raise Refusal(f"{typed!r} is not a budget.", "Give it in dollars, such as 20, or leave it empty.")
    return Order(
        request=request,
        config=config,
        onto=form.get("onto", "").strip() or None,
        tier=form.get("tier") or None,
        budget_usd=budget.amount(typed),
        attached=_attached(form),
        interactive="interactive" in form,
        pull_requests="pull_requests" in form,
        detach=True,
    )


def _attached(form: Mapping[str, str]) -> tuple[tuple[str, bytes], ...]:
    try:
        return tuple((str(name), base64.b64decode(data)) for name, data in json.loads(form.get("attached") or "[]"))
    except (ValueError, TypeError):
        raise Refusal("The attached files did not arrive whole.", "Reload the page, and attach them again.") from None

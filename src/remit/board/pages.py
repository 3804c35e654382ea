"""From the ledger to HTML."""

import base64
import hashlib
import mimetypes
import time
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import quote

import jinja2

from remit.app.project import Project
from remit.app.views import dossier, overview, search
from remit.app.views.items import ItemView
from remit.app.views.retros import lately_decided, proposals
from remit.app.views.runs import RunView
from remit.app.views.spending import spending_in
from remit.app.views.versions import Wanted
from remit.board import diff, drawing, waits, words
from remit.rules import plans
from remit.rules.stages import AT_REST
from remit.rules.text import safe
from remit.rules.values import DEFECT_SHOWN, KINDS, TIERS
from remit.rules.words import at_least, counted, dollars, short

STATIC = Path(__file__).with_name("static")
STYLES = ("base.css", "board.css", "item.css", "diff.css")
MOST_DECIDED = 3
ENDED = ("stopped", "landed", "undone")
"""The board lists only the newest few of these."""


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("remit.board"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "counted": counted,
        "dollars": dollars,
        "short": short,
        "cost": words.cost,
        "duration": words.duration,
        "since": words.since,
        "day": words.day,
        "moment": words.moment,
        "sentence": words.sentence,
    }
    templates.globals |= {
        "drawing": drawing,
        "diffs": diff,
        "plan_version": plans.version,
        "at_least": at_least,
        "DEFECT_SHOWN": DEFECT_SHOWN,
        "STYLES": STYLES,
        "ENDED": ENDED,
        "KINDS": KINDS,
        "TIERS": TIERS,
    }
    templates.tests["item"] = lambda view: isinstance(view, ItemView)
    return templates


def _render(project: Project, name: str, **values: Any) -> str:
    defaults = {
        "shared": False,
        "link": str,
        "image": _image_link,
        "project": project.repo.root.name,
        "page": name,
        "waiting": (),
    }
    return safe(_templates().get_template(f"{name}.html").render(defaults | values))


def _image_link(id: str, name: str, blob: str) -> str:
    return f"previews/{id}/{quote(name)}?{blob[:12]}"


def _image_itself(project: Project, id: str, name: str, blob: str) -> str:
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(project.ledger.data(blob)).decode()}"


def named(project: Project, name: str, query: Mapping[str, str], version: str) -> str:
    """The page of this name. One with a live seat gets no version and is always redrawn, as tool calls are no facts."""
    runs = overview.now(project)
    waiting = waits.waiting(runs, proposals(project))
    render = partial(_render, project, version=version, waiting=waiting)
    match name:
        case "":
            return render("board", decided=lately_decided(project, MOST_DECIDED), **_board(runs))
        case "runs":
            return render("runs", **dict(overview.earlier(project, _number(query, "until"))))
        case "search":
            text = query.get("q", "")
            state = query.get("state") or None
            matches = search.find(project, text, state) if text.strip() or state else None
            return render("search", words=text, state=state, found=matches, STATES=search.STATES)
        case "figures":
            return render("figures", **_figures(overview.trends(project)))
        case "new":
            return render("new", branch=project.repo.branch() or "", branches=project.repo.branches())
    number = _number(query, "version")
    [view] = dossier.of(project, name, wanted=Wanted(number, "step" in query) if number else None)
    return render(_kind(view), it=view, below=[], version="" if view.live else version)


def _number(query: Mapping[str, str], name: str) -> int | None:
    text = query.get(name, "")
    return int(text[:9]) if text.isdecimal() else None


def refused(project: Project, message: str, version: str) -> str:
    return _render(project, "refused", message=message, version=version)


def shared(project: Project, id: str) -> str:
    """One file that needs nothing else and can do nothing: an item, or a run with its items."""
    view, *below = dossier.of(project, id, with_items=True)
    within = {shown.id for shown in (view, *below)}
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in STYLES)
    return _render(
        project,
        _kind(view),
        it=view,
        below=below,
        shared=True,
        link=lambda id: f"#story-{id}" if str(id) in within else None,
        image=partial(_image_itself, project),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        made=time.time(),
    )


def _kind(view: dossier.Dossier) -> str:
    return "item" if isinstance(view, ItemView) else "run"


def _board(runs: list[RunView]) -> dict[str, object]:
    work = waits.work_of(runs)
    stages = {stage: [view for view in work if view.shown_state == stage] for stage in search.STATES}
    with_an_order = [run for run in runs if run.state != "landed" and any(item.after for item in run.items)]
    return {
        "runs": runs,
        "stages": {stage: views[::-1] if stage in ENDED else views for stage, views in stages.items() if views},
        "under_way": sum(view.shown_state not in (*AT_REST, "undone", "interrupted") for view in work),
        "plans": with_an_order[::-1],
    }


def _figures(trends: overview.Trends) -> dict[str, object]:
    costs = []
    rounds = []
    for trend in trends.each:
        spending = trend.spending
        cost = spending.known_cost_usd if spending.seats_unpriced < spending.seats_run else None
        costs.append(drawing.Point(trend.run, trend.at, cost, words.cost(spending) or "nothing spent"))
        average = round(mean(trend.rounds), 1) if trend.rounds else None
        rounds.append(drawing.Point(trend.run, trend.at, average, str(average or "no review")))
    return {"total": trends.total, "spending": spending_in(trends.total), "costs": costs, "rounds": rounds}

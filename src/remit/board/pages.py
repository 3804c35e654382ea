"""From the ledger to HTML."""

import base64
import hashlib
import mimetypes
import time
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import quote

import jinja2

from remit.app.project import Project
from remit.app.views import dossier, overview, report
from remit.app.views.report import Data
from remit.board import diff, drawing, words
from remit.rules.findings import DEFECT_SHOWN
from remit.rules.state import Item, Run
from remit.rules.text import safe
from remit.rules.words import counted, dollars, short

STATIC = Path(__file__).with_name("static")
STYLES = ("base.css", "board.css", "item.css")
STAGES = (
    "waiting", "parked", "landing", "watching", "reviewing", "checking", "building", "planning", "queued", "stopped",
    "landed",
)  # fmt: skip


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("remit.board"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    used = (counted, dollars, short, words.cost, words.duration, words.since, words.day, words.moment)
    templates.filters |= {function.__name__: function for function in (*used, words.sentence)}
    templates.globals |= {"drawing": drawing, "diff_files": diff.files, "DEFECT_SHOWN": DEFECT_SHOWN, "STYLES": STYLES}
    return templates


def _render(project: Project, name: str, **values: Any) -> str:
    live = {"shared": False, "link": str, "image": _image_link, "project": project.repo.root.name, "page": name}
    return safe(_templates().get_template(f"{name}.html").render(live | values))


def _image_link(id: str, name: str, blob: str) -> str:
    return f"previews/{id}/{quote(name)}?{blob[:12]}"


def _image_itself(project: Project, id: str, name: str, blob: str) -> str:
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(project.ledger.data(blob)).decode()}"


def named(project: Project, name: str, until: str, version: str) -> str:
    """A page with no `version` is drawn again at each look, since tool calls are no facts."""
    render = partial(_render, project, version=version)
    match name:
        case "":
            return render("board", **_board(overview.now(project), report.proposals(project)))
        case "runs":
            return render("runs", **overview.earlier(project, int(until[:9]) if until.isdecimal() else None))
        case "figures":
            return render("figures", **_figures(overview.trends(project)))
        case "new":
            return render("new", branch=project.repo.branch() or "")
    scope = project.find(name)
    [data] = dossier.of(project, [scope])
    return render(_kind(scope), it=data, below=[], version="" if data["live"] else version)


def refused(project: Project, message: str, version: str) -> str:
    return _render(project, "refused", message=message, version=version)


def shared(project: Project, id: str) -> str:
    """One file that needs nothing else and can do nothing: an item, or a run with its items."""
    scope = project.find(id)
    data, *below = dossier.of(project, [scope, *(scope.leaves if isinstance(scope, Run) else ())])
    within = {one["id"] for one in (data, *below)}
    style = "".join((STATIC / name).read_text(encoding="utf-8") for name in STYLES)
    return _render(
        project,
        _kind(scope),
        it=data,
        below=below,
        shared=True,
        link=lambda id: f"#story-{id}" if str(id) in within else None,
        image=partial(_image_itself, project),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        made=time.time(),
    )


def _kind(scope: Run | Item) -> str:
    return "item" if isinstance(scope, Item) else "run"


def _board(runs: list[Data], proposals: list[Data]) -> Data:
    # A run stands for itself until it has items.
    work = [one for run in runs for one in run["items"] or [run]]
    waiting = [("question", asked) for run in runs for asked in run["questions"]]
    waiting.sort(key=lambda pair: int(pair[1]["id"][1:]))
    waiting += [("held", one) for one in work if one["taken"] or (one["retry"] and one["state"] == "parked")]
    waiting += [("interrupted", run) for run in runs if run["interrupted"]]
    waiting += [("proposal", one) for one in proposals]
    stages = {stage: [one for one in work if one["state"] == stage] for stage in STAGES}
    plans = [run for run in runs if run["state"] != "landed" and any(item["after"] for item in run["items"])]
    return {
        "runs": runs,
        "waiting": waiting,
        "stages": {stage: own[::-1] if stage in ("landed", "stopped") else own for stage, own in stages.items() if own},
        "under_way": sum(one["state"] not in report.AT_REST for one in work),
        "plans": plans[::-1],
    }


def _figures(trends: Data) -> Data:
    each = trends["each"]
    priced = [run["seats_unpriced"] < run["seats_run"] for run in each]
    costs = [
        {**run, "value": run["known_cost_usd"] if known else None, "label": words.cost(run) or "nothing spent"}
        for run, known in zip(each, priced, strict=True)
    ]
    means = [round(mean(run["rounds"]), 1) if run["rounds"] else None for run in each]
    rounds = [
        {**run, "value": value, "label": str(value or "no review")} for run, value in zip(each, means, strict=True)
    ]
    total = trends["total"]
    return {"total": {**total, "seats_run": total["seats"]}, "costs": costs, "rounds": rounds}

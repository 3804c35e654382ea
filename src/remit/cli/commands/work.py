"""The commands that a newcomer needs first."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from remit.cli.commands.shared import (
    Config,
    Copy,
    Form,
    Json,
    KindName,
    NoSandbox,
    Renames,
    Span,
    Without,
    owners_project,
)

app = typer.Typer()


@app.command()
def run(
    request: Annotated[str | None, Argument(metavar="REQUEST", help="What you want, in your own words.")] = None,
    file: Annotated[Path | None, Option(metavar="FILE", help="Read the request from a file; - is stdin.")] = None,
    issue: Annotated[
        str | None, Option(metavar="ISSUE", help="Resolve this URL, number or key, read as untrusted text.")
    ] = None,
    pr: Annotated[bool, Option("--pr", help="Land each item through a pull request, and follow it.")] = False,
    merge: Annotated[bool, Option("--merge", help="With --pr: Remit may merge them.")] = False,
    plan: Annotated[Path | None, Option(metavar="PLAN.json", help="Your own plan; skips the lead.")] = None,
    onto: Annotated[str | None, Option(metavar="BRANCH", help="Land here; made if missing.")] = None,
    kind: KindName = None,
    tier: Annotated[
        str | None, Option("--tier", metavar="TIER", help="light (skips the lead), standard, full.")
    ] = None,
    quick: Annotated[
        bool | None, Option("--quick/--no-quick", help="Builder and quality alone, while the diff stays light.")
    ] = None,
    attach: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A picture or a file for the team. Repeatable.")
    ] = None,
    without: Without = None,
    budget: Annotated[float | None, Option(metavar="USD", help="Ask before spending more.")] = None,
    interactive: Annotated[bool, Option("--interactive", help="Also stop after the plan and before landing.")] = False,
    detach: Annotated[bool, Option("--detach", help="Return at once, and work in the background.")] = False,
    follow_up: Annotated[
        str | None, Option(metavar="ITEM[/FINDING]", help="Take on findings that did not block.")
    ] = None,
    task: Annotated[str | None, Option(metavar="ID", help="Take on an open task of .bemyagent/.")] = None,
    root_commit: Annotated[
        bool, Option("--root-commit", help="In an empty repository, make the first commit.")
    ] = False,
    red_base: Annotated[bool, Option("--red-base", help="Start although the base's tests cannot load.")] = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Plan, build, check, review and land a request."""
    from remit.app.serving import attention
    from remit.app.starting import attachments
    from remit.app.starting.order import Order
    from remit.app.starting.start import start
    from remit.cli import asking, follow, terminal

    def may_make_root_commit() -> bool:
        if root_commit:
            return True
        if json or not terminal.attended():
            return False
        return asking.confirm("This repository has no commits. Make an empty first one?")

    project = owners_project()
    order = Order(
        request=request,
        file=file,
        plan=plan,
        config=config,
        onto=onto,
        kind=kind,
        tier=tier,
        quick=quick,
        attached=tuple(map(attachments.read, attach or ())),
        without=tuple(without or ()),
        budget_usd=budget,
        red_base=red_base,
        follow_up=follow_up,
        task=task,
        issue=issue,
        pull_requests=pr,
        merge=merge,
        interactive=interactive,
        detach=detach,
        may_make_root_commit=may_make_root_commit,
    )
    number = start(project, order, terminal.say)
    if not detach:
        return follow.to_the_end(project, [number], json)
    attention.detach(project, number)
    return follow.only_report(
        project, number, json, f"Run {number} goes on in the background. See it with: remit status"
    )


@app.command()
def check(
    span: Span = None,
    kind: KindName = None,
    accept: Annotated[
        list[str] | None, Option(metavar="CHECK[:PATH]", help="Accept a flag that you looked at.")
    ] = None,
    examples: Annotated[Path | None, Option(metavar="FILE", help="Also run these examples, a list in JSON.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="First forget all earlier test results.")] = False,
    rename: Renames = None,
    copy: Copy = False,
    no_sandbox: NoSandbox = False,
    form: Form = "table",
    config: Config = None,
    json: Json = False,
) -> int:
    """Run the checks on any change. Needs no agent."""
    from remit.app.examining import examine
    from remit.app.project import Project
    from remit.app.views.checks import CheckView
    from remit.cli import evidence, terminal, views

    def tell(result: CheckView) -> None:
        if form == "table" and not json:
            terminal.result(views.checks([result]))

    ask = examine.Ask(
        span, kind, config, tuple(rename or ()), copy, sandboxed=not no_sandbox, examples=examples, fresh=fresh
    )
    report = examine.check(Project.here(), ask, accept or (), terminal.say, tell)
    evidence.emit(report, "json" if json else form, lambda: evidence.check_ending(report))
    return report.exit_code


@app.command()
def review(
    span: Span = None,
    kind: KindName = None,
    goal: Annotated[str | None, Option(metavar="TEXT", help="What the change is meant to do.")] = None,
    each: Annotated[bool, Option("--each", help="Take the range commit by commit.")] = False,
    pr: Annotated[int | None, Option(metavar="N", min=1, help="Review this pull request, and post there.")] = None,
    post: Annotated[bool, Option(help="With --pr: whether to post the review.")] = True,
    without: Without = None,
    rename: Renames = None,
    copy: Copy = False,
    no_sandbox: NoSandbox = False,
    form: Form = "table",
    config: Config = None,
    json: Json = False,
) -> int:
    """Run the checks and the gates on any change. Lands nothing."""
    from remit.app.examining import examine, pull_review, results
    from remit.app.project import Project
    from remit.app.views.runs import exit_code
    from remit.charter import files
    from remit.cli import evidence, follow, formats, terminal

    if pr and (span or each):
        raise typer.BadParameter("--pr reviews the pull request as one change, so it takes no range and no --each.")
    project = owners_project() if pr else Project.here()
    pull = None
    if pr:
        pull = pull_review.fetch(project, files.read_settings(project.repo.root, config), pr, terminal.say)
        span = pull.range
    ask = examine.Ask(span, kind, config, tuple(rename or ()), copy, sandboxed=not no_sandbox)
    number = examine.start_review(project, ask, goal, each, tuple(without or ()), terminal.say)
    finished = follow.serve(project, [number])
    report = results.review_report(project, number)
    if pull and post and finished:
        posted = pull_review.post(project, pull, report.findings, formats.markdown(report))
        report = results.PostedReview(**dict(report), posted=posted)
        news = "Posted on" if posted else "The same review is already on"
        terminal.progress(terminal.line(f"{news} {pull.pull.url}"))
    evidence.emit(report, "json" if json else form, lambda: evidence.review(report))
    return exit_code([report])


@app.command()
def status(
    everything: Annotated[bool, Option("--all", help="Every run, not just unfinished and recent ones.")] = False,
    search: Annotated[
        str | None, Option(metavar="TEXT", help="Find items by title, request, path, commit or finding.")
    ] = None,
    state: Annotated[str | None, Option("--state", metavar="STATE", help="Find items in this state.")] = None,
    json: Json = False,
) -> None:
    """What each item still lacks, and what waits for you."""
    from remit.app.project import Project
    from remit.app.views.runs import status
    from remit.cli import terminal, views

    project = Project.here()
    if search is not None or state:
        from remit.app.views.search import MOST_MATCHES, find

        matches = find(project, search or "", state, None if everything else MOST_MATCHES)
        terminal.emit(matches, json, lambda: views.matches(matches))
        return
    runs = status(project, everything)
    if not runs:
        from remit.app.serving import workers

        if workers.is_apart(project):
            terminal.progress(terminal.line(workers.APART, "yellow"))
    waiting = [proposal for run in runs for proposal in run.retro.proposals]
    terminal.emit({"runs": runs, "proposals": waiting}, json, lambda: [*views.status(runs), *views.proposals(waiting)])


@app.command()
def show(
    id: Annotated[str, Argument(metavar="ID", help="An item, a run, or the hash of a brief or transcript.")],
    brief: Annotated[
        str | None, Option(metavar="SEAT", help="Print a seat's exact brief: a role's latest, or by its number.")
    ] = None,
    html: Annotated[bool, Option("--html", help="Print its page as one file to share.")] = False,
    json: Json = False,
) -> None:
    """One item's story and diff."""
    from remit.app.project import Project
    from remit.cli import story

    if html:
        from remit.board import pages

        if json or brief is not None:
            raise typer.BadParameter("--html prints the whole page, so it takes no --json and no --brief.")
        typer.echo(pages.shared(Project.here(), id).encode())
    elif brief is None:
        story.show(Project.here(), id, json)
    else:
        story.brief(Project.here(), id, brief, json)


@app.command()
def demo(json: Json = False) -> int:
    """A whole run on a sample repository, with scripted agents and everything else real."""
    from remit.cli import follow, terminal
    from remit.lab import demo

    project, number = demo.begin(terminal.say)
    code = follow.to_the_end(project, [number], json)
    terminal.progress(terminal.line(f"The agents were scripted. To look around, first: cd {project.repo.root}", "dim"))
    return code

"""Commands and their flags. Each imports what it needs when it runs, so that `--help` stays quick."""

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from remit.app.project import Project

app = typer.Typer(
    help="Run a team of coding agents on this repository. Nothing lands without evidence that Remit ran itself.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

START, DECIDE, MORE = "Start here", "Your decisions", "Set up and look closer"

ItemId = Annotated[str, Argument(metavar="ITEM")]
Json = Annotated[bool, Option("--json", help="Print one JSON document on standard output.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Use this in place of .remit/config.toml.")]
KindName = Annotated[str | None, Option("--kind", metavar="KIND", help="fix, feature, refactor, docs, chore, ...")]
Without = Annotated[list[str] | None, Option(metavar="GATE", help="Turn a gate off for this run; a caveat.")]
Span = Annotated[str | None, Argument(metavar="[BASE..HEAD]", help="By default, your work against the default branch.")]
Renames = Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Apply this rename to the old tests first.")]
Copy = Annotated[bool, Option("--copy", help="Give someone else's change the files of project.copy.")]
NoSandbox = Annotated[bool, Option("--no-sandbox", help="For a machine that is thrown away, as in CI.")]
Form = Annotated[Literal["table", "markdown", "sarif"], Option("--format")]


def _owners_project() -> "Project":
    from remit.app.guard import as_the_owner
    from remit.app.project import Project

    return as_the_owner(Project.here())


def _version(asked: bool) -> None:
    if asked:
        print(f"remit {version('remit')}")
        raise typer.Exit


@app.callback()
def _top(_: Annotated[bool, Option("--version", callback=_version, help="Print the version.")] = False) -> None:
    pass


@app.command(rich_help_panel=START)
def run(
    request: Annotated[str | None, Argument(metavar="REQUEST", help="What you want, in your own words.")] = None,
    file: Annotated[Path | None, Option(metavar="F", help="Read the request from a file, or from - .")] = None,
    plan: Annotated[Path | None, Option(metavar="PLAN.json", help="Your own plan; skips the lead.")] = None,
    onto: Annotated[str | None, Option(metavar="BRANCH", help="Land here; made if missing.")] = None,
    kind: KindName = None,
    tier: Annotated[
        str | None, Option("--tier", metavar="TIER", help="light (skips the lead), standard, full.")
    ] = None,
    without: Without = None,
    budget: Annotated[float | None, Option(metavar="USD", help="Ask before spending more.")] = None,
    interactive: Annotated[bool, Option("--interactive", help="Also stop after the plan and before landing.")] = False,
    detach: Annotated[bool, Option("--detach", help="Return at once, and work in the background.")] = False,
    follow_up: Annotated[
        str | None, Option(metavar="ITEM[/FINDING]", help="Take on findings that did not block.")
    ] = None,
    root_commit: Annotated[
        bool, Option("--root-commit", help="In an empty repository, make the first commit.")
    ] = False,
    red_base: Annotated[bool, Option("--red-base", help="Start although the base's tests cannot load.")] = False,
    config: Config = None,
    json: Json = False,
) -> int:
    """Plan, build, check, review and land a request."""
    from remit.app import attention
    from remit.app.start import Order, start
    from remit.cli import asking, follow, terminal

    def may_make_root_commit() -> bool:
        asked = terminal.attended() and not json and not root_commit
        return asking.confirm("This repository has no commits. Make an empty first one?") if asked else root_commit

    project = _owners_project()
    order = Order(
        request=request,
        file=file,
        plan=plan,
        config=config,
        onto=onto,
        kind=kind,
        tier=tier,
        without=tuple(without or ()),
        budget_usd=budget,
        red_base=red_base,
        follow_up=follow_up,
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


@app.command(rich_help_panel=START)
def check(
    span: Span = None,
    kind: KindName = None,
    accept: Annotated[
        list[str] | None, Option(metavar="CHECK[:PATH]", help="Accept a flag that you looked at.")
    ] = None,
    rename: Renames = None,
    copy: Copy = False,
    no_sandbox: NoSandbox = False,
    form: Form = "table",
    config: Config = None,
    json: Json = False,
) -> int:
    """Run the checks on any change. Needs no agent."""
    from remit.app import examine
    from remit.app.project import Project
    from remit.cli import evidence, terminal, views

    def tell(result: dict[str, object]) -> None:
        if form == "table" and not json:
            terminal.result(views.checks([result]))

    ask = examine.Ask(span, kind, config, tuple(rename or ()), copy, not no_sandbox)
    data = examine.check(Project.here(), ask, accept or (), terminal.say, tell)
    evidence.emit(data, "json" if json else form, lambda: evidence.check_ending(data))
    return examine.check_exit_code(data)


@app.command(rich_help_panel=START)
def review(
    span: Span = None,
    kind: KindName = None,
    goal: Annotated[str | None, Option(metavar="TEXT", help="What the change is meant to do.")] = None,
    each: Annotated[bool, Option("--each", help="Take the range commit by commit.")] = False,
    without: Without = None,
    rename: Renames = None,
    copy: Copy = False,
    no_sandbox: NoSandbox = False,
    form: Form = "table",
    config: Config = None,
    json: Json = False,
) -> int:
    """Run the checks and the gates on any change. Lands nothing."""
    from remit.app import examine, report
    from remit.app.project import Project
    from remit.cli import evidence, follow, terminal

    project, ask = Project.here(), examine.Ask(span, kind, config, tuple(rename or ()), copy, not no_sandbox)
    number = examine.start_review(project, ask, goal, each, tuple(without or ()), terminal.say)
    follow.serve(project, [number])
    data = examine.review_result(project, number)
    evidence.emit(data, "json" if json else form, lambda: evidence.review(data))
    return report.exit_code([data])


@app.command(rich_help_panel=START)
def status(
    everything: Annotated[bool, Option("--all", help="Every run, not just unfinished and recent ones.")] = False,
    json: Json = False,
) -> None:
    """What each item still lacks, and what waits for you."""
    from remit.app import report
    from remit.app.project import Project
    from remit.cli import terminal, views

    runs = report.status(Project.here(), everything)
    terminal.emit({"runs": runs}, json, lambda: views.status(runs))


@app.command(rich_help_panel=START)
def show(
    id: Annotated[str, Argument(metavar="ID", help="An item, a run, or the hash of a brief or transcript.")],
    json: Json = False,
) -> None:
    """One item's story and diff."""
    from remit.app.project import Project
    from remit.cli import story

    story.show(Project.here(), id, json)


@app.command(rich_help_panel=START)
def demo(json: Json = False) -> int:
    """A whole run on a sample repository, with scripted agents and everything else real."""
    from remit.cli import follow, terminal
    from remit.lab import demo

    project, number = demo.begin(terminal.say)
    code = follow.to_the_end(project, [number], json)
    terminal.progress(terminal.line(f"The agents were scripted. To look around, first: cd {project.repo.root}", "dim"))
    return code


@app.command(rich_help_panel=DECIDE)
def answer(
    question: Annotated[str, Argument(metavar="QUESTION", help="Such as q3.")],
    choice: Annotated[str, Argument(metavar="CHOICE", help="An option's number from 1, or your own words.")],
    json: Json = False,
) -> int:
    """Answer a question."""
    from remit.app import owner
    from remit.cli import follow

    project = _owners_project()
    return follow.after_decision(project, owner.answer(project, question, choice), json)


@app.command(rich_help_panel=DECIDE)
def waive(
    item: ItemId,
    gap: Annotated[str, Argument(metavar="GAP", help="As status lists it, such as gate:security.")],
    why: Annotated[str, Option(metavar="TEXT", help="Your reason, for the record.")],
    json: Json = False,
) -> int:
    """Let one change land despite one gap."""
    from remit.app import owner
    from remit.cli import follow

    project = _owners_project()
    return follow.after_decision(project, owner.waive(project, item, gap, why), json)


@app.command(rich_help_panel=DECIDE)
def retry(
    item: Annotated[str, Argument(metavar="ITEM", help="An item, or a run for all its parked items.")],
    note: Annotated[str, Option(metavar="TEXT", help="What to do differently.")] = "",
    config: Config = None,
    json: Json = False,
) -> int:
    """Give a parked item a fresh set of attempts."""
    from remit.app import owner
    from remit.cli import follow, terminal

    project = _owners_project()
    return follow.after_decision(project, owner.retry(project, item, note, config, terminal.say), json)


@app.command(rich_help_panel=DECIDE)
def resume(
    only: Annotated[int | None, Option(hidden=True)] = None,
    config: Annotated[Path | None, Option(hidden=True, help="A run keeps its own configuration.")] = None,
    json: Json = False,
) -> int:
    """Carry on all unfinished work."""
    from remit.app import owner
    from remit.cli import follow

    project = _owners_project()
    runs = [int(project.find(str(only)).id)] if only else owner.resume(project) or project.ledger.runs(newest=1)
    return follow.to_the_end(project, runs, json)


@app.command(rich_help_panel=DECIDE)
def tell(item: ItemId, text: Annotated[str, Argument(metavar="TEXT")], json: Json = False) -> int:
    """Amend the request. The builder goes on from its files."""
    from remit.app import controls
    from remit.cli import follow

    project = _owners_project()
    return follow.after_decision(project, controls.tell(project, item, text), json)


@app.command(rich_help_panel=DECIDE)
def take(item: ItemId, json: Json = False) -> int:
    """Open an item's work for editing by hand."""
    from remit.app import controls
    from remit.cli import follow

    project = _owners_project()
    run, folder = controls.take(project, item)
    text = f"Edit the files in {folder}\nThen send them through the checks and gates with: remit return {item}"
    return follow.only_report(project, run, json, text, path=str(folder))


@app.command("return", rich_help_panel=DECIDE)
def give_back(item: ItemId, json: Json = False) -> int:
    """Send your edits through the checks and gates."""
    from remit.app import controls
    from remit.cli import follow

    project = _owners_project()
    return follow.after_decision(project, controls.give_back(project, item), json)


@app.command(rich_help_panel=DECIDE)
def stop(
    id: Annotated[str | None, Argument(metavar="[ID]", help="A run or an item; else all.")] = None, json: Json = False
) -> None:
    """End the seats, and keep the work."""
    from remit.app import controls, report
    from remit.cli import terminal

    project = _owners_project()
    runs = controls.stop(project, id)
    again = " and ".join(f"remit retry {id or run}" for run in runs)
    text = f"Stopped. The work is kept; go on with: {again}" if runs else "Nothing is under way."
    terminal.emit({"runs": report.of_runs(project, runs)}, json, lambda: [terminal.line(text)])


@app.command(rich_help_panel=DECIDE)
def undo(item: ItemId, config: Config = None, json: Json = False) -> int:
    """Revert a landed item. The revert is tested before it lands."""
    from remit.app import controls
    from remit.cli import follow, terminal

    project = _owners_project()
    return follow.to_the_end(project, [controls.undo(project, item, config, terminal.say)], json)


@app.command(rich_help_panel=MORE)
def init(json: Json = False) -> None:
    """Write a commented configuration."""
    from remit.app import setup
    from remit.app.project import Project
    from remit.cli import terminal

    path = setup.init(Project.here())
    terminal.emit({"config": str(path)}, json, lambda: [terminal.line(f"Wrote {path}. Test it with: remit doctor")])


@app.command(rich_help_panel=MORE)
def doctor(config: Config = None, json: Json = False) -> int:
    """Test the agents, logins, sandbox and test command. Spends nothing."""
    from remit.app import setup
    from remit.app.preflight import Line
    from remit.app.project import Project
    from remit.cli import terminal

    lines: list[Line] = []

    def say(line: Line) -> None:
        lines.append(line)
        if not json:
            terminal.result([terminal.labelled(line)])

    setup.doctor(Project.here(), config, say)
    ok = all(line.status != "problem" for line in lines)
    verdict = terminal.line("Ready.", "green") if ok else terminal.line("Not ready. Mend the problems above.", "red")
    terminal.emit({"ok": ok, "checks": [vars(line) for line in lines]}, json, lambda: [verdict])
    return 0 if ok else 2


@app.command(rich_help_panel=MORE)
def log(id: Annotated[str | None, Argument(metavar="ID", help="A run or an item.")] = None, json: Json = False) -> None:
    """The recorded facts, oldest first."""
    from remit.app.project import Project
    from remit.cli import story

    story.log(Project.here(), id, json)


@app.command(rich_help_panel=MORE)
def verify(
    revision: Annotated[str | None, Argument(metavar="[REV]", help="A commit or a range; else the ledger.")] = None,
    key: Annotated[list[Path] | None, Option(metavar="FILE", help="Trust only this public key.")] = None,
    json: Json = False,
) -> int:
    """Check the receipts of landed commits, or the ledger."""
    from remit.app import verify
    from remit.app.project import Project
    from remit.cli import evidence, terminal

    project = Project.here()
    data = verify.ledger(project, key or ()) if revision is None else verify.commits(project, revision, key or ())
    terminal.emit(data, json, lambda: evidence.verification(data))
    return 0 if data["ok"] else 1


@app.command(rich_help_panel=MORE)
def key(json: Json = False) -> None:
    """Print the public key that verifies your receipts."""
    from remit.app import verify
    from remit.cli import terminal

    text = verify.own_public_key()
    terminal.emit({"key": text}, json, lambda: map(terminal.line, text.splitlines()))

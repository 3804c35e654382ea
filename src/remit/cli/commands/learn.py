"""Memory, retrospectives and standards."""

from typing import Annotated

import typer
from typer import Argument, Option

from remit.cli.commands.shared import Config, Json, owners_project

Proposals = Annotated[list[str], Argument(metavar="ID...", help="Such as s7.1.")]

app = typer.Typer()


@app.command()
def retro(
    id: Annotated[str | None, Argument(metavar="[ID]", help="A run or an item; else all that lack one.")] = None,
    correction: Annotated[str, Option(metavar="TEXT", help="What went wrong, in your own words.")] = "",
    figures: Annotated[bool, Option("--figures", help="Only the figures, which cost nothing.")] = False,
    budget: Annotated[float | None, Option(metavar="USD", help="A new total, if the run's budget is used up.")] = None,
    config: Config = None,
    json: Json = False,
) -> int:
    """Have the steward look back, with figures from the ledger."""
    from remit.app.upkeep import learn
    from remit.app.views.runs import run_number
    from remit.cli import follow, learning, terminal

    project = owners_project()
    if figures and correction:
        raise typer.BadParameter("A correction needs the steward, and --figures calls none.")
    if figures:
        runs = [run_number(project, id)] if id else []
    else:
        runs = learn.ask_for_retro(project, id, correction, config, budget)
        follow.serve(project, runs)
    view = learn.retrospectives(project, runs)
    if figures:
        view = view.but(retros=())
    terminal.emit(view, json, lambda: learning.retrospectives(view))
    return 0 if all(retro.state == "done" for retro in view.retros) else 1


@app.command()
def memory(
    role: Annotated[str | None, Argument(metavar="[ROLE]", help="Show what its briefs always hold.")] = None,
    search: Annotated[str | None, Option(metavar="WORDS", help="Show the notes that match best.")] = None,
    track: Annotated[bool, Option("--track", help="Keep it in .remit/memory, for you to commit.")] = False,
    json: Json = False,
) -> None:
    """What each role remembers."""
    from remit.app.upkeep import learn
    from remit.cli import learning, terminal

    project = owners_project()
    if track:
        learn.track_memory(project)
    view = learn.memory(project, role, search)
    terminal.emit(view, json, lambda: learning.memory(view, listing=role is None and search is None))


standards = typer.Typer()
app.add_typer(standards, name="standards")


@standards.callback(invoke_without_command=True)
def _standards(context: typer.Context, config: Config = None, json: Json = False) -> None:
    """Your standards, and those that the steward proposes."""
    if context.invoked_subcommand is None:
        from remit.app.project import Project
        from remit.app.upkeep import learn
        from remit.cli import learning, terminal

        view = learn.standards_now(Project.here(), config)
        terminal.emit(view, json, lambda: learning.standards(view))


@standards.command()
def promote(ids: Proposals, json: Json = False) -> None:
    """Carry a proposal out in .remit/standards.md."""
    _decide(
        ids, json, "Done in .remit/standards.md, which holds from the next run. It is yours to commit.", promote=True
    )


@standards.command()
def dismiss(ids: Proposals, json: Json = False) -> None:
    """Turn a proposal down. It is not made again."""
    _decide(ids, json, "Dismissed.", promote=False)


@standards.command()
def undo(ids: Proposals, json: Json = False) -> None:
    """Take a promotion or a dismissal back. The proposal waits again."""
    from remit.app.deciding import proposals
    from remit.cli import terminal, views

    reopened = proposals.undo(owners_project(), ids)
    terminal.emit({"proposals": reopened}, json, lambda: [terminal.line("Taken back."), *views.proposals(reopened)])


def _decide(ids: list[str], json: bool, text: str, *, promote: bool) -> None:
    from remit.app.deciding import proposals
    from remit.cli import terminal

    decided = proposals.decide(owners_project(), ids, promote=promote)
    terminal.emit({"proposals": decided}, json, lambda: [terminal.line(text)])

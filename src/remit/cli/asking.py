"""O1 and O3: questions asked in place, at a terminal."""

import json
import re
import select
import shlex
import subprocess
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from remit.app.deciding import answers, steering
from remit.app.deciding.decision import Decided
from remit.app.project import Project
from remit.app.views.questions import QuestionView
from remit.app.views.runs import RunView, run_view
from remit.charter import files
from remit.cli import terminal, views
from remit.cli.terminal import line
from remit.errors import PlanChanged, Refusal
from remit.git.repo import run_git
from remit.rules import plans, questions

LATER = "later"
EDIT = "edit"


def ask_in_place(project: Project, runs: list[RunView]) -> set[int]:
    """The whole batch, one after another. Returns the runs that can now go on."""
    going = set()
    try:
        for run in runs:
            for asked in run.questions:
                going.add(_ask(project, run, asked))
    except (EOFError, KeyboardInterrupt):
        print()
    return {number for number in going if number is not None}


def _ask(project: Project, run: RunView, asked: QuestionView) -> int | None:
    terminal.result([line(), *views.question(asked)])
    ways = [f"Enter for {asked.recommended}"] if asked.recommended else []
    if asked.options:
        ways.append("a number")
    if asked.takes != "none":
        ways.append("a new total such as $50" if asked.takes == "total" else 'your own words ("2" in quotes is words)')
    if asked.about == questions.PLAN:
        ways.append(f"'{EDIT}'")
    ways.append(f"or '{LATER}'")
    while True:
        typed = input(f"{', '.join(ways)}: ").strip()
        if asked.id not in (question.id for question in run_view(project, run.run).questions):
            terminal.result([line("It has been settled elsewhere.")])
            return run.run
        try:
            if typed.lower() == LATER:
                return None
            if typed.lower() == EDIT and asked.about == questions.PLAN:
                _edit_plan(project, run, asked)
                return run.run
            quoted = re.fullmatch(r'"([^"]*)"', typed)
            choice: answers.Choice = answers.Words(quoted[1]) if quoted else answers.Typed(typed)
            if not typed and asked.recommended:
                choice = answers.Option(asked.recommended)
            decided = answers.answer(project, asked.id, choice, terminal.say)
            terminal.result([line(decided.recorded, "dim")])
            return decided.run
        except Refusal as refusal:
            terminal.result([line(str(refusal), "red")])


def _edit_plan(project: Project, run: RunView, asked: QuestionView) -> None:
    with _edited(project, f"plan-{run.run}.json", run.draft and run.draft.as_written()) as file:
        answers.replace_plan(project, asked.id, run.run, files.read_plan(file))


def edit_item(project: Project, id: str, file: Path | None) -> Decided:
    """In the owner's editor, unless a file is given. What the file leaves out stays as it is."""
    plan = steering.plan_to_edit(project, id)
    written = plan.model_dump(mode="json", exclude={"after", "split"})
    # A draft that is left from another version of the plan would bring that version back.
    draft = f"plan-{project.item(id).id}-{plans.version(plan)}.json"
    with nullcontext(file) if file else _edited(project, draft, written) as edited:
        try:
            return steering.edit(project, id, files.read_item_plan(edited, plan), plans.version(plan))
        except PlanChanged as refusal:
            raise Refusal(f"{refusal} Your version is in {edited}.") from None


@contextmanager
def _edited(project: Project, name: str, plan: object) -> Iterator[Path]:
    """The file outlives a mistake in it, so that the next edit goes on from there."""
    file = Path(project.ledger.folder, name)
    if not file.exists():
        file.write_text(json.dumps(plan, indent=2, ensure_ascii=False) + "\n")
    editor = run_git(project.repo.folder, "var", "GIT_EDITOR", ok=(0, 1, 128)).stdout.decode().strip()
    if not editor or subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True).returncode:
        raise Refusal("The editor failed, so the plan is unchanged.", "Set EDITOR to one that works.")
    yield file
    file.unlink()


def confirm(text: str, *, by_default: bool = True) -> bool:
    """What was typed before the question was shown is no answer to it."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    try:
        typed = input(f"{text} {'[Y/n]' if by_default else '[y/N]'} ").strip().lower()
    except EOFError:
        return False
    return typed in ("y", "yes") or (by_default and not typed)


def typed_ahead() -> Iterator[str]:
    while select.select([sys.stdin], [], [], 0.05)[0]:
        yield input()

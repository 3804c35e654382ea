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
    """Ask each open question in turn, and return the runs that can now go on."""
    can_go_on = set()
    try:
        for run in runs:
            for asked in run.questions:
                number = _ask(project, run, asked)
                if number is not None:
                    can_go_on.add(number)
    except (EOFError, KeyboardInterrupt):
        print()
    return can_go_on


def _ask(project: Project, run: RunView, asked: QuestionView) -> int | None:
    """Ask until the answer is usable. Returns the run that can go on, or None if the owner puts it off."""
    terminal.result([line(), *views.question(asked)])
    while True:
        typed = input(_prompt(asked)).strip()
        if asked.id not in (question.id for question in run_view(project, run.run).questions):
            terminal.result([line("It has been settled elsewhere.")])
            return run.run
        try:
            if typed.lower() == LATER:
                return None
            if typed.lower() == EDIT and asked.about == questions.PLAN:
                _edit_plan(project, run, asked)
                return run.run
            decided = answers.answer(project, asked.id, _choice(asked, typed), terminal.say)
            terminal.result([line(decided.recorded, "dim")])
            return decided.run
        except Refusal as refusal:
            terminal.result([line(str(refusal), "red")])


def _prompt(asked: QuestionView) -> str:
    ways = []
    if asked.recommended:
        ways.append(f"Enter for {asked.recommended}")
    if asked.options:
        ways.append("a number")
    if asked.takes == "total":
        ways.append("a new total such as $50")
    elif asked.takes == "any":
        ways.append('your own words ("2" in quotes is words)')
    if asked.about == questions.PLAN:
        ways.append(f"'{EDIT}'")
    ways.append(f"or '{LATER}'")
    return f"{', '.join(ways)}: "


def _choice(asked: QuestionView, typed: str) -> answers.Choice:
    if not typed and asked.recommended:
        return answers.Option(asked.recommended)
    if quoted := re.fullmatch(r'"([^"]*)"', typed):
        return answers.Words(quoted[1])
    return answers.Typed(typed)


def _edit_plan(project: Project, run: RunView, asked: QuestionView) -> None:
    draft = run.draft.as_written() if run.draft else None
    with _edited(project, f"plan-{run.run}.json", draft) as file:
        answers.replace_plan(project, asked.id, run.run, files.read_plan(file))


def edit_item(project: Project, id: str, file: Path | None) -> Decided:
    """Edit an item's plan in the owner's editor, or take it from `file`. Keys that are left out stay as they are."""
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
    """Open the plan in the owner's editor, and yield the file. After a mistake it is kept for the next edit."""
    file = Path(project.ledger.folder, name)
    if not file.exists():
        file.write_text(json.dumps(plan, indent=2, ensure_ascii=False) + "\n")
    editor = run_git(project.repo.folder, "var", "GIT_EDITOR", ok=(0, 1, 128)).stdout.decode().strip()
    if not editor or subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True).returncode:
        raise Refusal("The editor failed, so the plan is unchanged.", "Set EDITOR to one that works.")
    yield file
    file.unlink()


def confirm(text: str, *, by_default: bool = True) -> bool:
    """Ask for a yes or a no. Anything that was typed before the question was shown is dropped."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    try:
        typed = input(f"{text} {'[Y/n]' if by_default else '[y/N]'} ").strip().lower()
    except EOFError:
        return False
    return typed in ("y", "yes") or (by_default and not typed)


def typed_ahead() -> Iterator[str]:
    while select.select([sys.stdin], [], [], 0.05)[0]:
        yield input()

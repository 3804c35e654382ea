"""O2: the owner answers a question, or replaces a plan that waits for approval."""

import re
from dataclasses import dataclass, replace

from remit.app.deciding.decision import Decided, decided, deciding, require
from remit.app.deciding.undo import undo
from remit.app.project import Project
from remit.app.starting import commands
from remit.app.starting.preflight import Say
from remit.errors import PlanChanged, Refusal
from remit.rules import budget, plans, questions
from remit.rules.facts import Answered, Asked, Planned
from remit.rules.jobs import JobKind
from remit.rules.replies import LeadReply
from remit.rules.run_steps import plan_step
from remit.rules.state import Run, run_of
from remit.rules.words import dollars, short

_YES_OR_NO = {"y": questions.GO_ON, "yes": questions.GO_ON, "n": questions.STOP, "no": questions.STOP}


@dataclass(frozen=True)
class Option:
    number: int


@dataclass(frozen=True)
class Words:
    """The owner's own words. They are never read as an option, even if they look like one."""

    text: str


@dataclass(frozen=True)
class Typed:
    """A line that was typed at a terminal, which may name an option or be the owner's own words."""

    text: str


Choice = Option | Words | Typed


def answer(project: Project, question: str, choice: Choice, say: Say) -> Decided:
    """Record the owner's answer. If it accepts the offer of a revert, the result names the new run that reverts."""
    id, asked, run_number = _find_question(project, question)
    scope = project.find(asked.item or str(run_number))
    run = run_of(scope)
    require(project, scope, "answer", id)
    fact = _answer_fact(run, id, asked, choice)
    recorded = _in_a_sentence(asked, fact)
    if asked.about == questions.REVERT and fact.option == questions.GO_ON:
        reverting_run = project.find(str(undo(project, scope.id, None, say)))
        return replace(decided(project, reverting_run), recorded=recorded)
    with deciding(project, scope, "answer", id) as writer:
        writer.append(run.number, [fact])
        if asked.about == questions.TRUST and fact.option == questions.GO_ON and run.draft:
            _trust_commands(project, run.draft.reply)
    _adopt_if_settled(project, run)
    return replace(decided(project, scope), recorded=recorded)


def _find_question(project: Project, typed: str) -> tuple[str, Asked, int]:
    """Returns the question's id, its fact, and the number of its run."""
    digits = re.fullmatch(r"q?([0-9]{1,15})", typed.strip().lower())
    seq = int(digits[1]) if digits else 0
    entries = list(project.ledger.entries(after=seq - 1, until=seq))
    if not entries or not isinstance(entries[0].fact, Asked):
        raise Refusal(f"There is no question {typed!r}.", "See the open ones with: remit status")
    return f"q{seq}", entries[0].fact, entries[0].run


def _trust_commands(project: Project, proposed: LeadReply) -> None:
    as_written = project.ledger.redactor.command
    project.repo.git("config", "--", commands.TRUSTED_TEST, as_written(proposed.test or ""))
    project.repo.git("config", "--", commands.TRUSTED_SETUP, as_written(proposed.setup or ""))


def _answer_fact(run: Run, id: str, asked: Asked, choice: Choice) -> Answered:
    if isinstance(choice, Typed):
        choice = _option_or_words(asked, choice.text.strip())
    options = asked.question.options
    if isinstance(choice, Words):
        _require_usable_words(run, id, asked, choice.text.strip())
        return Answered(item=asked.item, question=id, text=choice.text.strip(), owner=run.owner)
    if not 1 <= choice.number <= len(options):
        raise Refusal(f"'{choice.number}' is not an answer to {id}.", _how_to_answer(run, id, asked))
    return Answered(
        item=asked.item, question=id, text=options[choice.number - 1], option=choice.number, owner=run.owner
    )


def _option_or_words(asked: Asked, text: str) -> Option | Words:
    options = [option.casefold() for option in asked.question.options]
    if options and re.fullmatch(r"[+-]?[0-9]{1,9}", text):
        number = int(text)
        is_another_options_text = text in options and options.index(text) + 1 != number
        if is_another_options_text and 1 <= number <= len(options):
            number_of_text = options.index(text) + 1
            raise Refusal(
                f"{text} is the number of one option, and the text of another.",
                f"Give --option {number} for {options[number - 1]!r}, or --option {number_of_text} for {text!r}.",
            )
        if not is_another_options_text:
            return Option(number)
    if text.casefold() in options:
        return Option(options.index(text.casefold()) + 1)
    takes_yes_or_no = asked.by in ("remit", "shepherd") and not (asked.about or "").startswith("finding:")
    if takes_yes_or_no and text.lower() in _YES_OR_NO:
        return Option(_YES_OR_NO[text.lower()])
    return Words(text)


def _how_to_answer(run: Run, id: str, asked: Asked) -> str:
    count = len(asked.question.options)
    numbers = f"a number from 1 to {count}, or " if count else ""
    match budget.words_taken(run, asked):
        case "none":
            return f"Give a number from 1 to {count}. To change the request, use: remit tell"
        case "total":
            return f"Give {numbers}a new total such as '$50'."
    return f'Give {numbers}your own words with: remit answer {id} --words "..."'


def _require_usable_words(run: Run, id: str, asked: Asked, text: str) -> None:
    how_to_answer = _how_to_answer(run, id, asked)
    words_taken = budget.words_taken(run, asked)
    if not text:
        raise Refusal(f"The answer to {id} is empty.", how_to_answer)
    if words_taken == "none":
        raise Refusal(f"{id} takes only one of its options.", how_to_answer, fix_in_a_form="Choose one.")
    if words_taken == "total":
        total = budget.amount(text)
        used_up = budget.dollars_used_up(run) or 0
        if not total:
            raise Refusal(
                f"{text!r} is not an amount.", how_to_answer, fix_in_a_form="Give the new total in dollars, such as 50."
            )
        if total <= used_up:
            raise Refusal(f"Run {run.id} has already used ${used_up:.2f} of its budget.", "Give a larger total.")


def _in_a_sentence(asked: Asked, answer: Answered) -> str:
    if answer.option:
        return f'You chose "{short(answer.text)}".'
    if asked.about == questions.BUDGET:
        return f"The budget is now {dollars(budget.amount(answer.text))} in all."
    return f'You answered in your own words: "{short(answer.text)}".'


def _adopt_if_settled(project: Project, run: Run) -> None:
    """Adopt the plan now. A job would do it later, but the reply to the owner should already show the items."""
    with project.journal.writing() as writer:
        step = plan_step(run)
        if step is None:
            return
        for job in step.jobs:
            if job.kind is JobKind.ADOPT_PLAN and job.records:
                writer.append(run.number, [job.records], job.id)


def plan_to_approve(project: Project, question: str, number: int) -> LeadReply:
    run = run_of(project.find(str(number)))
    with project.journal.reading():
        is_open = any((inquiry.id, inquiry.asked.about) == (question, questions.PLAN) for inquiry in run.for_owner)
        if not (is_open and run.draft):
            raise PlanChanged(f"That plan of run {number} no longer waits for you.")
        return run.draft.reply


def replace_plan(project: Project, question: str, number: int, plan: LeadReply) -> Decided:
    """Replace the plan that `question` asks about with the owner's version, which needs no further approval."""
    run = run_of(project.find(str(number)))
    if problem := plans.problem(plan.items, run.settings.agents):
        raise Refusal(f"The plan cannot be used: {problem}.", "Edit it again.")
    with project.journal.writing() as writer:
        plan_to_approve(project, question, number)
        writer.append(number, [Planned(reply=plan, by="owner")])
    _adopt_if_settled(project, run)
    return replace(decided(project, run), recorded="Your version of the plan goes ahead.")

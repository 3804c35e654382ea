"""What can be put before the owner, and what their yes does."""

import shlex
import unicodedata
from collections.abc import Callable
from functools import partial

from remit.app.deciding import answers, seen
from remit.app.deciding.decision import Decided
from remit.app.examining import examine
from remit.app.project import Project
from remit.app.serving.handover import Handover
from remit.app.starting import preflight
from remit.app.starting.order import Order
from remit.app.starting.preflight import Line, Say
from remit.app.starting.start import fingerprint, start
from remit.app.views.runs import run_views
from remit.app.views.waivers import waiver_view
from remit.charter import files
from remit.errors import Refusal
from remit.mcp import pages
from remit.mcp.forms import Decision
from remit.mcp.reading import change_in
from remit.rules.text import one_line

START = "Start the run"
REVIEW = "Start the review"
WAIVE = "Waive it"
OWN_WORDS = "Answer in my own words"

_JOINERS = "\u200c\u200d"


def run(project: Project, request: str, budget_usd: float | None, interactive: bool, pull_requests: bool) -> Decision:
    request = _visible(request)
    if not request:
        raise Refusal("The request is empty.", "Say what should be true afterwards.")
    flags = []
    if budget_usd:
        flags.append(f"--budget={budget_usd}")
    if interactive:
        flags.append("--interactive")
    if pull_requests:
        flags.append("--pr")
    commands = _shell_command(project, ["run", *flags, "--", request])
    branch, _ = preflight.target(project.repo, None, lambda _: None)
    terms, configuration = _terms(project, budget_usd, commands, building=True)
    order = Order(
        request=request,
        onto=branch,
        budget_usd=budget_usd,
        interactive=interactive,
        pull_requests=pull_requests,
        detach=True,
    )
    lands = f"pushes and opens pull requests against {branch}" if pull_requests else f"lands commits on {branch}"
    stops = " It asks you after the plan and before landing." if interactive else ""
    lines = [*_quoted(request), f"It pays for agents, and {lands}.{stops}", *terms]
    begin = _then_carry_on(project, "The owner confirmed.", lambda _, say: start(project, order, say))
    return Decision("Start a Remit run with this request?", lines, {START: begin}, commands, about=configuration)


def review(project: Project, span: str | None, goal: str) -> Decision:
    goal = _visible(goal)
    name, change = change_in(project, span)
    arguments = ["review"]
    if goal:
        arguments.append(f"--goal={goal}")
    if span:
        arguments += ["--", _visible(span)]
    commands = _shell_command(project, arguments)
    terms, configuration = _terms(project, None, commands, building=False)
    lines = [*_quoted(goal), f"Change: {name}", "It pays for agents, and lands nothing.", *terms]
    begin = _then_carry_on(
        project,
        "The owner confirmed.",
        lambda _, say: examine.start_review(project, examine.Ask(span), goal, False, (), say),
    )
    return Decision(
        "Have Remit's gates review this change?", lines, {REVIEW: begin}, commands, about=configuration + change
    )


def answer(project: Project, id: str) -> Decision:
    runs = run_views(project, project.ledger.runs(unfinished=True))
    matching = [(run.run, asked) for run in runs for asked in run.questions if asked.id == id and asked.answer]
    if not matching:
        raise Refusal(f"There is no open question {id!r}.", "The status tool lists the open ones.")
    [(number, asked)] = matching

    def record(option: int | None, words: str, say: Say) -> Decided:
        if option and words:
            raise Refusal("The owner gave both an option and words, so nothing was recorded.", "Ask for one of them.")
        return answers.answer(project, id, answers.Option(option) if option else answers.Words(words), say)

    labels: dict[int | None, str] = {
        option: f"{option}. {one_line(text)}" for option, text in enumerate(asked.options, 1)
    }
    subject = asked.item or f"run {number}"
    title = f"Question {id} about {subject}, from {asked.by}"
    lines = _quoted("\n".join([asked.text, *asked.plan_details]))
    lines += [f"{label} (recommended)" if option == asked.recommended else label for option, label in labels.items()]
    commands = [_shell_command(project, ["answer", id, "--option", str(option)]) for option in labels]
    commands.append(_shell_command(project, ["answer", id, "--words", ""]))
    choices = {
        label: _then_carry_on(project, "The owner answered.", partial(record, option))
        for option, label in (labels | {None: OWN_WORDS}).items()
    }
    hint = "  # your own words go between the quotes"
    return Decision(title, lines, choices, "\n".join(commands) + hint, words="Your own words, if you chose that")


def waiver(project: Project, id: str, gap_id: str) -> Decision:
    view = waiver_view(project, id, gap_id)
    change = view.change
    title = f"Let {view.item} go on despite {gap_id}?"
    lines = [
        *_quoted(f"{view.title} (+{change.added} -{change.removed})\n{view.gap_text}"),
        "If it lacks nothing else, it lands. The receipt shows your reason.",
    ]
    waive = _then_carry_on(
        project, "The owner waived it.", lambda why, _: seen.waive(project, view.item, gap_id, why, view.seen)
    )
    command = _shell_command(project, ["waive", view.item, gap_id, "--why", ""])
    command += "  # your reason goes between the quotes"
    return Decision(title, lines, {WAIVE: waive}, command, words="Your reason, which is needed", about=change.id)


def _then_carry_on(project: Project, lead: str, act: Callable[[str, Say], Decided | int]) -> Callable[[str], str]:
    """`act` makes a decision, or starts a run and returns its number."""

    def chosen(words: str) -> str:
        lines: list[Line] = []
        done = act(words, lines.append)
        number = done.run if isinstance(done, Decided) else done
        Handover(project).carry_on(number)
        report = f"{lead} Run {number} goes on in the background; use the follow tool."
        if isinstance(done, Decided):
            lines.append(Line("Next", done.reply))
            if not done.has_work:
                report = f"{lead} Nothing in run {number} can go on yet."
        if not lines:
            return report
        return pages.page(report, "\n".join(map(_line, lines)))

    return chosen


def _terms(project: Project, budget_usd: float | None, commands: str, *, building: bool) -> tuple[list[str], str]:
    """Lines that show the owner the configuration, which the agent may have edited, and its fingerprint."""
    root = project.repo.root
    written = files.read_settings(root, None)
    lines = [Line("Repository", str(root))]
    try:
        settings = preflight.agents(written, (), lines.append, roles=() if building else written.all_gates)
    except Refusal as refusal:
        advice = "If this client withholds the owner's logins or PATH, the owner can type:"
        raise Refusal(str(refusal), f"{advice}\n{commands}") from None
    preflight.budget(settings, budget_usd, lines.append)
    if settings.sandbox.kind == "none":
        lines.append(Line("Sandbox", "none: agents and tests can do whatever your account can", "warning"))
    if settings.forge.merge and building:
        lines.append(Line("Merging", "Remit may merge its pull requests"))
    return list(map(_line, lines)), fingerprint(project, written, files.read_standards(root))


def _line(line: Line) -> str:
    status = "" if line.status == "ok" else f"{line.status}: "
    return one_line(f"{line.topic}: {status}{line.text}")


def _visible(text: str) -> str:
    """Refuse text with invisible characters, since the owner must see all that they confirm."""
    text = text.replace("\r\n", "\n").strip()
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cf", "Cs") and character not in f"\n\t{_JOINERS}":
            raise Refusal(f"The text holds U+{ord(character):04X}, which the owner could not see.", "Leave it out.")
    return text


def _quoted(text: str) -> list[str]:
    """Mark an agent's lines, so that they cannot pass for Remit's own."""
    return [f"> {line}" for line in text.splitlines()]


def _shell_command(project: Project, arguments: list[str]) -> str:
    return f"cd {shlex.quote(str(project.repo.root))} && {shlex.join(['remit', *arguments])}"

"""Runs and items, for people."""

import time
from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from remit.app.views.checks import CheckView, JudgedCheck
from remit.app.views.findings import FindingView
from remit.app.views.items import ItemView, PullRequestView
from remit.app.views.questions import QuestionView
from remit.app.views.retros import ProposalView
from remit.app.views.runs import RunView
from remit.app.views.search import Matches
from remit.app.views.spending import Spending
from remit.cli.terminal import STATUS_STYLES, duration, line
from remit.rules.item.actions import Action
from remit.rules.words import counted, dollars, short

_MOST_OUTPUT_LINES = 20
_STYLES = {"landed": "green", "waiting": "yellow", "interrupted": "yellow", "parked": "red", "stopped": "red"}


def cost(spending: Spending) -> str:
    seats = spending.seats_run
    unpriced = spending.seats_unpriced
    if not seats:
        return "nothing spent"
    count = counted(seats, "seat")
    if spending.tokens is not None:
        count += f", {spending.tokens:,} tokens"
    elif spending.seats_uncounted < seats:
        count += f", at least {spending.known_tokens:,} tokens"
    if 0 < unpriced < seats:
        return f"{count}, {dollars(spending.known_cost_usd)} and {unpriced} of unknown cost"
    return f"{count}, {dollars(spending.cost_usd)}"


def _running(scope: RunView | ItemView) -> Iterator[Text]:
    for running in scope.running:
        on = f" on {running.agent}" if running.agent else ""
        yield line(f"{running.task}{on}, for {duration(time.time() - running.since)}", "cyan", 6)


def _headline(id: str, state: str, title: str, commit: str | None) -> Text:
    landed_as = f"  {commit[:7]}" if commit else ""
    return Text.assemble(line(f"{id:<5} {state:<9}", _STYLES.get(state, "")), line(f" {short(title)}{landed_as}"))


def item(view: ItemView, *, in_full: bool) -> Iterator[Text]:
    state = view.shown_state
    yield _headline(view.id, state, view.title, view.commit)
    if view.undone_by:
        yield line(f"it landed, and was undone by {view.undone_by}", indent=6)
    if view.pull_request:
        yield from _pull_request(view.pull_request)
    if view.why:
        yield line(short(view.why, 600), indent=6)
    yield from _running(view)
    if view.has_work:
        yield from _gaps(view)
        if view.branch and state in ("parked", "stopped", "waiting"):
            yield line(f"The work is on the branch {view.branch}.", "dim", 6)
    if in_full and state == "landed":
        yield from _verdict(view)


def _pull_request(pull: PullRequestView) -> Iterator[Text]:
    if pull.stale:
        yield line(f"{pull.url} is {pull.state}; it has gone stale", "yellow", 6)
    else:
        yield line(f"{pull.url} is {pull.state}", indent=6)
    if pull.not_heard and pull.state == "open":
        yield line(f"not acted on: comments by {', '.join(pull.not_heard)} (see forge.trusted)", "dim", 6)
    if pull.not_posted:
        yield line(f"its evidence could not be posted: {short(pull.not_posted, 400)}", "yellow", 6)


def _gaps(view: ItemView) -> Iterator[Text]:
    for gap in view.gaps:
        if not gap.awaited:
            yield line(f"lacks {gap.id}: {short(gap.text, 300)}", indent=6)
    if awaited := [gap.id for gap in view.gaps if gap.awaited]:
        yield line(f"lacks {', '.join(awaited)}", indent=6)


def _verdict(view: ItemView) -> Iterator[Text]:
    yield line(f"{view.verdict}, after {counted(view.rounds, 'review round')}", indent=6)
    for caveat in view.caveats:
        yield line(f"caveat: {short(caveat)}", "dim", 6)
    for finding in view.follow_ups:
        yield line(f"follow-up {finding.id}, {finding.severity}, {finding.place}: {short(finding.title)}", "dim", 6)
    if follow_up := view.action("follow-up"):
        yield line(f"To run them: {follow_up.command}", "dim", 6)


def question(view: QuestionView) -> Iterator[Text]:
    on = f" on {view.item}" if view.item else ""
    yield line(f"{view.id}, from {view.by}{on} ({view.topic}): {view.text}", "yellow")
    yield from (line(detail, "dim", 2) for detail in view.plan_details)
    for number, option in enumerate(view.options, 1):
        mark = "  (recommended)" if number == view.recommended else ""
        yield line(f"{number}. {short(option, 400)}{mark}", indent=2)


def run(view: RunView, *, in_full: bool) -> Iterator[Text]:
    budget = f" (budget {dollars(view.budget_usd)})" if view.budget_usd else ""
    yield line(f"Run {view.run}: {_tally(view)}; {cost(view.spending)}{budget}", "bold")
    if not view.items:
        yield line(short(view.why or view.request, 600), indent=2)
    for listed in view.items:
        yield from item(listed, in_full=in_full)
    yield from _running(view)
    if view.state == "parked" or any(listed.state == "parked" for listed in view.items):
        yield from (line(text, "yellow", 2) for text in view.refusals)
    if view.retro.state == "missing":
        why = short(view.retro.why).rstrip(".")
        yield line(f"Its retrospective is missing ({why}). Run it with: remit retro {view.run}", "yellow")
    if in_full:
        yield from proposals(view.retro.proposals)
    for asked in view.questions:
        yield from question(asked)


def _tally(view: RunView) -> str:
    if not view.target:
        return "a talk" if view.talk else "a review"
    if not view.items:
        return view.shown_state
    target = f"{view.remote}/{view.target}" if view.remote else view.target
    undone = f", {len(view.undone)} undone" if view.undone else ""
    return f"{len(view.landed)} of {len(view.items)} landed on {target}{undone}"


def proposals(waiting: Sequence[ProposalView]) -> Iterator[Text]:
    for proposal in waiting:
        what = "to remove" if proposal.remove else f"for {', '.join(proposal.roles) or 'every role'}"
        yield line(f"{proposal.id}, a proposed standard {what}: {proposal.text}", "yellow")
        if proposal.why:
            yield line(short(proposal.why, 400), "dim", 2)
    if waiting:
        yield line("Decide with: remit standards promote ID, or: remit standards dismiss ID", "dim")


def next_lines(runs: Sequence[RunView], otherwise: str | None = None) -> Iterator[Text]:
    ways: list[Action] = [view.resume for view in runs if view.resume]
    for view in runs:
        ways += view.ways_out
        ways += [way for listed in view.items for way in listed.ways_out]
    ways += [asked.answer for view in runs for asked in view.questions if asked.answer]
    commands = list(dict.fromkeys(way.command for way in ways))
    if otherwise and not commands:
        commands = [otherwise]
    for number, command in enumerate(commands):
        yield Text.assemble("Next: " if number == 0 else "  or: ", line(command, "bold"))


def endings(runs: Sequence[RunView]) -> Iterator[Text]:
    for view in runs:
        yield line()
        yield from run(view, in_full=True)
    last = runs[-1]
    to_show = last.items[0].id if len(last.items) == 1 else last.id
    yield from next_lines(runs, f"remit show {to_show}")


def status(runs: Sequence[RunView]) -> Iterator[Text]:
    if not runs:
        yield line('No runs yet. Start one with: remit run "..."')
    for view in runs:
        yield from run(view, in_full=False)
        if view.resume:
            yield line("No Remit is working on this run.", "yellow")
        yield from next_lines([view])
        if view is not runs[-1]:
            yield line()


def matches(result: Matches) -> Iterator[Text]:
    for match in result.matches:
        yield _headline(match.id, match.state, match.title, match.commit)
        yield from (line(f"{place}: {excerpt}", "dim", 6) for place, excerpt in match.found_in.items())
    if not result.total:
        yield line("No item matches.")
    elif result.total > len(result.matches):
        yield line(f"The newest {len(result.matches)} of {result.total:,}. Add --all for the rest.", "dim")


def checks(results: Iterable[CheckView], *, in_full: bool = False) -> Iterator[Text]:
    for check in results:
        status = (f"{check.status:<5}", STATUS_STYLES[check.status])
        accepted = " (accepted)" if isinstance(check, JudgedCheck) and check.accepted else ""
        yield Text.assemble(f"  {check.name:<12} ", status, " ", line(short(check.detail + accepted, 600)))
        for image in check.images:
            yield line(image, "dim", 4)
        if check.status != "pass" or check.behaviour or (in_full and check.examples):
            output = check.output.strip().splitlines()
            if not (check.examples or check.behaviour):
                output = output[:_MOST_OUTPUT_LINES]
            for text in output:
                yield line(f"| {text}", "dim", 4)


def findings(views: Iterable[FindingView]) -> Iterator[Text]:
    for finding in views:
        yield line(f"{finding.place}: {finding.severity}: {short(finding.title)}", "red" if finding.blocks else "", 2)
        shown = "shown" if finding.shown else "not shown"
        yield line(f"{finding.id}, {shown}, {finding.standing}: {short(finding.why)}", "dim", 4)
        if finding.harm:
            yield line(finding.harm, indent=4)

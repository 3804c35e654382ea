"""Each fact in a line or a few."""

from collections.abc import Iterator
from typing import assert_never

from rich.text import Text

from remit.cli.terminal import STATUS_STYLES, duration, line
from remit.rules import facts, replanning
from remit.rules.jobs import JobKind
from remit.rules.replies import ItemPlan
from remit.rules.state import Run
from remit.rules.values import DEFECT_SHOWN, Change
from remit.rules.words import dollars, short

Remark = tuple[str, str, str]
"""Who acted, what they did, and the style to show it in."""


def narrate(entry: facts.Entry, run: Run) -> Iterator[Text]:
    """The lines that tell of one entry. `run` is as it was just after the entry."""
    scope = getattr(entry.fact, "item", None) or str(entry.run)
    remarks = _too_late(entry) if entry.late else _remarks(entry, run)
    for who, what, style in remarks:
        yield Text.assemble((f"{scope:<5} ", "dim"), f"{who:<11} ", line(short(what, 300), style))


def _too_late(entry: facts.Entry) -> Iterator[Remark]:
    who = facts.role_of(entry.task) if entry.task else "builder"
    fact = entry.fact
    if isinstance(fact, facts.Built | facts.Saved) and fact.change:
        yield who, f"was no longer wanted; its files are set aside as {fact.change.head[:12]}", "dim"
    elif entry.job:
        yield who, "was no longer wanted, so its result does not count", "dim"


def _remarks(entry: facts.Entry, run: Run) -> Iterator[Remark]:
    fact = entry.fact
    match fact:
        case facts.RunStarted():
            yield "owner", f"asks: {fact.request}", ""
        case facts.Configured():
            yield "owner", "changed the configuration", ""
        case facts.Started():
            if seat := fact.seat:
                why = f" ({seat.why})" if seat.departs_from_the_table else ""
                yield seat.role, f"starts on {seat.agent}{why}", "dim"
        case facts.SeatEnded():
            tokens = f", {fact.tokens.total:,} tokens" if fact.tokens else ""
            yield fact.seat.role, f"{fact.model}, {duration(fact.seconds)}{tokens}, {dollars(fact.cost_usd)}", "dim"
            if fact.swapped:
                swap = f"asked for {fact.seat.model}, and the provider answered with {fact.served}"
                yield fact.seat.role, swap, "yellow"
        case facts.Failed():
            yield facts.role_of(fact.task), f"{fact.failure.kind}: {fact.failure.text}", "red"
            if fact.task == "lead" and not fact.item and run.items and not replanning.is_due(run):
                yield "remit", "the plan stays as it was, and the builders get your words as they are", "yellow"
        case facts.HostRefused():
            yield "network", run.settings.refusal_of(fact.host), "yellow"
        case facts.Baselined():
            yield "checks", "the base's tests run", ""
        case facts.Planned():
            yield from _planned(fact.by, run.id, fact.reply.items)
            if not fact.reply.items:
                yield fact.by, f"plans nothing. {fact.reply.summary}", "yellow"
        case facts.ExamplesTried():
            if fact.all_pass:
                yield "checks", "every example already passes on the base, so the plan goes back to the lead", "yellow"
        case facts.Attacked():
            for claim in fact.reply.findings:
                yield "contrarian", f"objects: {claim.title}", ""
            if not fact.reply.findings:
                yield "contrarian", "has no objection", ""
        case facts.Rethought():
            yield from _rethought(fact, run)
        case facts.Replanned():
            yield from _replanned(fact)
        case facts.Researched():
            yield "researcher", fact.reply.recommendation or "has answered", ""
        case facts.Compared():
            yield "lead", f"finds that the answers {'agree' if fact.reply.agree else 'differ'}", ""
        case facts.Told():
            yield "owner", f"adds: {fact.text}", ""
        case facts.Taken():
            yield "owner", "takes the work over" if fact.folder else "gives it back", ""
        case facts.Stopped():
            yield "remit" if fact.quarantine else "owner", fact.why, "red"
        case facts.Built():
            yield from _built(fact, run)
        case facts.Saved():
            yield "builder", "was interrupted; its files are kept", "yellow"
        case facts.Supplied():
            yield fact.by, f"supplies {fact.commit[:7]} (+{fact.change.added} -{fact.change.removed})", ""
        case facts.Checked():
            yield from _checked(fact)
        case facts.Reviewed():
            yield from _review(fact, run)
        case facts.Probed():
            yield _probed(fact)
        case facts.Asked():
            yield fact.by, f"asks q{entry.seq}: {fact.question.text}", "yellow"
        case facts.Answered():
            yield "owner", f"answers {fact.question}: {fact.text}", ""
        case facts.Waived():
            yield "owner", f"waives {fact.gap}: {fact.why}", ""
        case facts.Retried():
            yield "owner", f"asks for another try. {fact.note}", ""
        case facts.Rebased():
            conflicts = f"conflicts in {', '.join(fact.conflicts)}" if fact.conflicts else "put on its new tip"
            yield "landing", f"{run.started.target} moved; {conflicts}", ""
        case facts.Tidied():
            yield "hooks", f"rewrote {', '.join(fact.paths)}", ""
        case facts.LeftOut():
            if fact.commits:
                yield "builder", f"left work outside its change; it is kept as {fact.commits[-1][:7]}", "yellow"
        case facts.EnvironmentChanged():
            yield "landing", "what you have installed has changed since the checks ran; testing again", ""
        case facts.CutShort():
            if fact.task != JobKind.RETEST.task:
                yield facts.role_of(fact.task), "was cut short", "dim"
        case facts.Retested() | facts.Landing() | facts.Adopted() | facts.Launched() | facts.WasParked():
            pass
        case facts.Landed():
            yield "landing", f"{fact.commit[:7]} is on {run.started.target}", "green"
        case facts.Obstructed():
            yield "landing", fact.text, "yellow"
        case facts.FollowedUp():
            about = f" on {', '.join(fact.findings)}" if fact.findings else ""
            yield "owner", f"follows up{about} in run {fact.run}. {fact.words}", ""
        case facts.RetroAsked():
            yield "owner", f"asks for a retrospective. {fact.correction}", ""
        case facts.Retrospected():
            for failure in fact.reply.failures:
                yield "steward", f"{failure.item}: {failure.root_cause}", ""
            if not fact.reply.failures:
                yield "steward", fact.reply.summary or "has nothing to add", ""
        case facts.Acted():
            yield "builder", f"changed {', '.join(fact.change.files) if fact.change else 'nothing'}", ""
            if fact.reply.question:
                yield "builder", f"asks: {fact.reply.question.text}", "yellow"
        case facts.Said():
            yield "owner", f"says: {fact.text}", ""
        case facts.Replied():
            yield "planner", fact.reply.text, ""
            if fact.reply.request:
                yield "planner", f"proposes: {fact.reply.request}", ""
        case facts.StandardDecided():
            yield "owner", f"{'promotes' if fact.promoted else 'dismisses'} {fact.proposal}: {fact.text}", ""
        case facts.StandardReopened():
            yield "owner", f"takes back the decision on {fact.proposal}", ""
        case _:
            yield from _pull_request(fact, run)


def _pull_request(fact: facts.PullFact, run: Run) -> Iterator[Remark]:
    match fact:
        case facts.Published():
            asked = f"; asks {', '.join(fact.reviewers)} to review" if fact.reviewers else ""
            yield "forge", f"{fact.commit[:7]} is in {fact.url}{asked}", "green"
        case facts.Observed():
            for comment in fact.comments:
                yield "forge", f"{comment.author} comments: {comment.text}", ""
            if fact.closed:
                yield "forge", "was closed", "yellow"
            elif fact.stale:
                yield "forge", "has gone stale", "yellow"
            elif fact.waits_for:
                yield "forge", fact.waits_for, "dim"
        case facts.CiFailed():
            where = " in the merge queue" if fact.in_the_queue else ""
            yield "forge", f"CI failed{where}: {', '.join(job.name for job in fact.jobs)}", "red"
        case facts.Dequeued():
            yield "forge", "it is taken out of the merge queue", "yellow"
        case facts.Shepherded():
            for response in fact.reply.comments:
                yield "shepherd", f"{response.action}: {response.text}", ""
        case facts.Merged():
            yield "forge", f"merged it as {fact.commit[:7]}", "green"
        case facts.Settled():
            if fact.red:
                yield "forge", f"{run.started.target} went red: {', '.join(fact.red)}", "red"
        case facts.Posted() | facts.BranchNamed():
            pass
        case _:
            assert_never(fact)


def _rethought(fact: facts.Rethought, run: Run) -> Iterator[Remark]:
    item = run.items[fact.item or ""]
    if item.parts:
        yield fact.by, f"splits it. {fact.reply.answer}", ""
        yield from _planned(fact.by, item.id, fact.reply.items)
    elif len(fact.reply.items) == 1:
        yield fact.by, f"amends it. {fact.reply.answer}", ""
    else:
        yield fact.by, f"keeps it as planned. {fact.reply.answer}", ""


def _replanned(fact: facts.Replanned) -> Iterator[Remark]:
    for id, plan in fact.amended.items():
        yield fact.by, f"amends {id}: {plan.title}", ""
    for plan in fact.added:
        yield fact.by, f"adds an item: {plan.title}", ""
    for id in fact.dropped:
        yield fact.by, f"drops {id}", ""
    if not (fact.amended or fact.added or fact.dropped):
        yield fact.by, "keeps the plan as it is", ""


def _built(fact: facts.Built, run: Run) -> Iterator[Remark]:
    if fact.refused:
        what = fact.refused
    elif fact.change is None:
        what = "changed nothing"
    elif run.items[fact.item or ""].builds.unchanged:
        what = "left the change as it was"
    else:
        what = _changed(fact.change)
    is_blocked = fact.reply.outcome == "blocked"
    if is_blocked:
        what += ", and is blocked"
    went_wrong = fact.refused or fact.change is None or is_blocked
    yield "builder", what, "yellow" if went_wrong else ""
    for rebuttal in fact.reply.rebuttals:
        yield "builder", f"disputes {rebuttal.finding}: {rebuttal.reason}", ""


def _checked(fact: facts.Checked) -> Iterator[Remark]:
    if passed := [check.name for check in fact.results if check.status == "pass"]:
        yield "checks", f"pass: {', '.join(passed)}", "green"
    for check in fact.results:
        if check.status != "pass" and (check.status != "skip" or check.is_caveat):
            yield "checks", f"{check.status}: {check.name}: {check.detail}", STATUS_STYLES[check.status]


def _probed(fact: facts.Probed) -> Remark:
    if fact.code is None:
        return "probe", f"{fact.finding} timed out", "yellow"
    if fact.code == 0:
        return "probe", f"{fact.finding} passes", "green"
    output = fact.output.strip().splitlines()
    last_line = f": {output[-1]}" if output else ""
    if fact.code == DEFECT_SHOWN:
        return "probe", f"{fact.finding} shows the defect{last_line}", "red"
    return "probe", f"{fact.finding} is broken (exit {fact.code}){last_line}", "yellow"


def _changed(change: Change) -> str:
    files = change.counted_files
    more = ", ..." if len(files) > 4 else ""
    return f"changed {', '.join(files[:4])}{more} (+{change.added} -{change.removed})"


def _planned(by: str, parent: str, items: tuple[ItemPlan, ...]) -> Iterator[Remark]:
    for number, item in enumerate(items, 1):
        yield by, f"plans {parent}.{number} ({item.kind}, {item.tier}): {item.title}", ""


def _review(fact: facts.Reviewed, run: Run) -> Iterator[Remark]:
    findings = run.items[fact.item or ""].findings.values()
    raised = [finding for finding in findings if finding.gate == fact.gate and finding.current]
    if not raised and not fact.reply.question:
        yield fact.gate, "finds nothing", "green"
    for finding in raised:
        claim = finding.claim
        place = f"{claim.path}:{claim.line}" if claim.line else claim.path
        yield fact.gate, f"{finding.id}, {claim.severity}, {place}: {claim.title}", "yellow"
    for withdrawal in fact.reply.withdraws:
        yield fact.gate, f"withdraws {withdrawal.finding}: {withdrawal.reason}", ""
    for accepted in fact.reply.accepts:
        yield fact.gate, f"accepts the {accepted.check} flag on {accepted.path}: {accepted.reason}", ""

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

PROBE_RESULTS: dict[int | None, tuple[str, str]] = {0: ("passes", "green"), DEFECT_SHOWN: ("shows the defect", "red")}

Said = tuple[str, str, str]


def narrate(entry: facts.Entry, run: Run) -> Iterator[Text]:
    """`run` is as it was just after the entry."""
    scope = getattr(entry.fact, "item", None) or str(entry.run)
    for who, what, style in _too_late(entry) if entry.late else _said(entry, run):
        yield Text.assemble((f"{scope:<5} ", "dim"), f"{who:<11} ", line(short(what, 300), style))


def _too_late(entry: facts.Entry) -> Iterator[Said]:
    who = entry.job.split("/")[1].partition(":")[0] if entry.job else "builder"
    if isinstance(fact := entry.fact, facts.Built | facts.Saved) and fact.change:
        yield who, f"was no longer wanted; its files are set aside as {fact.change.head[:12]}", "dim"
    elif entry.job:
        yield who, "was no longer wanted, so its result does not count", "dim"


def _said(entry: facts.Entry, run: Run) -> Iterator[Said]:
    match fact := entry.fact:
        case facts.RunStarted():
            yield "owner", f"asks: {fact.request}", ""
        case facts.Configured():
            yield "owner", "changed the configuration", ""
        case facts.Started():
            if seat := fact.seat:
                yield (
                    seat.role,
                    f"starts on {seat.agent}" + ("" if seat.why == "the table" else f" ({seat.why})"),
                    "dim",
                )
        case facts.SeatEnded():
            tokens = f", {fact.tokens.total:,} tokens" if fact.tokens else ""
            yield fact.seat.role, f"{fact.model}, {duration(fact.seconds)}{tokens}, {dollars(fact.cost_usd)}", "dim"
            if fact.swapped:
                yield (
                    fact.seat.role,
                    f"asked for {fact.seat.model}, and the provider answered with {fact.served}",
                    "yellow",
                )
        case facts.Failed():
            yield fact.task.partition(":")[0], f"{fact.failure.kind}: {fact.failure.text}", "red"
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
            objections = [f"objects: {claim.title}" for claim in fact.reply.findings]
            yield from (("contrarian", text, "") for text in objections or ["has no objection"])
        case facts.Rethought():
            item = run.items[fact.item or ""]
            what = "splits it" if item.parts else "amends it" if len(fact.reply.items) == 1 else "keeps it as planned"
            yield fact.by, f"{what}. {fact.reply.answer}", ""
            yield from _planned(fact.by, item.id, fact.reply.items if item.parts else ())
        case facts.Replanned():
            said = [f"amends {id}: {plan.title}" for id, plan in fact.amended.items()]
            said += [f"adds an item: {plan.title}" for plan in fact.added]
            said += [f"drops {id}" for id in fact.dropped]
            yield from ((fact.by, text, "") for text in said or ["keeps the plan as it is"])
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
            change, trouble = fact.change, fact.refused or (not fact.change and "changed nothing")
            size = "left the change as it was" if run.items[fact.item or ""].builds.unchanged else _changed(change)
            blocked = ", and is blocked" if fact.reply.outcome == "blocked" else ""
            yield "builder", f"{trouble or size}{blocked}", "yellow" if trouble or blocked else ""
            for rebuttal in fact.reply.rebuttals:
                yield "builder", f"disputes {rebuttal.finding}: {rebuttal.reason}", ""
        case facts.Saved():
            yield "builder", "was interrupted; its files are kept", "yellow"
        case facts.Supplied():
            yield fact.by, f"supplies {fact.commit[:7]} (+{fact.change.added} -{fact.change.removed})", ""
        case facts.Checked():
            if passed := [check.name for check in fact.results if check.status == "pass"]:
                yield "checks", f"pass: {', '.join(passed)}", "green"
            for check in fact.results:
                if check.status != "pass" and (check.status != "skip" or check.is_caveat):
                    yield "checks", f"{check.status}: {check.name}: {check.detail}", STATUS_STYLES[check.status]
        case facts.Reviewed():
            yield from _review(fact, run)
        case facts.Probed():
            broken = "timed out" if fact.code is None else f"is broken (exit {fact.code})"
            what, style = PROBE_RESULTS.get(fact.code, (broken, "yellow"))
            last = fact.output.strip().splitlines()[-1:] if fact.code else []
            yield "probe", ": ".join([f"{fact.finding} {what}", *last]), style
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
                yield fact.task.partition(":")[0], "was cut short", "dim"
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
            yield from (("steward", f"{one.item}: {one.root_cause}", "") for one in fact.reply.failures)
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


def _pull_request(fact: facts.PullFact, run: Run) -> Iterator[Said]:
    match fact:
        case facts.Published():
            asked = f"; asks {', '.join(fact.reviewers)} to review" if fact.reviewers else ""
            yield "forge", f"{fact.commit[:7]} is in {fact.url}{asked}", "green"
        case facts.Observed():
            yield from (("forge", f"{one.author} comments: {one.text}", "") for one in fact.comments)
            if what := "was closed" if fact.closed else "has gone stale" if fact.stale else fact.waits_for:
                yield "forge", what, "yellow" if fact.closed or fact.stale else "dim"
        case facts.CiFailed():
            where = " in the merge queue" if fact.in_the_queue else ""
            yield "forge", f"CI failed{where}: {', '.join(job.name for job in fact.jobs)}", "red"
        case facts.Dequeued():
            yield "forge", "it is taken out of the merge queue", "yellow"
        case facts.Shepherded():
            yield from (("shepherd", f"{one.action}: {one.text}", "") for one in fact.reply.comments)
        case facts.Merged():
            yield "forge", f"merged it as {fact.commit[:7]}", "green"
        case facts.Settled():
            if fact.red:
                yield "forge", f"{run.started.target} went red: {', '.join(fact.red)}", "red"
        case facts.Posted() | facts.BranchNamed():
            pass
        case _:
            assert_never(fact)


def _changed(change: Change | None) -> str:
    if change is None:
        return ""
    files = change.counted_files
    more = ", ..." if len(files) > 4 else ""
    return f"changed {', '.join(files[:4])}{more} (+{change.added} -{change.removed})"


def _planned(by: str, parent: str, items: tuple[ItemPlan, ...]) -> Iterator[Said]:
    for number, item in enumerate(items, 1):
        yield by, f"plans {parent}.{number} ({item.kind}, {item.tier}): {item.title}", ""


def _review(fact: facts.Reviewed, run: Run) -> Iterator[Said]:
    raised = [one for one in run.items[fact.item or ""].findings.values() if one.gate == fact.gate and one.current]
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

"""How questions and the owner's commands change a run."""

from remit.rules import budget, facts, findings, gates, questions, rounds, teams
from remit.rules.fold import pulls, work
from remit.rules.fold.planning import MOST_RETHINKS
from remit.rules.gaps import failed_checks, failures_of, needs_a_builder
from remit.rules.item.candidate import Waiver
from remit.rules.item.hold import Hold, Quarantined, Stopped, Taken
from remit.rules.item.landing import Obstructed, Queued
from remit.rules.state import Inquiry, Item, Run, family, run_of

STOPPED = "stopped by the owner"


def configured(run: Run, fact: facts.Configured) -> None:
    budget.configure(run, fact.settings.limits)
    if (fact.settings.sandbox, fact.settings.project.services) != (run.settings.sandbox, run.settings.project.services):
        run.refused_hosts = []
    run.configured = fact
    _wake(run)
    for item in run.leaves:
        work.raise_tier(item)


def drop_needless_budget_question(run: Run) -> None:
    for inquiry in run.open_inquiries:
        if inquiry.asked.about == questions.BUDGET:
            going = [item for item in run.leaves if not (item.landed or item.is_stopped)]
            nothing_goes_on = bool(run.items) and not going
            inquiry.moot = nothing_goes_on or not budget.exhausted(run)


def _wake(scope: Run | Item) -> None:
    """An item that was at rest must take its paths again, and no longer counts as just tested for its turn to land."""
    for member in family(scope):
        if isinstance(member, Item) and not member.running:
            member.holding_since = None
        if isinstance(member, Item) and isinstance(member.landing, Queued):
            member.landing = None


def asked(scope: Run | Item, fact: facts.Asked, seq: int) -> None:
    inquiry = Inquiry(f"q{seq}", fact, None)
    if isinstance(scope, Item):
        inquiry.change = scope.change.id if scope.change else None
        inquiry.failures = failures_of(scope, fact.about or "")
        within_the_item = fact.question.topic == "other" and fact.by != teams.planner(scope)
        inquiry.for_lead = within_the_item and scope.rethinks.count < MOST_RETHINKS and scope.run.lands
    scope.inquiries.append(inquiry)


def answered(scope: Run | Item, fact: facts.Answered) -> None:
    inquiry = next((inquiry for inquiry in scope.open_inquiries if inquiry.id == fact.question), None)
    if inquiry is None:
        return
    inquiry.answer = fact
    about = inquiry.asked.about or ""
    _wake(scope)
    if about in questions.MAY_STOP and fact.option == questions.STOP:
        _hold(scope, Stopped(STOPPED))
    elif about == questions.BUDGET:
        budget.top_up(run_of(scope), inquiry.asked, fact)
    elif isinstance(scope, Run):
        if about in (questions.PLAN, questions.TRUST):
            _settle(scope, about, fact.option)
    elif about == questions.SPLIT:
        scope.plan = scope.plan.but(split=False)
    elif about in questions.CORRECTABLE and fact.option is None:
        told(scope, fact.text)
    elif about.startswith(questions.COMMENT):
        pulls.answered(scope, inquiry, fact)
    elif about.startswith("finding:") and fact.option != findings.LET_IT_LAND:
        # The owner asked for a fix, so there must be a round left for it.
        scope.rounds.blocked = min(scope.rounds.blocked, findings.LAST_ROUND - 2)


def _settle(run: Run, about: str, option: int | None) -> None:
    if option is None:
        run.replan = True
        return
    run.settled.add(about)
    if about == questions.TRUST and option == questions.GO_ON and run.draft:
        proposed = run.draft.reply
        project = run.settings.project
        project = project.but(test=proposed.test, setup=project.setup or proposed.setup)
        run.configured = run.configured.but(settings=run.settings.but(project=project))


def waived(item: Item, fact: facts.Waived) -> None:
    if item.candidate is None or item.candidate.change.id != fact.change:
        return
    item.candidate.waivers[fact.gap] = Waiver(fact.why, failures_of(item, fact.gap))
    _wake(item)
    for inquiry in item.open_inquiries:
        inquiry.moot = inquiry.asked.about == fact.gap


def start_afresh(item: Item) -> None:
    """A fresh set of attempts. Checks that have failed run again, since the owner may have mended their cause."""
    if gates.blocked(item):
        work.close_round(item)
    _wake(item)
    item.failures.clear()
    item.builds.failed = 0
    item.builds.gave_up = False
    item.rounds.blocked = 0
    item.rounds.blocked_changes = set()
    item.rethinks.count = 0
    item.rethinks.due = None
    item.rethinks.is_private = False
    if item.pull:
        item.pull.ci_fixes = 0
    if item.is_stopped:
        item.hold = None
    if isinstance(item.landing, Obstructed):
        item.landing = None
    if item.candidate and failed_checks(item):
        item.candidate.checks = None


def retried(scope: Run | Item, fact: facts.Retried) -> None:
    if fact.note:
        scope.notes.append(fact.note)
    if isinstance(scope, Run):
        scope.failures.clear()
        scope.hold = None
        scope.replan = scope.replan or not (scope.draft and scope.draft.reply.items)
        return
    stuck = _why_stuck(scope)
    if scope.builds.owed or failed_checks(scope):
        work.treat_as_any_change(scope)
    start_afresh(scope)
    pulls.retried(scope)
    if stuck:
        scope.rethinks.due = f"The item was parked: {stuck}. The owner asks for another try. Find out what went wrong."


def _why_stuck(item: Item) -> str | None:
    """Failed builds are no reason to rethink a change that the owner has since let through."""
    if not needs_a_builder(item):
        return None
    return "the builder gave up" if item.builds.gave_up else rounds.no_more_builds(item)


def told(item: Item, text: str) -> None:
    start_afresh(item)
    item.notes.append(text)
    ask_for_more(item)
    item.awaits_replanning = True
    item.run.unplanned.append(facts.Told(item=item.id, text=text))
    item.run.failures.pop("lead", None)
    interrupt(item.run)


def ask_for_more(item: Item) -> None:
    """What is wanted has changed, so the builder works again and the gates judge anew."""
    interrupt(item)
    item.times_told += 1
    item.builds.owed = work.AMENDED
    item.builds.message_is_stale = True
    item.research = {}
    item.comparison = None
    item.attack = None
    work.treat_as_any_change(item)
    if item.pull:
        item.pull.fenced = False
    for inquiry in item.open_inquiries:
        inquiry.moot = inquiry.asked.about is not None


def taken(item: Item, fact: facts.Taken) -> None:
    _hold(item, Taken(fact.folder) if fact.folder else None)
    _wake(item)


def stopped(scope: Run | Item, fact: facts.Stopped) -> None:
    if fact.retro:
        interrupt(scope)
        run_of(scope).retro = "held"
    else:
        _hold(scope, Quarantined(fact.why) if fact.quarantine else Stopped(fact.why))


def _hold(scope: Run | Item, hold: Hold) -> None:
    """Holds the scope. For a run with items, it holds each item that has not landed and is not held already."""
    run_of(scope).retro = "held"
    interrupt(scope)
    for inquiry in scope.open_inquiries:
        inquiry.moot = True
    if isinstance(scope, Run) and scope.items:
        for item in scope.leaves:
            if not (item.landed or item.hold):
                _hold(item, hold)
        return
    scope.hold = hold
    if isinstance(scope, Item) and isinstance(scope.landing, Obstructed):
        scope.landing = None


def interrupt(scope: Run | Item) -> None:
    """A seat stays listed as running until its files are saved. Another job may have died with its Remit."""
    scope.interruptions += 1
    scope.running = {task: entry for task, entry in scope.running.items() if getattr(entry.fact, "seat", None)}

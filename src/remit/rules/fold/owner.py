"""How questions and the owner's commands change a run."""

from remit.rules import budget, facts, findings, gates, questions, rounds, teams
from remit.rules.fold import pulls, work
from remit.rules.fold.planning import MOST_RETHINKS
from remit.rules.gaps import failed_checks
from remit.rules.state import Inquiry, Item, Run, run_of
from remit.rules.steps import step


def configured(run: Run, fact: facts.Configured) -> None:
    if fact.settings.limits.budget_usd != run.settings.limits.budget_usd:
        run.budget_usd = fact.settings.limits.budget_usd
    run.configured = fact


def drop_needless_budget_question(run: Run) -> None:
    for inquiry in (one for one in run.open_inquiries if one.asked.about == questions.BUDGET):
        going = [item for item in run.leaves if not (item.landed or item.stopped)]
        inquiry.moot = not budget.exhausted(run) or bool(run.items and not going)


def release_paths(run: Run) -> None:
    """An item that was at rest gave up its paths, and must take them again when the owner wakes it."""
    for item in run.items.values():
        if item.holding_since and "builder" not in item.running and step(item).at_rest:
            item.holding_since = None


def asked(scope: Run | Item, fact: facts.Asked, seq: int) -> None:
    inquiry = Inquiry(f"q{seq}", fact, None)
    if isinstance(scope, Item):
        inquiry.change = scope.change.id if scope.change else None
        within_the_item = fact.question.topic == "other" and fact.by != teams.planner(scope)
        inquiry.for_lead = within_the_item and scope.rethinks < MOST_RETHINKS and not scope.run.started.review_only
    scope.inquiries.append(inquiry)


def answered(scope: Run | Item, fact: facts.Answered) -> None:
    run = run_of(scope)
    inquiry = next((one for one in scope.open_inquiries if one.id == fact.question), None)
    if inquiry is None:
        return
    inquiry.answer, about = fact, inquiry.asked.about
    if about in questions.MAY_STOP and fact.option == questions.STOP:
        stop(scope, "stopped by the owner")
    elif about == questions.BUDGET:
        budget.top_up(run, fact)
    elif isinstance(scope, Run) and about in (questions.PLAN, questions.TRUST):
        _settle(scope, about, fact.option)
    elif isinstance(scope, Item) and about == questions.SPLIT:
        scope.plan = scope.plan.but(split=False)
    elif isinstance(scope, Item) and about in questions.CORRECTABLE and fact.option is None:
        told(scope, fact.text)
    elif isinstance(scope, Item) and (about or "").startswith(questions.COMMENT):
        pulls.answered(scope, inquiry, fact)
    elif isinstance(scope, Item) and (about or "").startswith("finding:") and fact.option != findings.LET_IT_LAND:
        # The owner asked for a fix, so there must be a round left for it.
        scope.blocked_rounds = min(scope.blocked_rounds, findings.LAST_ROUND - 2)


def _settle(run: Run, about: str, option: int | None) -> None:
    if option is None:
        run.replan = True
        return
    run.settled.add(about)
    if about == questions.TRUST and option == questions.GO_ON and run.draft:
        proposed, project = run.draft.reply, run.settings.project
        project = project.but(test=proposed.test, setup=project.setup or proposed.setup)
        run.configured = run.configured.but(settings=run.settings.but(project=project))


def waived(item: Item, fact: facts.Waived) -> None:
    item.waivers[fact.change, fact.gap] = fact.why
    for inquiry in item.open_inquiries:
        inquiry.moot = inquiry.asked.about == fact.gap


def start_afresh(item: Item) -> None:
    if gates.blocked(item):
        work.close_round(item)
    item.failures.clear()
    item.blocked_changes.clear()
    item.failed_builds = item.blocked_rounds = item.rethinks = 0
    item.gave_up = item.quarantined = False
    if item.pull:
        item.pull.ci_fixes = 0
    item.obstruction = item.stopped = item.rethink = None
    if failed_checks(item):
        item.checks = None


def retried(scope: Run | Item, fact: facts.Retried) -> None:
    scope.notes += [fact.note] if fact.note else []
    if isinstance(scope, Run):
        scope.failures.clear()
        scope.stopped, scope.replan = None, scope.replan or not (scope.draft and scope.draft.reply.items)
        return
    stuck = "the builder gave up" if scope.gave_up else rounds.no_more_builds(scope)
    if scope.reverts and (scope.owed or failed_checks(scope)):
        _no_longer_a_plain_revert(scope)
    start_afresh(scope)
    pulls.retried(scope)
    if stuck:
        scope.rethink = f"The item was parked: {stuck}. The owner asks for another try. Find out what went wrong."


def told(item: Item, text: str) -> None:
    _interrupt(item)
    start_afresh(item)
    item.notes.append(text)
    if item.pull:
        item.pull.fenced = False
    item.unheard, item.owed = True, work.AMENDED
    item.research, item.comparison, item.attack = {}, None, None
    _no_longer_a_plain_revert(item)
    for inquiry in item.open_inquiries:
        inquiry.moot = inquiry.asked.about is not None


def _no_longer_a_plain_revert(item: Item) -> None:
    if item.reverts:
        item.reverts, item.checks = False, None


def taken(item: Item, fact: facts.Taken) -> None:
    stop(item, "")
    item.stopped, item.taken = None, fact.folder


def stopped(scope: Run | Item, fact: facts.Stopped) -> None:
    if fact.retro:
        _interrupt(scope)
        run_of(scope).retro = "held"
    else:
        stop(scope, fact.why, quarantine=fact.quarantine)


def stop(scope: Run | Item, why: str, *, quarantine: bool = False) -> None:
    run_of(scope).retro = "held"
    for one in scope.scopes if isinstance(scope, Run) else [scope]:
        _interrupt(one)
        if not (isinstance(one, Run) and one.items):
            one.stopped = why
        for inquiry in one.open_inquiries:
            inquiry.moot = True
        if isinstance(one, Item):
            one.quarantined, one.obstruction = quarantine, None


def _interrupt(scope: Run | Item) -> None:
    """A seat records its own end. Other jobs that are cut short record nothing."""
    scope.interruptions += 1
    scope.running = {task: entry for task, entry in scope.running.items() if getattr(entry.fact, "seat", None)}

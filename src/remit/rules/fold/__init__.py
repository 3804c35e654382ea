"""From facts to state, one entry at a time. It never asks what should run next, so old facts keep their meaning."""

from remit.rules import budget, facts, modes
from remit.rules.facts import Entry
from remit.rules.fold import format_1, held_out, landing, learning, owner, planning, pulls, replanning, work
from remit.rules.state import Item, Run, State, run_of

FIRST_PAUSE_SECONDS = 30

_ABOUT_THE_WORK = facts.Built | facts.Saved | facts.Checked | facts.Reviewed | facts.Probed | facts.Rebased
_JUDGEMENT = facts.Checked | facts.Reviewed | facts.Probed | facts.Answered | facts.Waived | facts.Retried


def apply(state: State, entry: Entry) -> None:
    fact = entry.fact
    if isinstance(fact, facts.RunStarted):
        _start(state, fact, entry)
        return
    run = state[entry.run]
    if isinstance(fact, facts.Configured):
        owner.configured(run, fact)
    else:
        _fold_into(run.items[fact.item] if fact.item else run, fact, entry)
    owner.drop_needless_budget_question(run)
    if entry.version == 1 and format_1.had_adopted_its_plan(run):
        planning.adopted(run)


def _fold_into(scope: Run | Item, fact: facts.ItemFact, entry: Entry) -> None:
    # Format 1 did not mark results as late, not even those that came after the landing.
    after_the_end = isinstance(scope, Item) and scope.landed and isinstance(fact, _ABOUT_THE_WORK)
    counts = not (entry.late or after_the_end)
    if counts:
        learning.note_setback(scope, fact, entry.seq)
        _apply(scope, fact, entry)
        if isinstance(scope, Item) and isinstance(fact, _JUDGEMENT):
            landing.note_judgement(scope, entry.seq)
    if entry.task:
        _job_ended(scope, entry.task, has_succeeded=counts and not isinstance(fact, facts.Failed))
    if isinstance(scope, Item) and not scope.is_sealed:
        work.remember_what_blocked(scope)
        if isinstance(fact, facts.Reviewed | facts.Probed | facts.Answered):
            learning.note_rejection(scope)


def _start(state: State, fact: facts.RunStarted, entry: Entry) -> None:
    limit = fact.settings.limits.budget_usd if fact.budget_usd is None else fact.budget_usd
    run = Run(id=str(entry.run), started=fact, at=entry.at, configured=fact, budget=limit)
    state[entry.run] = run
    if isinstance(fact.mode, modes.Undo):
        earlier = state.get(int(fact.mode.item.partition(".")[0]))
        if earlier:
            run.undoes = earlier.items[fact.mode.item]
            earlier.undos.append(run)


def _job_ended(scope: Run | Item, task: str, *, has_succeeded: bool) -> None:
    scope.results[task] += 1
    scope.running.pop(task, None)
    if has_succeeded:
        scope.failures.pop(task, None)


def _apply(scope: Run | Item, fact: facts.ItemFact, entry: Entry) -> None:
    run = run_of(scope)
    match fact:
        case facts.Started():
            scope.running[fact.task] = entry
            run.launched = True
            if isinstance(scope, Item) and fact.seat:
                work.seated(scope, fact.task, fact.seat, entry.seq)
        case facts.SeatEnded():
            scope.seats.append(fact)
            run.spent = run.spent.plus(fact)
            scope.running.pop(fact.task, None)
        case facts.CutShort():
            scope.running.pop(fact.task, None)
        case facts.HostRefused():
            run.refused_hosts.append(fact.host)
        case facts.Failed():
            _failed(scope, fact, entry.at)
        case facts.Launched():
            run.launched = True
        case facts.Baselined():
            run.baselined = True
        case facts.Planned():
            planning.planned(run, fact)
        case facts.Adopted():
            planning.adopted(run)
        case facts.Replanned():
            replanning.replanned(run, fact)
        case facts.Told(item=None):
            replanning.told(run, fact)
        case facts.Attacked():
            planning.attacked(scope, fact)
        case facts.Asked():
            owner.asked(scope, fact, entry.seq)
        case facts.Answered():
            owner.answered(scope, fact)
        case facts.WasParked():
            scope.setbacks |= scope.parking(fact.why)
        case facts.Retried():
            owner.retried(scope, fact)
        case facts.Stopped():
            owner.stopped(scope, fact)
        case facts.RetroAsked():
            learning.asked(scope, fact)
            if fact.budget_usd:
                budget.set_total(run, fact.budget_usd)
        case facts.Retrospected():
            learning.retrospected(run, fact)
        case facts.StandardDecided():
            run.decided[fact.proposal] = fact
        case facts.StandardReopened():
            run.decided.pop(fact.proposal, None)
        case facts.Said():
            run.talk.append((fact, None))
            run.failures = {}
            run.hold = None
        case facts.Replied():
            run.talk[-1] = (run.talk[-1][0], fact.reply)
        case _:
            assert isinstance(scope, Item)
            _apply_to_an_item(scope, fact, entry.at)


def _apply_to_an_item(item: Item, fact: facts.ItemFact, at: float) -> None:
    match fact:
        case facts.Rethought():
            planning.rethought(item, fact)
        case facts.ExamplesTried():
            held_out.tried(item, fact)
        case facts.Researched():
            item.research[fact.task] = fact.reply
        case facts.Compared():
            item.comparison = fact.reply
        case facts.Built():
            work.built(item, fact)
        case facts.Saved():
            work.saved(item, fact)
        case facts.LeftOut():
            work.left_out(item, fact)
        case facts.Tidied():
            work.tidied(item, fact)
        case facts.Supplied():
            if fact.by == "owner":
                owner.start_afresh(item)
            if fact.by == "person":
                pulls.pushed(item, fact.commit, at)
            work.supplied(item, fact)
        case facts.Acted():
            work.acted(item, fact)
        case facts.Checked():
            work.checked(item, fact)
        case facts.Retested():
            landing.retested(item, fact)
        case facts.Reviewed():
            work.reviewed(item, fact)
        case facts.Probed():
            work.probed(item, fact)
        case facts.Waived():
            owner.waived(item, fact)
        case facts.Told():
            owner.told(item, fact.text)
        case facts.FollowedUp():
            item.followed_up.append(fact)
        case facts.Taken():
            owner.taken(item, fact)
        case facts.Rebased() | facts.EnvironmentChanged() | facts.Landing() | facts.Obstructed() | facts.Landed():
            landing.apply(item, fact)
        case _:
            assert isinstance(fact, facts.PullFact)
            pulls.apply(item, fact, at)


def _failed(scope: Run | Item, fact: facts.Failed, at: float) -> None:
    failures = scope.failures.setdefault(fact.task, [])
    if fact.failure.kind == "limit" and fact.agent:
        backoff_end = at + FIRST_PAUSE_SECONDS * 2 ** len(failures)
        run_of(scope).paused[fact.agent] = max(fact.failure.until or backoff_end, at + 1)
    failures.append(fact.failure)
    if isinstance(scope, Item):
        planning.go_on_without_the_lead(scope, fact.task)
    else:
        replanning.go_on_without_the_lead(scope, fact.task)

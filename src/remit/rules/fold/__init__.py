"""From facts to state, one entry at a time."""

from remit.rules import facts
from remit.rules.facts import Entry
from remit.rules.fold import learning, owner, planning, pulls, work
from remit.rules.state import Item, Run, State, run_of

FIRST_PAUSE_SECONDS = 30


def apply(state: State, entry: Entry) -> None:
    fact = entry.fact
    if isinstance(fact, facts.RunStarted):
        limit = fact.settings.limits.budget_usd if fact.budget_usd is None else fact.budget_usd
        state[entry.run] = Run(id=str(entry.run), started=fact, at=entry.at, configured=fact, budget_usd=limit)
        return
    run = state[entry.run]
    if isinstance(fact, facts.Configured):
        owner.configured(run, fact)
        owner.drop_needless_budget_question(run)
        return
    scope = run.items[fact.item] if fact.item else run
    if isinstance(fact, facts.Answered | facts.Waived | facts.Retried | facts.Told | facts.Supplied):
        owner.release_paths(run)
    learning.before(scope, fact, entry.seq)
    _apply(scope, fact, entry)
    if entry.job:
        task = entry.job.split("/")[1]
        scope.results[task] += 1
        scope.running.pop(task, None)
        if not isinstance(fact, facts.Failed):
            scope.failures.pop(task, None)
    owner.drop_needless_budget_question(run)
    if isinstance(scope, Item):
        work.remember_what_blocked(scope)
        if isinstance(fact, facts.Reviewed | facts.Probed | facts.Answered):
            learning.note_rejection(scope)
    else:
        planning.adopt_if_settled(scope)


def _item(scope: Run | Item) -> Item:
    assert isinstance(scope, Item)
    return scope


def _apply(scope: Run | Item, fact: facts.ItemFact, entry: Entry) -> None:
    match fact:
        case facts.Started():
            scope.running[fact.task] = entry
            if isinstance(scope, Item) and fact.seat:
                _seated(scope, fact.task, fact.seat, entry.seq)
        case facts.SeatEnded():
            scope.seats.append(fact)
            scope.running.pop(fact.task, None)
        case facts.Failed():
            _failed(scope, fact, entry.at)
        case facts.Baselined():
            run_of(scope).baselined = True
        case facts.Planned():
            planning.planned(run_of(scope), fact)
        case facts.Attacked():
            planning.attacked(scope, fact)
        case facts.Rethought():
            planning.rethought(_item(scope), fact)
        case facts.Researched():
            _item(scope).research[fact.task] = fact.reply
        case facts.Compared():
            _item(scope).comparison = fact.reply
        case facts.Built():
            work.built(_item(scope), fact)
        case facts.Saved():
            work.saved(_item(scope), fact)
        case facts.Supplied():
            if fact.by == "owner":
                owner.start_afresh(_item(scope))
                _item(scope).checks = None
            if fact.by == "person":
                pulls.pushed(_item(scope), fact.commit, entry.at)
            work.supplied(_item(scope), fact)
        case facts.Checked():
            work.checked(_item(scope), fact)
        case facts.Reviewed():
            work.reviewed(_item(scope), fact)
        case facts.Probed():
            _item(scope).findings[fact.finding].probes.append(fact)
        case facts.Rebased():
            work.rebased(_item(scope), fact)
        case facts.Landing():
            _item(scope).intent = fact.commit
        case facts.Landed():
            _item(scope).intent, _item(scope).landed = None, fact.commit
            _item(scope).landed_by_hand, _item(scope).unsealed = fact.by_hand, fact.unsealed
            _item(scope).unshared = fact.unshared
        case facts.Obstructed():
            _item(scope).intent, _item(scope).obstruction = None, fact.text
        case facts.Asked():
            owner.asked(scope, fact, entry.seq)
        case facts.Answered():
            owner.answered(scope, fact)
        case facts.Waived():
            owner.waived(_item(scope), fact)
        case facts.Retried():
            owner.retried(scope, fact)
        case facts.Told():
            owner.told(_item(scope), fact.text)
        case facts.Taken():
            owner.taken(_item(scope), fact)
        case facts.Stopped():
            owner.stopped(scope, fact)
        case facts.RetroAsked():
            learning.asked(scope, fact)
        case facts.Retrospected():
            learning.retrospected(run_of(scope), fact)
        case facts.Acted():
            run_of(scope).acts.append(fact)
            _item(scope).builds.append(fact.reply)
            _item(scope).change, _item(scope).owed = fact.change or _item(scope).change, None
        case facts.Said():
            run_of(scope).talk.append((fact, None))
            scope.failures, scope.stopped = {}, None
        case facts.Replied():
            run_of(scope).talk[-1] = (run_of(scope).talk[-1][0], fact.reply)
        case facts.StandardDecided():
            run_of(scope).decided[fact.proposal] = fact
        case _:
            pulls.apply(_item(scope), fact, entry.at)


def _seated(item: Item, task: str, seat: facts.Seat, seq: int) -> None:
    item.contrarian |= task == "contrarian"
    if task != "builder":
        return
    item.seat_tier, item.holding_since = seat.tier, item.holding_since or seq
    if item.unheard:
        # Those verdicts and checks were given under another request.
        item.unheard, item.reviews, item.checks = False, {}, None


def _failed(scope: Run | Item, fact: facts.Failed, at: float) -> None:
    failures = scope.failures.setdefault(fact.task, [])
    if fact.failure.kind == "limit" and fact.agent:
        unknown = at + FIRST_PAUSE_SECONDS * 2 ** len(failures)
        run_of(scope).paused[fact.agent] = max(fact.failure.until or unknown, at + 1)
    failures.append(fact.failure)
    if isinstance(scope, Item):
        planning.go_on_without_the_lead(scope, fact.task)

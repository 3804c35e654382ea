"""A worker, a target and an owner around the real rules. It keeps its own account of what each result was made for."""

from dataclasses import dataclass

from support.chaos import Chaos
from support.story import Story, change

from remit.rules import facts, merge_queue, replanning, results, roster
from remit.rules.gaps import gaps
from remit.rules.item import decisions
from remit.rules.item.actions import Action, allowed
from remit.rules.jobs import Job, JobKind
from remit.rules.modes import PullRequests
from remit.rules.pull_values import Remote
from remit.rules.settings import Limits, Settings
from remit.rules.state import Item

REMOTE = Remote(name="origin", kind="gitea", api="api", web="web", slug="team/cart")
VERBS = ("retry", "take", "return", "tell", "stop", "undo", "follow-up", "resume")


@dataclass
class Flight:
    job: Job
    began_at: str | None
    seat: facts.Seat | None
    made: list | None
    """None for a landing that has not got to its end."""
    intent: str | None = None


class Simulation:
    def __init__(self, dice, about_to_land):
        self.dice, self.chaos, self.about_to_land = dice, Chaos(dice), about_to_land
        rarely = self.chaos.rarely
        self.story = Story(
            planned=False,
            settings=Settings(limits=Limits(budget_usd=dice.choice([None, None, 3]))),
            without=dice.choice([(), (), ("quality",)]),
            interactive=rarely(),
            pull_requests=PullRequests(remote=REMOTE) if rarely(0.25) else None,
        )
        self.run = self.story.run
        self.flights, self.delivered, self.on_target = {}, [], {}
        self.made_under = {}
        """By the identity of a fact: the commands, the variables, the standards and the owner's words at its start."""
        self.stopped = set()
        self.retests_used = 0
        self.trees = {}
        """Of the commits that have landed."""
        self.finds_news = {}
        """By the id of a job that looks at a resting pull request. One that finds none has no result."""

    def conditions(self, id):
        project = self.run.settings.project
        told = [entry for entry in self.story.entries if entry.fact.type == "told" and entry.fact.item == id]
        return {"test": project.test, "env": project.env, "standards": self.run.configured.standards, "told": len(told)}

    def scope(self, id):
        return self.run.items.get(id, self.run)

    def work(self):
        """One move of the worker's. False if there is none to make."""
        offered = [job for job in self.story.schedule.jobs if job.id not in self.flights and self.will_end(job)]
        if offered and (not self.flights or self.chaos.rarely(0.5)):
            self.start(self.dice.choice(offered))
        elif self.flights:
            self.advance(self.flights[self.dice.choice(sorted(self.flights))])
        elif self.story.schedule.wake:
            self.story.now = self.story.schedule.wake
        else:
            return False
        return True

    def will_end(self, job):
        return job.kind is not JobKind.NOTICE or self.finds_news.setdefault(job.id, self.chaos.rarely(0.3))

    def tree_at_the_tip(self):
        return self.trees.get(self.chaos.tip, self.chaos.tip)

    def retest(self, job, item):
        tree, assumptions = self.tree_at_the_tip(), []
        for other in self.story.schedule.ahead.get(item.id, ()):
            tree = other.change.tree if other.change.base == self.chaos.tip else f"{other.change.id} on {tree}"
            assumptions.append(facts.Assumption(item=other.id, head=other.head, tree=tree))
        [checked] = self.chaos.check(job, item, item.id)
        found = {} if self.chaos.rarely() else {"tree": f"{item.change.id} on {tree}", "checked": checked}
        self.made_under[id(checked)] = (checked, self.conditions(item.id) | {"tree": found.get("tree")})
        return [facts.Retested(item=item.id, assumptions=tuple(assumptions), base_tree=tree, **found)]

    def rebase(self, item):
        name = f"merged-{self.chaos.tip}" if self.chaos.rarely(0.2) else item.change.id
        conflicts = ("cart.py",) if self.chaos.rarely() else ()
        moved = change(name, item.change.files, self.chaos.tip).but(tree=f"{name} on {self.tree_at_the_tip()}")
        rebased = facts.Rebased(item=item.id, change=moved, conflicts=conflicts)
        retested = None if conflicts else merge_queue.checks_of(item, self.tree_at_the_tip(), moved.tree)
        if retested is None:
            return [rebased]
        checked, conditions = retested.but(head=moved.head), self.made_under[id(retested)][1]
        assert conditions["tree"] == moved.tree, "a retest of another tree is used"
        self.made_under[id(checked)] = (checked, conditions)
        self.retests_used += 1
        return [rebased, checked]

    def start(self, job):
        scope = self.scope(job.scope)
        item_id = scope.id if isinstance(scope, Item) else None
        seat = roster.seat(scope, job.role) if job.kind.is_seat else None
        if job.kind in (JobKind.PUBLISH, JobKind.WATCH) and not scope.landed:
            self.about_to_land(scope)
        if job.is_announced:
            self.story.add(facts.Started(item=item_id, task=job.task, seat=seat))
        if job.kind is JobKind.RETEST:
            made = self.retest(job, scope)
        else:
            made = None if job.kind is JobKind.LAND else self.chaos.of(job, scope)
        self.made_under |= {id(fact): (fact, self.conditions(job.scope)) for fact in made or ()}
        self.flights[job.id] = Flight(job, scope.head if item_id else None, seat, made)

    def advance(self, flight):
        if flight.made is None:
            self.land(flight, self.scope(flight.job.scope))
        elif self.story.schedule.wants(flight.job) or self.chaos.rarely(0.5):
            self.deliver(self.flights.pop(flight.job.id))
        else:
            self.cut_short(flight)

    def land(self, flight, item):
        """The steps of the real job, one at a time, so that anything can happen between them."""
        if flight.intent:
            self.move_the_target_to(flight, item)
        elif not self.story.schedule.wants(flight.job):
            self.cut_short(flight)
        elif item.pull and item.pull.merged:
            flight.made = [facts.Landed(item=item.id, commit="m", unsealed=bool(gaps(item)))]
        elif item.intent:
            flight.made = [self.settled(item)]
        elif item.change.base != self.chaos.tip:
            flight.made = self.rebase(item)
        else:
            self.about_to_land(item)
            flight.intent = f"commit-{len(self.story.entries)}"
            self.story.add(facts.Landing(item=item.id, commit=flight.intent))

    def move_the_target_to(self, flight, item):
        if self.chaos.rarely(0.2):
            flight.made = [facts.Obstructed(item=item.id, text="In the way.")]
        elif item.change.base != self.chaos.tip:
            flight.made = [facts.Landing(item=item.id, commit=None)]
        else:
            assert item.id not in self.stopped, "it lands after a stop"
            assert item.id not in self.on_target, "it lands twice"
            self.on_target[item.id] = self.chaos.tip = flight.intent
            self.trees[flight.intent] = item.change.tree
            flight.made = [facts.Landed(item=item.id, commit=flight.intent)]

    def settled(self, item):
        commit = self.on_target.get(item.id)
        return facts.Landed(item=item.id, commit=commit) if commit else facts.Landing(item=item.id, commit=None)

    def cut_short(self, flight):
        del self.flights[flight.job.id]
        files = [fact.change for fact in flight.made or () if isinstance(fact, facts.Built) and fact.change]
        saved = [facts.Saved(item=flight.job.scope, change=change) for change in files]
        ended = facts.CutShort(item=flight.job.scope if "." in flight.job.scope else None, task=flight.job.task)
        counted, late = results.judge(flight.job, flight.began_at, self.scope(flight.job.scope), [ended, *saved])
        self.story.add(*counted, late=late)

    def deliver(self, flight):
        job, made = flight.job, flight.made
        if flight.seat:
            made = [facts.SeatEnded(item=made[0].item, task=job.task, seat=flight.seat, cost_usd=0.25), *made]
        counted, late = results.judge(job, flight.began_at, self.scope(job.scope), made)
        self.story.add(*counted, job=job, late=late)
        self.delivered.append(flight)

    def crash(self):
        """The reply of a seat may be complete, and be read later."""
        self.delivered += [flight for flight in self.flights.values() if flight.seat]
        self.flights.clear()

    def deliver_again(self):
        if self.delivered:
            self.deliver(self.dice.choice(self.delivered[-5:]))

    def configure(self):
        project = self.run.settings.project
        project = self.dice.choice(
            [project.but(test=self.dice.choice("ab")), project.but(env={"MODE": self.dice.choice("ab")}), project]
        )
        standards = self.dice.choice([self.run.configured.standards] * 3 + ["Round half up."])
        self.story.add(facts.Configured(settings=self.run.settings.but(project=project), standards=standards))

    def everything_the_owner_could_type(self):
        for scope in self.run.scopes:
            is_item = isinstance(scope, Item)
            yield from (Action(verb, scope.id) for verb in (VERBS if is_item else ("retry", "stop", "tell")))
            yield from (Action("answer", scope.id, inquiry.id) for inquiry in scope.inquiries[-2:])
            named = {"check:x", "check:tests", "gate:security", *(gap.id for gap in gaps(scope))} if is_item else ()
            yield from (Action("waive", scope.id, gap) for gap in sorted(named))

    def offered(self):
        return [action for scope in self.run.scopes for action in allowed(scope)]

    def decide(self, action):
        """Returns whether it was accepted. As the real commands do, it first settles a landing that nobody is on."""
        scope = self.scope(action.scope)
        if isinstance(scope, Item) and scope.intent and not any(f.job.scope == scope.id for f in self.flights.values()):
            self.story.add(self.settled(scope))
        if decisions.refusal(scope, action):
            return False
        new = self.facts_of(action, scope)
        assert new or action.verb in ("undo", "follow-up", "resume", "tell"), (
            f"{action} is offered, and records nothing"
        )
        self.story.add(*new)
        for fact in new:
            if isinstance(fact, facts.Stopped) and not fact.retro:
                self.stopped.add(fact.item)
            elif isinstance(fact, facts.Retried | facts.Told | facts.Taken):
                self.stopped.discard(fact.item)
            if isinstance(fact, facts.Told) and not fact.item:
                self.stopped -= {item.id for item in self.run.leaves if not item.is_stopped}
        return True

    def facts_of(self, action, scope):
        id = scope.id if isinstance(scope, Item) else None
        match action.verb:
            case "retry":
                return decisions.retry(scope)
            case "resume":
                return [] if scope.intent else [facts.Retried(item=id)]
            case "stop":
                return decisions.stop(scope)
            case "answer":
                return [facts.Answered(item=id, question=action.about, text="So.", option=self.dice.choice([1, 1, 2]))]
            case "waive":
                return [facts.Waived(item=id, change=scope.change.id, gap=action.about, why="Known.")]
            case "tell":
                is_over = scope.landed if id else scope.items and not replanning.open_items(scope)
                return [] if is_over else [facts.Told(item=id, text="Otherwise.")]
            case "take":
                return [facts.Taken(item=id, folder="/here")]
            case "return":
                edited = [facts.Supplied(item=id, change=self.chaos.some_change(), commit="mine")]
                return [facts.Taken(item=id, folder=None), *(edited if self.chaos.rarely(0.7) else [])]
        return []

"""Whatever agents answer, in whatever order jobs end, and whenever the owner steps in."""

import random
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.story import Story, change, result
from support.world import finding, item, question

from remit.rules import facts, letters, outcome, paths, pulls, retro, roster
from remit.rules.fold import apply
from remit.rules.gaps import gaps
from remit.rules.pull_values import Comment, FailedJob, Remote
from remit.rules.replies import BuilderReply, GateReply, LeadReply, RethinkReply, RetroReply, ShepherdReply
from remit.rules.schedule import next_jobs
from remit.rules.settings import Limits, Settings
from remit.rules.steps import SEATED, step
from remit.rules.values import Failure

REMOTE = Remote(name="origin", kind="gitea", api="api", web="web", slug="team/cart")
FILES = [("cart.py",), ("a.py", "b.py"), ("README.md",), ("auth.py",)]


class Chaos:
    """Starts any job that the rules offer, and ends running ones in any order with any result."""

    def __init__(self, dice):
        self.dice, self.running, self.moves = dice, {}, 0
        limits = Limits(budget_usd=dice.choice([None, None, 3]))
        started = {"without": dice.choice([(), (), ("quality",)]), "interactive": self.rarely()}
        started["remote"] = REMOTE if self.rarely(0.35) else None
        self.story = Story(planned=False, settings=Settings(limits=limits), **started)

    def rarely(self, chance=0.1):
        return self.dice.random() < chance

    def move(self, owner):
        story = self.story
        offered = [job for job in story.schedule.jobs if job.id not in self.running]
        if owner and self.rarely(0.05 if offered or self.running else 1) and self.owner_acts():
            return True
        if offered and (not self.running or self.rarely(0.5)):
            job = self.dice.choice(offered)
            scope = story.run.items.get(job.scope, story.run)
            if job.kind in ("land", "publish", "watch") and not (scope.intent or (scope.pull and scope.pull.merged)):
                must_be_complete(story.entries, scope)
            _, seat = story.begin(job.task, job.scope)
            self.running[job.id] = (job, seat, self.outcome(job, scope))
        elif self.running:
            job, seat, new = self.running.pop(self.dice.choice(sorted(self.running)))
            ended = [facts.SeatEnded(item=new[0].item, task=job.task, seat=seat, cost_usd=0.25)] if seat else []
            story.add(*ended, *new, job=job)
        elif story.schedule.wake:
            story.now = story.schedule.wake
        else:
            return False
        return True

    def outcome(self, job, scope):
        dice, id = self.dice, job.scope if "." in job.scope else None
        if job.kind == "ask":
            return [job.asks]
        if self.rarely():
            agent = roster.seat(scope, job.role).agent if job.kind in SEATED else None
            failure = Failure(kind=dice.choice(["crash", "invalid", "timeout", "limit", "login"]), text="No.")
            return [facts.Failed(item=id, task=job.task, failure=failure, agent=agent)]
        return getattr(self, job.kind)(job, scope, id)

    def plan(self, job, run, id):
        count = self.dice.choice([0, 1, 1, 2, 3, 3])
        items = [
            item(
                paths=self.dice.choice(FILES),
                tier=self.dice.choice(["light"] * 5 + ["full"]),
                after=[k for k in range(1, n) if self.rarely(0.3)],
            )
            for n in range(1, count + 1)
        ]
        return [facts.Planned(reply=LeadReply.model_validate({"items": items}), by="lead")]

    def attack(self, job, scope, id):
        return [facts.Attacked(item=id, reply=GateReply(verdict="fix", findings=[finding()] * self.rarely(0.5)))]

    def rethink(self, job, scope, id):
        items = [item(paths=self.dice.choice(FILES)) for _ in range(self.dice.choice([0, 0, 1, 2]))]
        reply = RethinkReply(items=items, question=question() if self.rarely() else None)
        return [facts.Rethought(item=id, by="lead", reply=reply), *self.story.asked(reply, "lead", id)]

    def some_change(self):
        number = self.dice.randrange(len(FILES))
        return change(f"change-{number}", FILES[number])

    def build(self, job, item, id):
        if self.rarely(0.05):
            failed = facts.Failed(item=id, task="builder", failure=Failure(kind="crash", text="No."))
            return [facts.Saved(item=id, change=self.some_change()), failed]
        reply = BuilderReply.model_validate(
            {
                "outcome": "blocked" if self.rarely(0.05) else "done",
                "question": question(**{"class": self.dice.choice(["scope", "other"])}) if self.rarely() else None,
                "untestable": "Styling." if self.rarely() else None,
                "rebuttals": [{"finding": one, "reason": "No."} for one in [*item.findings, "x"] if self.rarely(0.3)],
            }
        )
        built = facts.Built(item=id, reply=reply, change=None if self.rarely() else self.some_change())
        return [built, *self.story.asked(reply, "builder", id)]

    def check(self, job, item, id):
        status = self.dice.choice(["pass"] * 6 + ["fail", "flag", "skip", "note"])
        risky = result("flag" if item.change.files == ("auth.py",) else "pass", "destructive", needs_confirmation=True)
        return [facts.Checked(item=id, head=item.change.head, results=(result(status, "x", paths=("cart.py",)), risky))]

    def review(self, job, item, id):
        dice = self.dice
        claims = [
            finding(
                title=dice.choice("abc"),
                severity=dice.choice(["low", "medium", "high", "critical"]),
                path=dice.choice(FILES)[0],
                probe=dice.choice([None, "one", "two"]),
                missing_test=self.rarely(),
            )
            for _ in range(dice.choice([0, 0, 0, 0, 1, 2]))
        ]
        reply = GateReply.model_validate(
            {
                "verdict": dice.choice(["pass", "fix"]),
                "findings": claims,
                "accepts": [{"check": "x", "path": "cart.py", "reason": "Fine."}] * self.rarely(0.5),
                "withdraws": [{"finding": one, "reason": "Wrong."} for one in item.findings if self.rarely()],
                "question": question() if self.rarely(0.03) else None,
            }
        )
        cited = tuple(dice.choice([None, None, "request", "rules"]) for _ in claims)
        reviewed = facts.Reviewed(
            item=id, gate=job.task, change=item.change, reply=reply, cited=cited, last_fix=dice.choice(FILES)
        )
        return [reviewed, *self.story.asked(reply, job.task, id, f"gate:{job.task}")]

    def probe(self, job, item, id):
        one = item.findings[job.task.removeprefix("probe:")]
        ran = {"code": self.dice.choice([0, 0, 42, 42, 1, None]), "clean_on_base": self.rarely(0.5)}
        return [facts.Probed(item=id, finding=one.id, tree=item.change.tree, script=one.claim.probe, **ran)]

    def publish(self, job, item, id):
        return [facts.Published(item=id, number=1, url="u", commit=item.change.head, change=item.change, evidence="")]

    def post(self, job, item, id):
        return [facts.Posted(item=id, digest=letters.of(item, step(item)).digest)]

    def watch(self, job, item, id):
        self.moves += 1
        if item.landed:
            return [facts.Settled(item=id)]
        assert item.pull.vouched == item.change.id
        moved, other = change(item.change.id, item.change.files, base=f"base-{self.moves}"), self.some_change()
        events = [
            facts.Observed(item=id, closed=self.rarely(0.3)),
            facts.Observed(item=id, comments=(Comment(id=str(self.moves), author="named", text="Why?"),)),
            facts.CiFailed(item=id, jobs=(FailedJob(name="lint", log=""),)),
            facts.Supplied(item=id, change=other, commit=other.head, by="person"),
            facts.Rebased(item=id, change=moved, must_update=self.rarely(0.5), conflicts=("a.py",) * self.rarely(0.3)),
            *(facts.Merged(item=id, commit="m", change=one) for one in (item.change, moved, other)),
        ]
        return [self.dice.choice(events)]

    def shepherd(self, job, item, id):
        said, action = item.pull.unheard[0], self.dice.choice(["fix", "answer", "ask", "none"])
        reply = ShepherdReply(comments=[{"comment": said.id, "action": action, "text": "So."}])
        asked = facts.Asked(item=id, question=question(), by="shepherd", about=f"comment:{said.id}")
        return [facts.Shepherded(item=id, reply=reply, quoted={said.id: "x"}), *[asked] * (action == "ask")]

    def land(self, job, item, id):
        if item.pull:
            return [facts.Landed(item=id, commit="m", unsealed=bool(gaps(item)))]
        if self.rarely(0.3):
            self.moves += 1
            name = f"merged-{self.moves}" if self.rarely(0.3) else item.change.id
            moved = change(name, item.change.files, base=f"base-{self.moves}")
            return [facts.Rebased(item=id, change=moved, conflicts=("cart.py",) * self.rarely(0.2))]
        if self.rarely():
            return [facts.Obstructed(item=id, text="In the way.")]
        return [facts.Landing(item=id, commit="c"), facts.Landed(item=id, commit="c")]

    def retro(self, job, run, id):
        covers = tuple(key for own in retro.missing(run).values() for key in own)
        return [facts.Retrospected(reply=RetroReply(summary="So."), covers=covers)]

    def owner_acts(self):
        """Types one of the commands that Remit offers, or waives some gap unasked."""
        story, steps = self.story, self.story.schedule.steps
        scopes = [scope for scope in story.run.scopes if scope.id in steps]
        ways = [way for scope in scopes for way in outcome.ways_out(scope, steps[scope.id])]
        ways += [f"remit waive {i.id} {g.id}" for i in story.run.items.values() for g in gaps(i) if g.waivable][:1]
        unfinished = [
            one.id for one in story.run.leaves if not (one.landed or one.intent or one.taken or pulls.is_merged(one))
        ]
        if unfinished and self.rarely(0.3):
            ways = [f"remit {self.dice.choice(['tell', 'take', 'stop'])} {self.dice.choice(unfinished)}"]
        if not ways:
            return False
        _, verb, *words = self.dice.choice(ways).split()
        if verb == "answer":
            [one] = [one for scope in story.run.scopes for one in scope.open_inquiries if one.id == words[0]]
            option = self.dice.choice([1, 1, 2])
            story.add(facts.Answered(item=one.asked.item, question=one.id, text="So.", option=option))
        elif verb == "waive":
            present = story.run.items[words[0]].change.id
            story.add(facts.Waived(item=words[0], change=present, gap=words[1], why="Known."))
        elif verb == "tell":
            story.add(facts.Told(item=words[0], text="Otherwise."))
        elif verb == "take":
            story.add(facts.Taken(item=words[0], folder="/here"))
        elif verb == "stop":
            story.add(facts.Stopped(item=words[0], why="Enough."))
        elif verb == "return":
            if not any(job.scope == words[0] for job, _, _ in self.running.values()):
                story.add(facts.Supplied(item=words[0], change=self.some_change(), commit="mine"))
        elif verb == "retry":
            story.add(facts.Retried(item=words[0] if "." in words[0] else None))
        else:
            story.add(*(facts.Retried(item=one.id) for one in story.run.items.values() if one.obstruction))
        return True


def must_be_complete(entries, item):
    """Worked out from the raw facts, so that a fault in `gaps` cannot hide itself."""
    assert not gaps(item)
    mine = [entry.fact for entry in entries if getattr(entry.fact, "item", None) == item.id]
    present = item.change
    waived = {fact.gap for fact in mine if fact.type == "waived" and fact.change == present.id}
    last = [fact for fact in mine if fact.type in ("built", "saved", "supplied", "told", "taken")][-1]
    assert last.type == "supplied" or (last.type, last.reply.outcome) == ("built", "done")
    assert all(item.run.items[other].landed for other in item.after)

    reviews = {fact.gate: fact for fact in mine if fact.type == "reviewed"}
    needed = {"quality"} if present.files == ("README.md",) else {"quality", "security"}
    needed |= {"arch"} if present.files == ("a.py", "b.py") else set()
    needed |= {"arch", "goal"} if present.files == ("auth.py",) else set()
    for gate in needed - set(item.run.started.without):
        if f"gate:{gate}" not in waived:
            assert (reviews[gate].change.id, reviews[gate].reply.question) == (present.id, None)

    checked, risky = [fact for fact in mine if fact.type == "checked" and fact.head == present.head][-1].results
    confirmed = {
        one.asked.about for one in item.inquiries if one.change == present.id and one.answer and one.answer.option == 1
    }
    assert risky.status == "pass" or "check:destructive" in confirmed
    assert not item.run.started.interactive or "landing" in confirmed
    if "check:x" not in waived:
        assert checked.status != "fail"
        assert checked.status != "flag" or (
            reviews["quality"].reply.accepts and reviews["quality"].change.id == present.id
        )

    excused = waived | {one.asked.about for one in item.inquiries if one.answer and one.answer.option == 2}
    for one in item.findings.values():
        if one.gap not in excused and one.withdrawn is None:
            assert not (
                one.claim in reviews[one.gate].reply.findings and one.claim.severity == "critical" and one.current
            )
            if one.proven and not one.claim.missing_test:
                assert [p for p in one.probes if (p.tree, p.script) == (present.tree, one.claim.probe)][-1].code == 0


def must_have_a_future(chaos):
    run, schedule = chaos.story.run, chaos.story.schedule
    assert schedule == next_jobs(chaos.story.state, chaos.story.now)
    for scope in (scope for scope in run.scopes if scope.id in schedule.steps):
        step = schedule.steps[scope.id]
        if step.stage == "queued":
            assert schedule.jobs or schedule.wake, f"{scope.id} is queued behind nothing"
        elif step.stage not in ("landed", "split"):
            assert step.jobs or schedule.wake or outcome.ways_out(scope, step), f"{scope.id} is stuck: {step}"
    builders = [
        run.items[job.scope] for job, _, _ in chaos.running.values() if job.kind == "build" and job in schedule.jobs
    ]
    for one in builders:
        assert not any(other is not one and paths.overlap(one.plan.paths, other.plan.paths) for other in builders)


def play(seed, owner, moves):
    chaos = Chaos(random.Random(seed))
    for _ in range(moves):
        if not chaos.move(owner):
            return chaos, True
        must_have_a_future(chaos)
    return chaos, False


@settings(max_examples=300, derandomize=True, database=None, deadline=None, phases=[Phase.generate])
@given(st.integers())
def test_nothing_lands_with_a_gap_and_nothing_is_ever_stuck(seed):
    chaos, _ = play(seed, owner=True, moves=300)
    again = {}
    for entry in chaos.story.entries:
        apply(again, entry)
    assert again == chaos.story.state
    jobs = [entry.job for entry in chaos.story.entries if entry.job]
    assert len(jobs) == len(set(jobs))


@pytest.mark.parametrize("first", [0, 100])
def test_without_the_owner_every_run_comes_to_rest(first):
    endings = Counter()
    for seed in range(first, first + 100):
        chaos, rested = play(seed, owner=False, moves=1500)
        assert rested
        assert chaos.story.schedule.at_rest(chaos.story.run)
        run = chaos.story.run
        assert not (chaos.story.schedule.over(run) and retro.owed(run)) or retro.hindrance(run, chaos.story.now)
        endings.update(step.stage for step in chaos.story.schedule.steps.values())
    assert min(endings["landed"], endings["parked"], endings["waiting"]) >= 5

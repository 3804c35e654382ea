"""Any result that a job could give, chosen by dice."""

from support.story import asked, change, result
from support.world import finding, item, question

from remit.rules import facts, pull_texts, replanning, retro, roster
from remit.rules.pull_values import Comment, FailedJob
from remit.rules.replies import BuilderReply, GateReply, LeadReply, ReplanReply, RethinkReply, RetroReply, ShepherdReply
from remit.rules.steps import step
from remit.rules.values import Failure

FILES = [("cart.py",), ("a.py", "b.py"), ("README.md",), ("auth.py",)]


class Chaos:
    def __init__(self, dice):
        self.dice, self.tip, self.looks = dice, "base", 0

    def rarely(self, chance=0.1):
        return self.dice.random() < chance

    def of(self, job, scope):
        dice, id = self.dice, job.scope if "." in job.scope else None
        if job.records:
            return [job.records]
        if self.rarely():
            agent = roster.seat(scope, job.role).agent if job.kind.is_seat else None
            failure = Failure(kind=dice.choice(["crash", "invalid", "timeout", "limit", "login"]), text="No.")
            return [facts.Failed(item=id, task=job.task, failure=failure, agent=agent)]
        return getattr(self, job.kind.task)(job, scope, id)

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
        return [facts.Rethought(item=id, by="lead", reply=reply), *asked(reply, "lead", id)]

    def replan(self, job, run, id):
        ids = [one.id for one in replanning.open_items(run)]
        items = [item(id=one, delivers=self.dice.choice("ab")) for one in ids if self.rarely(0.4)]
        items += [item(id="new", paths=self.dice.choice(FILES), after=[1] * self.rarely(0.5))] * self.rarely(0.2)
        reply = ReplanReply(
            items=items, drop=[one for one in ids if self.rarely()], question=question() if self.rarely() else None
        )
        return asked(reply, "lead", id) or [replanning.from_reply(run, reply)]

    def some_change(self):
        number = self.dice.randrange(len(FILES))
        return change(f"change-{number}", FILES[number], self.tip)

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
        return [built, *asked(reply, "builder", id)]

    def check(self, job, item, id):
        status = self.dice.choice(["pass"] * 6 + ["fail", "fail", "flag", "skip", "note"])
        failures = tuple(self.dice.sample("abc", self.dice.choice([1, 2])))
        risky = result("flag" if item.change.files == ("auth.py",) else "pass", "destructive", needs_confirmation=True)
        return [
            facts.Checked(
                item=id,
                head=item.change.head,
                results=(result(status, "x", paths=("cart.py",), failures=failures), risky),
            )
        ]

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
        return [reviewed, *asked(reply, job.task, id, f"gate:{job.task}")]

    def probe(self, job, item, id):
        one = item.findings[job.task.removeprefix("probe:")]
        ran = {"code": self.dice.choice([0, 0, 42, 42, 1, None]), "clean_on_base": self.rarely(0.5)}
        return [facts.Probed(item=id, finding=one.id, tree=item.change.tree, script=one.claim.probe, **ran)]

    def publish(self, job, item, id):
        return [facts.Published(item=id, number=1, url="u", commit=item.change.head, change=item.change, evidence="")]

    def post(self, job, item, id):
        return [facts.Posted(item=id, digest=pull_texts.of(item, step(item)).digest)]

    def watch(self, job, item, id):
        self.looks += 1
        if item.landed:
            return [facts.Settled(item=id)]
        assert item.pull.vouched == item.change.id
        moved, other = change(item.change.id, item.change.files, base=f"forge-{self.looks}"), self.some_change()
        events = [
            facts.Observed(item=id, closed=self.rarely(0.3)),
            facts.Observed(item=id, comments=(Comment(id=str(self.looks), author="named", text="Why?"),)),
            facts.CiFailed(item=id, jobs=(FailedJob(name="lint", log=""),)),
            facts.Supplied(item=id, change=other, commit=other.head, by="person"),
            facts.Rebased(item=id, change=moved, must_update=self.rarely(0.5), conflicts=("a.py",) * self.rarely(0.3)),
            *(facts.Merged(item=id, commit="m", change=one) for one in (item.change, moved, other)),
        ]
        return [self.dice.choice(events)]

    def notice(self, job, item, id):
        other = self.some_change()
        events = [facts.Observed(item=id, closed=True), facts.Merged(item=id, commit="m", change=item.change)]
        pushed = [] if item.taken else [facts.Supplied(item=id, change=other, commit=other.head, by="person")]
        return [self.dice.choice([*events, *pushed])]

    def dequeue(self, job, item, id):
        return [facts.Dequeued(item=id)]

    def shepherd(self, job, item, id):
        said, action = item.pull.unanswered[0], self.dice.choice(["fix", "answer", "ask", "none"])
        reply = ShepherdReply(comments=[{"comment": said.id, "action": action, "text": "So."}])
        beyond = facts.Asked(item=id, question=question(), by="shepherd", about=f"comment:{said.id}")
        return [facts.Shepherded(item=id, reply=reply, quoted={said.id: "x"}), *[beyond] * (action == "ask")]

    def retro(self, job, run, id):
        covers = tuple(key for own in retro.missing(run).values() for key in own)
        return [facts.Retrospected(reply=RetroReply(summary="So."), covers=covers)]

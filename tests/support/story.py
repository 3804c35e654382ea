"""Plays facts into the pure rules, each as the result of a job that the rules asked for."""

from support.world import item

from remit.rules import facts, retro, roster
from remit.rules.fold import apply
from remit.rules.gaps import gaps
from remit.rules.item import decisions
from remit.rules.jobs import JobKind
from remit.rules.modes import Build
from remit.rules.replies import BuilderReply, GateReply, LeadReply, RetroReply
from remit.rules.run_steps import plan_step
from remit.rules.schedule import next_jobs, outdate
from remit.rules.settings import Agent, Settings
from remit.rules.values import Change, CheckResult, Failure

CLAUDE = {"opus": Agent(kind="claude", model="opus"), "sonnet": Agent(kind="claude", model="sonnet")}
CODEX = {"codex": Agent(kind="codex", model="gpt")}


def change(name, files=("cart.py", "test_cart.py"), base="base", **more):
    return Change(id=name, base=base, head=f"{name}@{base}", tree=f"tree-{name}@{base}", files=files, **more)


def result(status="pass", name="tests", **more):
    return CheckResult(name=name, status=status, detail=status, **more)


def asked(reply, by, id, about=None):
    return [facts.Asked(item=id, question=reply.question, by=by, about=about)] if reply.question else []


class Story:
    def __init__(self, *items, settings=None, planned=True, budget_usd=None, mode=None, standards="", **options):
        self.state, self.entries, self.now, self.known = {}, [], 1000.0, {}
        settings = roster.complete(settings or Settings(), CLAUDE)
        mode = mode or Build(**options)
        where = {"target": "trunk", "base": "base", "root": "/repo", "installed_for": "base", "standards": standards}
        self.add(
            facts.RunStarted(request="Clamp totals.", settings=settings, budget_usd=budget_usd, mode=mode, **where)
        )
        if planned:
            self.add(facts.Planned(reply=LeadReply.model_validate({"items": items or [item()]}), by="owner"))

    def add(self, *new, job=None, late=()):
        """As the ledger does it. A plan that is settled is adopted at once."""
        if job and any(entry.job == job.id for entry in self.entries):
            return self
        for number, fact in enumerate([*new, *late], 1):
            own = job.id if job and number == len(new) + len(late) else None
            place = {"seq": len(self.entries) + 1, "run": 1, "at": self.now}
            self.entries.append(facts.Entry(**place, fact=fact, job=own, late=number > len(new)))
            apply(self.state, self.entries[-1])
            outdate(self.known, self.run, fact)
        step = plan_step(self.run)
        for adoption in step.jobs if step else ():
            if adoption.kind is JobKind.ADOPT_PLAN:
                self.add(adoption.records, job=adoption)
        return self

    @property
    def run(self):
        return self.state[1]

    @property
    def item(self):
        return self.run.items["1.1"]

    @property
    def schedule(self):
        return next_jobs(self.state, self.now, known=self.known)

    @property
    def stage(self):
        return self.schedule.steps["1.1"].stage

    @property
    def tasks(self):
        return sorted(job.task for job in self.schedule.jobs)

    @property
    def gaps(self):
        return [gap.id for gap in gaps(self.item)]

    def begin(self, task, id="1.1"):
        [job] = [job for job in self.schedule.jobs if (job.task, job.scope) == (task, id)]
        scope = self.run.items.get(id, self.run)
        seat = roster.seat(scope, job.role) if job.kind.is_seat else None
        self.add(facts.Started(item=None if scope is self.run else id, task=task, seat=seat))
        return job, seat

    def do(self, task, *new, id="1.1", cost=None, served=None):
        job, seat = self.begin(task, id)
        ended = [facts.SeatEnded(item=new[0].item, task=task, seat=seat, cost_usd=cost, served=served)] if seat else []
        return self.add(*ended, *new, job=job)

    def build(self, made, id="1.1", cost=None, **reply):
        reply = BuilderReply.model_validate({"outcome": "done", **reply})
        built = facts.Built(item=id, reply=reply, change=change(made) if isinstance(made, str) else made)
        return self.do("builder", built, *asked(reply, "builder", id), id=id, cost=cost)

    def check(self, *results, id="1.1"):
        head = self.run.items[id].change.head
        return self.do("check", facts.Checked(item=id, head=head, results=results or (result(),)), id=id)

    def review(self, gate, *findings, id="1.1", cited=None, last_fix=("cart.py",), served=None, **reply):
        reply = GateReply.model_validate({"verdict": "pass", "findings": findings, **reply})
        present, sources = self.run.items[id].change, (cited,) * len(findings)
        reviewed = facts.Reviewed(item=id, gate=gate, change=present, reply=reply, cited=sources, last_fix=last_fix)
        return self.do(gate, reviewed, *asked(reply, gate, id, f"gate:{gate}"), id=id, served=served)

    def others_pass(self, id="1.1"):
        while reviews := [job for job in self.schedule.jobs if job.kind is JobKind.REVIEW and job.scope == id]:
            self.review(reviews[0].task, id=id)
        return self

    def probe(self, code, finding="quality-1", **more):
        script, tree = self.item.findings[finding].claim.probe, self.item.change.tree
        probed = facts.Probed(item="1.1", finding=finding, tree=tree, script=script, code=code, **more)
        return self.do(f"probe:{finding}", probed)

    def fail(self, task, kind="crash", **more):
        agent = roster.seat(self.item, task).agent
        failure = Failure(kind=kind, text=kind, **more)
        return self.do(task, facts.Failed(item="1.1", task=task, failure=failure, agent=agent))

    def look_back(self):
        covers = tuple(key for own in retro.missing(self.run).values() for key in own)
        return self.do("steward", facts.Retrospected(reply=RetroReply(summary="So."), covers=covers), id="1")

    def ask(self):
        [job] = [job for job in self.schedule.jobs if job.kind is JobKind.ASK]
        return self.add(job.records, job=job)

    def answer(self, option, text="Go on"):
        [asked] = [one for scope in self.run.scopes for one in scope.open_inquiries]
        return self.add(facts.Answered(item=asked.asked.item, question=asked.id, text=text, option=option))

    def retry(self):
        return self.add(*decisions.retry(self.item))

    def waive(self, gap):
        return self.add(facts.Waived(item="1.1", change=self.item.change.id, gap=gap, why="Known."))

"""Fills a world's ledger by appending facts, with no agent and no job."""

from support.story import CLAUDE, result
from support.world import FIX, finding, item, question

from remit.app.project import Project
from remit.app.starting import attachments
from remit.git import changes
from remit.git.repo import Repo
from remit.rules import facts, roster
from remit.rules.modes import Build, Undo
from remit.rules.replies import BuilderReply, GateReply, LeadReply, Question
from remit.rules.settings import Settings


class Record:
    def __init__(self, world):
        self.project = Project(Repo.find(world.root))
        self.base, self.jobs = world.tip(), 0

    def change(self, files=FIX):
        repo = self.project.repo
        head = changes.work_commit(repo, changes.with_texts(repo, self.base, files), self.base, "Work")
        return changes.describe(repo, self.base, head)

    def start(
        self,
        *items,
        request="Totals must never be negative.",
        budget_usd=None,
        mode=None,
        adopted=True,
        attached=(),
        **options,
    ):
        root, settings = str(self.project.repo.root), roster.complete(Settings(), CLAUDE)
        where = {"target": "trunk", "base": self.base, "root": root, "installed_for": self.base}
        # A retry keeps the settings if their file is gone.
        more = {"config_file": f"{root}/gone.toml", "budget_usd": budget_usd, "mode": mode or Build(**options)}
        plan = facts.Planned(reply=LeadReply.model_validate({"items": items or [item()]}), by="owner")
        more["attachments"] = attachments.store(self.project.ledger, attached)
        started = facts.RunStarted(request=request, settings=settings, **where, **more)
        with self.project.ledger.writing() as writer:
            return writer.start_run(started, plan, *([facts.Adopted()] if adopted else []))

    def add(self, id, *jobs):
        """Each job is a task with its facts. The task None stands for facts that are no job's result."""
        with self.project.ledger.writing() as writer:
            for task, *new in jobs:
                self.jobs += 1
                own = [fact.but(item=id if "." in id else None) for fact in new]
                writer.append(int(id.partition(".")[0]), own, task and f"{id}/{task}/{self.jobs}")

    def undo(self, id):
        """A run whose revert of the item has landed."""
        number, revert = self.start(item(kind="removal"), mode=Undo(item=id)), self.change({"cart.py": "# Reverted\n"})
        supplied = None, facts.Supplied(change=revert, commit=revert.head, by="undo")
        self.add(f"{number}.1", supplied, checked(revert), ("land", facts.Landed(commit=revert.head)))

    def facts(self, kind):
        return [entry.fact for entry in self.project.ledger.entries() if isinstance(entry.fact, kind)]


def seat(role):
    return facts.Seat(role=role, agent="opus", model="script-a" if role == "builder" else "script-b")


def seated(role, *new, **ended):
    used = facts.SeatEnded(task=role, seat=seat(role), **{"cost_usd": 0.25, **ended})
    return role, facts.Started(task=role, seat=seat(role)), used, *new


def built(change, ended=None, **reply):
    reply = BuilderReply.model_validate({"outcome": "done", **reply})
    return seated("builder", facts.Built(reply=reply, change=change), **ended or {})


def checked(change, *results):
    return "check", facts.Started(task="check"), facts.Checked(head=change.head, results=results or (result(),))


def reviewed(change, gate, *findings):
    reply = GateReply.model_validate({"verdict": "fix" if findings else "pass", "findings": findings})
    return seated(gate, facts.Reviewed(gate=gate, change=change, reply=reply, cited=(None,) * len(findings)))


def probed(change, script, code, output):
    return "probe:quality-1", facts.Probed(
        finding="quality-1", tree=change.tree, script=script, code=code, output=output
    )


def asked(**changes):
    return None, facts.Asked(question=Question.model_validate(question(**changes)), by="builder")


def landed(change):
    reviews = [reviewed(change, gate) for gate in ("quality", "security", "contrarian")]
    return built(change), checked(change), *reviews, ("land", facts.Landed(commit=change.head))


def parked(change, **claim):
    """A critical finding blocks it, and its builder has no more to offer."""
    reviews = reviewed(change, "quality"), reviewed(change, "security", finding(severity="critical", **claim))
    return built(change), checked(change), *reviews, *(built(change) for _ in range(3))

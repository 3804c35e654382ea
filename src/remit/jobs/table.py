"""Each kind of job, and the function that does it."""

from collections.abc import Callable

from remit.jobs.act import act, score
from remit.jobs.build import build
from remit.jobs.check import baseline, check
from remit.jobs.context import Context
from remit.jobs.document import document
from remit.jobs.land import land
from remit.jobs.plan import attack, plan, rethink
from remit.jobs.probe import probe
from remit.jobs.pulls.post import post
from remit.jobs.pulls.publish import publish
from remit.jobs.pulls.shepherd import shepherd
from remit.jobs.pulls.watch import watch
from remit.jobs.research import compare, report, research
from remit.jobs.retro import retro
from remit.jobs.review import review
from remit.jobs.talk import talk
from remit.rules.facts import ItemFact
from remit.rules.steps import JobKind


def _ask(context: Context) -> list[ItemFact]:
    assert context.job.asks
    return [context.job.asks]


JOBS: dict[JobKind, Callable[[Context], list[ItemFact]]] = {
    "baseline": baseline,
    "plan": plan,
    "attack": attack,
    "rethink": rethink,
    "research": research,
    "compare": compare,
    "report": report,
    "build": build,
    "check": check,
    "review": review,
    "probe": probe,
    "ask": _ask,
    "land": land,
    "document": document,
    "retro": retro,
    "publish": publish,
    "watch": watch,
    "post": post,
    "shepherd": shepherd,
    "talk": talk,
    "act": act,
    "score": score,
}

"""The life of a run until it has items."""

from remit.rules import budget, questions, replanning, rounds
from remit.rules.facts import Adopted
from remit.rules.jobs import JobKind
from remit.rules.stages import Step, ask, do, held, job, waiting
from remit.rules.state import Run


def plan_step(run: Run) -> Step | None:
    """The run's own step. Once it has items it has none, unless the owner has changed their mind."""
    if run.items:
        if not replanning.is_due(run):
            return None
        return waiting(run) or do(run, "planning", JobKind.REPLAN, "lead")
    if run.is_talk:
        return _talking(run)
    return held(run) or waiting(run) or _planning(run)


def _planning(run: Run) -> Step:
    if run.options.base_untested and not run.baselined:
        return do(run, "checking", JobKind.BASELINE)
    if run.draft is None or run.replan:
        return do(run, "planning", JobKind.PLAN, "lead")
    plan = run.draft.reply
    if not plan.items:
        return Step("parked", why=f"the lead planned nothing. {plan.summary}".strip())
    full = run.options.tier == "full" or any(item.tier == "full" for item in plan.items)
    if full and run.draft.by == "lead" and not run.attack and "contrarian" not in run.without:
        return do(run, "planning", JobKind.ATTACK, "contrarian")
    if plan.test and not run.settings.project.all_suites and questions.TRUST not in run.settled:
        return ask(run, questions.trust(plan), questions.TRUST)
    if run.options.interactive and questions.PLAN not in run.settled:
        return ask(run, questions.plan(plan), questions.PLAN)
    return Step("planning", (job(run, JobKind.ADOPT_PLAN, records=Adopted()),))


def _talking(run: Run) -> Step:
    """P1: whatever is said, a talk never has items."""
    if why := _why_the_talk_is_over(run):
        return Step("reviewed", why=why)
    awaits_reply = bool(run.talk) and run.talk[-1][1] is None
    return do(run, "planning", JobKind.TALK, "planner") if awaits_reply else Step("reviewed")


def _why_the_talk_is_over(run: Run) -> str | None:
    if hold := held(run):
        return hold.why
    if failure := rounds.no_more_attempts(run, "planner"):
        return failure
    return "the talk has used up a run's budget; start another" if budget.exhausted(run) else None

"""The life of one item under the charter: what comes next, and why not if nothing does."""

from remit.rules import examples, findings, gates, messages, pulls, questions, research, rounds, teams
from remit.rules.gaps import failed_checks, gaps, owes_slow_checks, unconfirmed
from remit.rules.item.landing import Obstructed
from remit.rules.jobs import Job, JobKind
from remit.rules.stages import Step, ask, do, do_all, held, job, waiting
from remit.rules.state import Item


def step(item: Item) -> Step:
    """The first stage that has something to say decides."""
    return (
        _ended(item)
        or held(item)
        or _replanning(item)
        or _closed(item)
        or _dependencies(item)
        or _planning(item)
        or _making(item)
        or _checking(item)
        or _reviewing(item)
        or _landing(item)
    )


def _ended(item: Item) -> Step | None:
    if item.landed:
        return _after_the_merge(item) or Step("landed")
    if item.parts:
        return Step("split", why=f"into {', '.join(item.parts)}")
    if item.is_dropped:
        return Step("dropped", why="you no longer wanted it")
    return do(item, "landing", JobKind.LAND) if item.intent else None


def _replanning(item: Item) -> Step | None:
    if not item.awaits_replanning or pulls.is_merged(item):
        return None
    return waiting(item.run) or Step("queued", why="the lead is bringing the plan in line with your words")


def _after_the_merge(item: Item) -> Step | None:
    assert item.landed
    if not (item.pull and item.pull.merged) or item.pull.settled or item.landed.receipt == "refused":
        return None
    if why := rounds.no_more_attempts(item, JobKind.WATCH.task):
        return Step("landed", why=f"the target's CI was not seen: {why}")
    return Step("landed", (job(item, JobKind.WATCH),), "waits for the target's CI")


def _closed(item: Item) -> Step | None:
    if item.pull and item.pull.closed:
        return Step("parked", why=f"{item.pull.url} was closed. A retry goes on if it is open again, or opens another")
    return None


def _dependencies(item: Item) -> Step | None:
    ahead = {ancestor.id: step(ancestor) for ancestor in unlanded_ancestors(item)}
    if not ahead:
        return None
    for id, ancestor_step in ahead.items():
        if ancestor_step.stage in ("parked", "stopped"):
            return Step("parked", why=f"comes after {id}, which is {ancestor_step.stage}")
    all_wait = all(ancestor_step.at_rest for ancestor_step in ahead.values())
    return Step("waiting" if all_wait else "queued", why=f"comes after {', '.join(ahead)}")


def _planning(item: Item) -> Step | None:
    if item.rethinks.due or any(inquiry.for_lead for inquiry in item.open_inquiries):
        return _gates_under_way(item) or waiting(item) or do(item, "planning", JobKind.RETHINK, teams.planner(item))
    if item.plan.split and item.id.count(".") > 1:
        return waiting(item) or ask(item, questions.split(item), questions.SPLIT)
    return None


def _gates_under_way(item: Item) -> Step | None:
    """One gate's question for the lead does not end the seats of the others, which are paid for."""
    if item.builds.owed or item.checks is None:
        return None
    under_way = [job for job in _reviews_and_probes(item) if job.task in item.running]
    return do_all(item, "reviewing", under_way) if under_way else None


def _making(item: Item) -> Step | None:
    if item.run.options.writes_docs and item.change is None and not item.builds.replies:
        return waiting(item) or do(item, "building", JobKind.DOCUMENT, "lead:docs")
    if research.is_research(item):
        return waiting(item) or _researching(item)
    if examples.must_be_tried_on_the_base(item):
        # As part of building, so that it waits for its paths and tries the tip that it will be built on.
        return do(item, "building", JobKind.TRY_EXAMPLES)
    return _build(item) if item.builds.owed or item.change is None else None


def _researching(item: Item) -> Step:
    if missing := research.missing(item):
        return do_all(item, "building", [job(item, JobKind.RESEARCH, task) for task in missing])
    agree = research.agreement(item)
    if agree is None:
        return do(item, "building", JobKind.COMPARE, "lead:compare")
    if agree and not item.attack and "contrarian" not in item.run.without:
        return do(item, "building", JobKind.ATTACK, "contrarian:attack")
    return do(item, "building", JobKind.REPORT)


def _checking(item: Item) -> Step | None:
    if item.checks is None or owes_slow_checks(item):
        return do(item, "checking", JobKind.CHECK)
    failed = failed_checks(item)
    if failed and messages.is_unchecked(item):
        return do(item, "checking", JobKind.CHECK)
    if not failed or not item.run.lands or pulls.is_merged(item):
        return None
    beyond_the_builder = next((check for check in failed if check.needs_owner), None)
    return Step("parked", why=beyond_the_builder.detail) if beyond_the_builder else _build(item)


def _reviewing(item: Item) -> Step | None:
    if pulls.is_merged(item) and failed_checks(item):
        return None
    if jobs := _reviews_and_probes(item):
        return do_all(item, "reviewing", jobs)
    asked = {inquiry.asked.about for inquiry in item.open_inquiries}
    for finding in findings.having(item, "for-owner"):
        if finding.gap not in asked:
            return ask(item, findings.question_about(item, finding), finding.gap)
    if not item.run.lands:
        return waiting(item) or Step("reviewed")
    return _build(item) if gates.blocked(item) and not pulls.is_merged(item) else waiting(item)


def _reviews_and_probes(item: Item) -> list[Job]:
    probes = [job(item, JobKind.PROBE, f"probe:{finding.id}") for finding in findings.having(item, "unprobed")]
    return [*probes, *(job(item, JobKind.REVIEW, gate) for gate in gates.due(item))]


def _landing(item: Item) -> Step:
    if risky := unconfirmed(item):
        return waiting(item) or ask(item, questions.destructive(item, risky[0]), questions.DESTRUCTIVE)
    if pulls.is_merged(item):
        return do(item, "landing", JobKind.LAND)
    if messages.is_unchecked(item):
        return do(item, "checking", JobKind.CHECK)
    if lacking := gaps(item):
        return Step("parked", why=lacking[0].text)
    if (beyond := pulls.beyond_scope(item)) and not questions.confirmed(item, questions.WIDER):
        return ask(item, questions.wider(item, beyond), questions.WIDER)
    if item.run.options.interactive and not questions.confirmed(item, questions.LANDING):
        return ask(item, questions.landing(item), questions.LANDING)
    if isinstance(item.landing, Obstructed):
        return Step("parked", why=item.landing.why)
    return _shepherding(item) if item.run.remote else do(item, "landing", JobKind.LAND)


def _shepherding(item: Item) -> Step:
    if item.pull is None or pulls.needs_push(item):
        return do(item, "landing", JobKind.PUBLISH)
    if item.pull.unanswered:
        return do(item, "reviewing", JobKind.SHEPHERD)
    watching = do(item, "watching", JobKind.WATCH)
    waits_for = item.pull.seen.waits_for if item.pull.seen else ""
    return Step(watching.stage, watching.jobs, watching.why or waits_for)


def _build(item: Item) -> Step:
    if question := waiting(item):
        return question
    if item.is_revert:
        return Step("parked", why="the revert cannot land as it is; a retry gives it to a builder")
    if item.builds.gave_up:
        return Step("parked", why=f"the builder gave up. {item.builds.replies[-1].summary}".strip())
    if why := rounds.no_more_builds(item):
        return Step("parked", why=why)
    return do(item, "building", JobKind.BUILD, "builder")


def unlanded_ancestors(item: Item) -> list[Item]:
    """The unlanded items that this one comes after, directly or not, and that wait for no other themselves."""
    seen: set[str] = set()
    to_visit = [item]
    unblocked = []
    while to_visit:
        current = to_visit.pop()
        before = [item.run.items[id] for id in current.after if not item.run.items[id].landed]
        if not before and current is not item:
            unblocked.append(current)
        to_visit += [ancestor for ancestor in before if ancestor.id not in seen]
        seen |= {ancestor.id for ancestor in before}
    return unblocked

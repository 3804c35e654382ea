"""O2 and O4: the owner's decisions. Each only records a fact, and returns the run that it concerns."""

import re
from collections.abc import Callable
from pathlib import Path

from remit.app.project import Project
from remit.app.serving import workers
from remit.app.starting import detect, forges, preflight
from remit.app.starting.preflight import Line, Say
from remit.app.starting.start import fingerprint
from remit.charter import files
from remit.errors import Refusal
from remit.rules import budget, plans, questions
from remit.rules.facts import Answered, AnyFact, Asked, Configured, Planned, Retried, Waived
from remit.rules.gaps import gaps
from remit.rules.outcome import ways_out
from remit.rules.state import Item, Run, family, run_of
from remit.rules.steps import unlanded_ancestors

_ONLY_OPTIONS = (questions.SPLIT, questions.SEAT_BUDGET, questions.BUDGET, questions.REVERT)
_YES_OR_NO = {"y": questions.GO_ON, "yes": questions.GO_ON, "n": questions.STOP, "no": questions.STOP}


def understand(project: Project, question: str, choice: str) -> tuple[Run | Item, Asked, Answered]:
    found = re.fullmatch(r"q?([0-9]{1,15})", question.strip().lower())
    seq = int(found[1]) if found else 0
    entry = next(iter(list(project.ledger.entries(after=seq - 1, until=seq))), None)
    if entry is None or not isinstance(entry.fact, Asked):
        raise Refusal(f"There is no question {question!r}.", "See the open ones with: remit status")
    asked, choice = entry.fact, choice.strip()
    scope, options = project.find(asked.item or str(entry.run)), asked.question.options
    option = int(choice) if options and re.fullmatch(r"[+-]?[0-9]{1,9}", choice) else None
    if option is None and choice.casefold() in (folded := [text.casefold() for text in options]):
        option = folded.index(choice.casefold()) + 1
    in_dollars = asked.about == questions.BUDGET and run_of(scope).budget_usd is not None
    if not choice or (option is not None and not 1 <= option <= len(options)):
        numbers = f"a number from 1 to {len(options)}, or " if options else ""
        other = "a new total such as '$50'" if in_dollars else "your own words"
        raise Refusal(f"{choice!r} is not an answer to q{seq}.", f"Give {numbers}{other}.")
    if asked.by in ("remit", "shepherd") and option is None and choice.lower() in _YES_OR_NO:
        option = _YES_OR_NO[choice.lower()] if not (asked.about or "").startswith("finding:") else None
    if asked.about in _ONLY_OPTIONS and option is None and not in_dollars:
        raise Refusal(f"q{seq} takes only one of its options.", "Answer 1 or 2. To change the request, use: remit tell")
    if in_dollars and option is None and not budget.amount(choice):
        raise Refusal(f"{choice!r} is not an amount.", "Give an option's number, or a new total such as '$50'.")
    with project.journal.reading():
        _require_open(scope, f"q{seq}")
    text = options[option - 1] if option else choice
    return scope, asked, Answered(item=asked.item, question=f"q{seq}", text=text, option=option)


def _require_open(scope: Run | Item, id: str) -> None:
    if not any(inquiry.id == id for inquiry in scope.for_owner):
        raise Refusal(f"{id} is no longer open.", "See the open questions with: remit status")


def record_answer(project: Project, scope: Run | Item, asked: Asked, fact: Answered) -> int:
    run = run_of(scope)
    with project.journal.writing() as writer:
        _require_open(scope, fact.question)
        writer.append(run.number, [fact.but(owner=run.owner)])
        if asked.about == questions.TRUST and fact.option == questions.GO_ON and run.draft:
            project.repo.git("config", "--", detect.TRUSTED_TEST, run.draft.reply.test or "")
            project.repo.git("config", "--", detect.TRUSTED_SETUP, run.draft.reply.setup or "")
    return run.number


def replace_plan(project: Project, number: int, file: Path) -> None:
    """The owner's own version of a plan that waits for approval."""
    run, plan = run_of(project.find(str(number))), files.read_plan(file)
    if problem := plans.problem(plan.items, run.settings.agents):
        raise Refusal(f"The plan cannot be used: {problem}.", "Edit it again.")
    with project.journal.writing() as writer:
        if not any(inquiry.asked.about == questions.PLAN for inquiry in run.for_owner):
            raise Refusal(f"The plan of run {number} no longer waits for you.")
        writer.append(number, [Planned(reply=plan, by="owner")])


def waive(project: Project, item_id: str, gap_id: str, why: str, guard: Callable[[Item], None] = lambda _: None) -> int:
    """`guard` may refuse. It runs under the write lock, so that no builder's result comes between it and the waiver."""
    item = project.item(item_id)
    if not why.strip():
        raise Refusal("A waiver needs a reason.", 'Give one with --why "..."')
    with project.journal.writing() as writer:
        guard(item)
        lacking = {gap.id: gap for gap in gaps(item)}
        if gap_id not in lacking:
            fix = files.suggest(gap_id, lacking) if lacking else "It lacks nothing."
            raise Refusal(f"{item.id} has no gap {gap_id!r}.", fix)
        if not lacking[gap_id].waivable or item.change is None:
            way = ways_out(item, project.journal.schedule().steps[item.id]) or ["remit resume"]
            raise Refusal(f"{gap_id} cannot be waived now ({lacking[gap_id].text}).", f"Go on with: {way[0]}")
        fact = Waived(item=item.id, change=item.change.id, gap=gap_id, why=why.strip(), owner=item.run.owner)
        writer.append(item.run.number, [fact])
    return item.run.number


def retry(project: Project, id: str, note: str, config: Path | None, say: Say) -> int:
    scope = project.find(id)
    run = run_of(scope)
    facts: list[AnyFact] = [*configured_anew(project, run, config, say)]
    with project.journal.writing() as writer:
        steps = project.journal.schedule().steps
        named = [one for one in family(scope) if one.id in steps and steps[one.id].stage != "split"]
        stuck = [one for one in named if steps[one.id].stage in ("parked", "stopped")]
        own = [one for one in stuck if isinstance(one, Run) or one.stopped or not unlanded_ancestors(one)]
        if not own:
            its = steps[named[0].id]
            way = ways_out(named[0], its) or ["remit status" if its.stage == "landed" else "remit resume"]
            raise Refusal(
                f"There is nothing to retry: {named[0].id} is {its.stage}. {its.why}".strip(), f"Try: {way[0]}"
            )
        for one in own:
            facts.append(Retried(item=None if one is run else one.id, note=note.strip(), owner=run.owner))
        writer.append(run.number, facts)
    return run.number


def configured_anew(project: Project, run: Run, config: Path | None, say: Say) -> list[Configured]:
    """A run keeps its configuration, but a retry is often the owner's answer to a mistake in it."""
    root = Path(run.started.root) if Path(run.started.root) in project.repo.worktrees() else project.repo.root
    earlier = run.configured.config_file
    if config is None and earlier and not Path(earlier).is_file():
        return []
    file = config.resolve() if config else Path(earlier) if earlier else None
    written, standards = files.read_settings(root, file), files.read_standards(root)
    digest = fingerprint(written, standards)
    if digest == run.configured.config_hash:
        return []
    forges.keep_the_token_from_seats(project, written, run.started)
    say(Line("Configuration", f"has changed since run {run.id} read it"))
    here = project.exchange is None
    settings = preflight.agents(written, run.started.without, say) if here else workers.for_a_run(project, written, say)
    forge = settings.forge.but(merge=settings.forge.merge or run.started.merges)
    settings = settings.but(owner=settings.owner or run.settings.owner, forge=forge)
    site = preflight.site(
        project.repo, settings, project.repo.commit_at(project.target_ref(run)) or run.started.base, say
    )
    name = str(file) if file else None
    return [Configured(settings=site.settings, config_file=name, config_hash=digest, standards=standards)]


def resume(project: Project) -> list[int]:
    """The unfinished runs. A landing that something stood in the way of is tried again."""
    with project.journal.writing() as writer:
        for number, run in project.journal.state.items():
            if again := [Retried(item=item.id, owner=run.owner) for item in run.items.values() if item.obstruction]:
                writer.append(number, again)
        state, schedule = project.journal.state, project.journal.schedule()
        reviews = [run for run in state.values() if run.started.review_only and schedule.at_rest(run)]
        apart = [run for run in state.values() if run.started.talk or run.started.proof]
        resting = [*reviews, *apart, *filter(schedule.over, state.values())]
        return sorted(state.keys() - {run.number for run in resting})


def last_run(project: Project) -> list[int]:
    """What `resume` reports when nothing is unfinished. It must not set a talk or a proof going."""
    runs = (run_of(project.find(str(number))) for number in reversed(project.ledger.runs()))
    return next(([run.number] for run in runs if not (run.started.talk or run.started.proof)), [])

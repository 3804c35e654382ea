"""O7: stopping work, redirecting it, taking it over, and undoing it."""

from pathlib import Path

from remit.app.deciding import owner
from remit.app.deciding.owner import configured_anew
from remit.app.project import Project
from remit.app.starting import forges, preflight
from remit.app.starting.preflight import Say
from remit.app.starting.start import first_free_number
from remit.errors import Refusal
from remit.git import changes
from remit.jobs.build import salvage
from remit.rules import pulls, questions
from remit.rules.facts import Answered, Planned, Settled, Stopped, Supplied, Told
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.schedule import retro_of
from remit.rules.state import Item, Run, family, run_of
from remit.rules.steps import DONE
from remit.workspace import work


def require_unfinished(item: Item) -> None:
    if item.landed or item.intent or pulls.is_merged(item):
        raise Refusal(f"{item.id} has landed.", f"Start a new run, or take it back with: remit undo {item.id}")
    if item.parts:
        raise Refusal(f"{item.id} was split.", f"Name one of {', '.join(item.parts)}.")
    if item.run.started.review_only:
        raise Refusal(f"{item.id} is a review, and has no builder.", "Edit your branch, and review it again.")


def stop(project: Project, id: str | None) -> list[int]:
    named = project.find(id) if id else None
    with project.journal.writing() as writer:
        steps = project.journal.schedule().steps
        scopes = [named] if named else list(project.journal.state.values())
        within = [one for scope in scopes for one in family(scope) if one.id in steps]
        going = [one for one in within if steps[one.id].stage not in (*DONE, "stopped")]
        looking_back = [one for one in scopes if isinstance(one, Run) and retro_of(one) in steps]
        going = [one for one in going if (named and not looking_back) or steps[one.id].stage != "parked"]
        for run in looking_back:
            writer.append(run.number, [Stopped(why="stopped the retrospective", owner=run.owner, retro=True)])
        watched = [one for one in within if steps[one.id].stage == "landed" and steps[one.id].jobs]
        for one in watched:
            writer.append(run_of(one).number, [Settled(item=one.id)])
        if named and not (going or looking_back or watched):
            raise Refusal(f"There is nothing to stop in {named.id}.", "See where it stands with: remit status")
        for one in going:
            run = run_of(one)
            fact = Stopped(item=None if one is run else one.id, why="stopped by the owner", owner=run.owner)
            writer.append(run.number, [fact])
    for item in (one for one in going if isinstance(one, Item) and "builder" in one.running):
        salvage(project.repo, project.journal, item)
    return sorted({run_of(one).number for one in (*going, *looking_back)})


def tell(project: Project, id: str, text: str) -> int:
    item = project.item(id)
    if not text.strip():
        raise Refusal("There is nothing to tell.", f'Say what should change: remit tell {item.id} "..."')
    with project.journal.writing() as writer:
        require_unfinished(item)
        if item.taken:
            raise Refusal(f"You have {item.id} yourself.", f"First: remit return {item.id}")
        writer.append(item.run.number, [Told(item=item.id, text=text.strip(), owner=item.run.owner)])
    return item.run.number


def undo(project: Project, id: str, config: Path | None, say: Say) -> int:
    """A new run, whose one item is the revert."""
    item, repo = project.item(id), project.repo
    if not item.landed:
        raise Refusal(f"{item.id} has not landed.", f"To give it up: remit stop {item.id}")
    if item.landed_by_hand:
        raise Refusal(f"Remit made no commit for {item.id}.", "Revert your own with: git revert")
    with project.journal.reading() as state:
        schedule = project.journal.schedule()
        for other in (run for run in state.values() if run.started.undoes == item.id and not schedule.over(run)):
            raise Refusal(f"Run {other.id} is already undoing {item.id}.", "Carry it on with: remit resume")
    git = forges.for_pull_requests(project, item.run.settings, say)[1] if item.run.started.remote else None
    git = git or (project.exchange.remote if project.exchange else None)
    target, tip = preflight.target(repo, item.run.started.target, say, git)
    if not repo.commit_at(item.landed) or not repo.contains(tip, item.landed):
        raise Refusal(f"{target} no longer holds {item.landed[:7]}.", "Revert its replacement with: git revert")
    assert item.change
    backwards = changes.work_commit(repo, repo.tree_of(item.change.base), item.landed, "Backwards")
    reverse = changes.describe(repo, item.landed, backwards)
    assert reverse
    tree, conflicts = changes.carried_to(repo, reverse, tip)
    if tree == repo.tree_of(tip):
        if conflicts:
            raise Refusal(
                f"{', '.join(conflicts)} changed after {item.id} landed.",
                f"Revert it by hand: git revert {item.landed[:7]}",
            )
        raise Refusal(f"Reverting {item.id} would change nothing on {target}.", "It may have been undone already.")
    subject = repo.git("log", "-1", "--no-show-signature", "--format=%s", item.landed)
    plan = ItemPlan(
        title=f'Revert "{subject}"',
        delivers=f"This reverts commit {item.landed}.",
        kind="removal",
        tier="light",
        paths=reverse.files,
    )
    configured = next(iter(configured_anew(project, item.run, config, say)), item.run.configured)
    started = item.run.started.but(
        **configured.model_dump(include={"config_file", "config_hash", "standards"}),
        settings=configured.settings,
        request=f"Undo {item.id}, and keep what has landed since. {plan.delivers}",
        base=tip,
        root=str(repo.root),
        installed_for=preflight.head(repo),
        undoes=item.id,
        **dict.fromkeys(("kind", "tier", "issue")),
        **dict.fromkeys(("interactive", "base_untested", "writes_docs", "ends_stretch"), False),
    )
    with project.journal.writing() as writer:
        for offer in (one for one in item.for_owner if one.asked.about == questions.REVERT):
            taken = Answered(item=item.id, question=offer.id, text="Revert it", option=questions.GO_ON)
            writer.append(item.run.number, [taken.but(owner=item.run.owner)])
        number = writer.start_run(
            started, Planned(reply=LeadReply(items=(plan,)), by="owner"), at_least=first_free_number(repo)
        )
        change = work.keep(repo, f"{number}.1", plan.title, tree, tip)
        assert change
        writer.append(
            number, [Supplied(item=f"{number}.1", change=change, commit=change.head, by="undo", conflicts=conflicts)]
        )
    return number


def answer(project: Project, question: str, choice: str, say: Say) -> int:
    """Returns the run that goes on, which is a new one if the owner takes the offer of a revert."""
    scope, asked, fact = owner.understand(project, question, choice)
    if asked.about == questions.REVERT and fact.option == questions.GO_ON:
        return undo(project, scope.id, None, say)
    return owner.record_answer(project, scope, asked, fact)

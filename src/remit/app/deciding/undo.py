"""O7: a landed item is taken back by a new run, whose one item is the revert."""

from pathlib import Path

from remit.app.deciding import configuration
from remit.app.deciding.decision import deciding, require
from remit.app.project import Project
from remit.app.starting import forges, preflight
from remit.app.starting.preflight import Say
from remit.app.starting.start import first_free_number
from remit.errors import Refusal
from remit.git import changes
from remit.git.repo import Repo
from remit.rules import questions
from remit.rules.facts import Adopted, Answered, Planned, RunStarted, Supplied
from remit.rules.modes import Undo
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.state import Item
from remit.workspace import work


def undo(project: Project, id: str, config: Path | None, say: Say, why: str = "") -> int:
    """Start a run that reverts the item. It keeps the first run's target, configuration and way of landing."""
    item = project.item(id)
    repo = project.repo
    require(project, item, "undo")
    if not (item.run.remote or project.exchange):
        # `preflight.target` would take a branch that is gone for one that is to be made.
        project.tip(item.run)
    git = None
    if item.run.remote:
        _, git = forges.for_pull_requests(project, item.run.settings, say)
    elif project.exchange:
        git = project.exchange.remote
    target, tip = preflight.target(repo, item.run.started.target, say, git)
    plan, tree, conflicts = _revert(repo, item, tip)
    why = why.strip()
    plan = plan.but(delivers=f"{plan.delivers}\n\n{why}".strip())
    configured = configuration.read_again(project, item.run, config, say, without=()) or item.run.configured
    started = RunStarted(
        request=f"Undo {item.id}, and keep what has landed since. {plan.delivers}",
        target=target,
        base=tip,
        root=str(repo.root),
        installed_for=preflight.head(repo),
        settings=configured.settings,
        config_file=configured.config_file,
        config_hash=configured.config_hash,
        standards=configured.standards,
        mode=Undo(item=item.id, why=why, pull_requests=item.run.pull_requests),
    )
    with deciding(project, item, "undo") as writer:
        for offer in item.for_owner:
            if offer.asked.about == questions.REVERT:
                accepted = Answered(item=item.id, question=offer.id, text="Revert it", option=questions.GO_ON)
                writer.append(item.run.number, [accepted.but(owner=item.run.owner)])
        planned = Planned(reply=LeadReply(items=(plan,)), by="owner")
        number = writer.start_run(started, planned, Adopted(), at_least=first_free_number(repo))
        change = work.keep(repo, f"{number}.1", plan.title, tree, tip)
        assert change
        supplied = Supplied(item=f"{number}.1", change=change, commit=change.head, by="undo", conflicts=conflicts)
        writer.append(number, [supplied])
    return number


def _revert(repo: Repo, item: Item, tip: str) -> tuple[ItemPlan, str, tuple[str, ...]]:
    """Returns the revert's plan, its tree on the tip, and the files in which it conflicts."""
    assert item.landed and item.change
    commit = item.landed.commit
    target = item.run.started.target
    if not repo.commit_at(commit) or not repo.contains(tip, commit):
        raise Refusal(f"{target} no longer holds {commit[:7]}.", "Revert its replacement with: git revert")
    backwards = changes.work_commit(repo, repo.tree_of(item.change.base), commit, "Backwards")
    reverse = changes.describe(repo, commit, backwards)
    assert reverse
    tree, conflicts = changes.carried_to(repo, reverse, tip)
    if tree == repo.tree_of(tip) and conflicts:
        cause = f"{', '.join(conflicts)} changed after {item.id} landed."
        raise Refusal(cause, f"Revert it by hand: git revert {commit[:7]}")
    if tree == repo.tree_of(tip):
        raise Refusal(f"Reverting {item.id} would change nothing on {target}.", "It may have been undone already.")
    subject = repo.git("log", "-1", "--no-show-signature", "--format=%s", commit)
    delivers = f"This reverts commit {commit}."
    plan = ItemPlan(title=f'Revert "{subject}"', delivers=delivers, kind="removal", tier="light", paths=reverse.files)
    return plan, tree, conflicts

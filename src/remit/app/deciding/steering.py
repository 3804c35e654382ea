"""O7: the owner changes their mind: in their own words, or by editing an item's plan."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from remit.app.deciding import takeover
from remit.app.deciding.decision import Decided, decided, deciding, require
from remit.app.deciding.takeover import spec_of
from remit.app.project import Project
from remit.app.starting import attachments
from remit.app.starting.order import Order
from remit.app.starting.preflight import Say
from remit.app.starting.start import start
from remit.errors import PlanChanged, Refusal
from remit.jobs.pulls.events import leave_merge_queues
from remit.rules import plans, replanning, tiers
from remit.rules.facts import Replanned, Told
from remit.rules.item import decisions
from remit.rules.replies import ItemPlan
from remit.rules.state import Item, Run, run_of
from remit.rules.words import listed


def tell(
    project: Project, id: str, text: str, say: Say, *, detach: bool = False, own_words: str | None = None
) -> Decided:
    """Add the owner's words to a run or an item. `own_words` is `text` without the code that it quotes."""
    scope = project.find(id)
    text = text.strip()
    run = run_of(scope)
    if not text:
        raise Refusal(
            "There is nothing to tell.",
            f'Say what should change: remit tell {scope.id} "..."',
            fix_in_a_form="Say what should change.",
        )
    own_words = own_words or text
    require(project, scope, "tell")
    members = [scope] if isinstance(scope, Item) else run.leaves
    leave_merge_queues(project.repo, project.journal, members)
    with project.journal.reading():
        is_over = _is_over(scope)
    if is_over:
        return _follow_up(project, scope, text, own_words, say, detach)
    attachments.require_none_named(spec_of(project, run), own_words, _attached(project, run), say)
    taken = takeover.with_unreturned_edits(project, members)
    with deciding(project, scope, "tell") as writer:
        open_items = [item for item in replanning.open_items(run) if item in members]
        if open_items or not run.items:
            concerned: Sequence[Run | Item] = open_items or [run]
            parked = [fact for member in concerned for fact in decisions.stepping_in(member)]
            told = Told(item=scope.id if isinstance(scope, Item) else None, text=text, owner=run.owner)
            writer.append(run.number, [*parked, told, *taken])
    if open_items or not run.items:
        return decided(project, scope)
    return _follow_up(project, scope, text, own_words, say, detach)


def _is_over(scope: Run | Item) -> bool:
    if isinstance(scope, Item):
        return bool(scope.landed)
    return bool(scope.items) and not replanning.open_items(scope)


def _follow_up(project: Project, scope: Run | Item, text: str, own_words: str, say: Say, detach: bool) -> Decided:
    run = run_of(scope)
    parts = [text, f"This follows up on earlier work, for which the request was: {run.started.request}"]
    members = [scope] if isinstance(scope, Item) else [item for item in run.items.values() if not item.parts]
    parts += (f"Item {item.id} {_fate(item)}: {item.plan.title}\n{item.plan.delivers}" for item in members)
    order = replace(
        _order_like(project, run),
        request="\n\n".join(parts),
        new_words=own_words,
        follows=tuple(item.id for item in members),
        detach=detach,
    )
    number = start(project, order, say)
    return Decided(number, f"{scope.id} is over, so run {number} follows it up.", has_work=True)


def follow_up_finding(project: Project, id: str, finding: str, say: Say) -> int:
    """Start a run that follows up on a finding, and return its number. Another process is to serve it."""
    item = project.item(id)
    require(project, item, "follow-up")
    order = replace(_order_like(project, item.run), follow_up=f"{item.id}/{finding}", detach=True)
    return start(project, order, say)


def _order_like(project: Project, run: Run) -> Order:
    """An order for a new run that lands, asks and spends as this run did."""
    config = Path(run.started.root, run.configured.config_file) if run.configured.config_file else None
    return Order(
        config=config if config and config.is_file() else None,
        onto=run.started.target or None,
        pull_requests=run.pull_requests is not None,
        merge=bool(run.pull_requests and run.pull_requests.merges),
        attached=_attached(project, run),
        interactive=run.options.interactive,
        quick=run.options.quick or None,
        budget_usd=run.started.budget_usd,
    )


def _attached(project: Project, run: Run) -> tuple[tuple[str, bytes], ...]:
    return tuple((name, project.ledger.data(blob)) for name, blob in run.started.attachments.items())


def _fate(item: Item) -> str:
    if item.is_dropped:
        return "was dropped, and never landed"
    landed = f"landed as {item.landed.commit[:12]}" if item.landed else "is landing"
    if item.undone_by:
        return f"{landed}, and was undone since"
    return f"{landed}, and changed {listed(item.change.files, 20)}" if item.change else landed


def plan_to_edit(project: Project, id: str) -> ItemPlan:
    item = project.item(id)
    require(project, item, "edit")
    return item.plan


def edit(project: Project, id: str, plan: ItemPlan, version: str) -> Decided:
    """Replace an item's plan. `version` names the plan that the owner began to edit."""
    item = project.item(id)
    if problem := plans.problem([plan.but(after=())], item.run.settings.agents):
        raise Refusal(f"The plan cannot be used: {problem.replace('item 1', 'it', 1)}.", "Mend it.")
    if plan != item.plan:
        leave_merge_queues(project.repo, project.journal, [item])
    with deciding(project, item, "edit") as writer:
        if plans.version(item.plan) != version:
            raise PlanChanged(f"The plan of {item.id} has changed meanwhile.", "Edit it again.")
        if plan.after != item.plan.after or plan.split:
            raise Refusal(
                "The order and the number of items are the lead's to change.",
                f'Ask for it: remit tell {item.run.id} "..."',
            )
        if tiers.higher(plan.tier, item.plan.tier) != plan.tier:
            raise Refusal(f"The tier of {item.id} cannot go below {item.plan.tier}.", "Leave it as it is.")
        if plan == item.plan:
            raise Refusal(f"The plan of {item.id} is unchanged.")
        edited = Replanned(item=item.id, by="owner", amended={item.id: plan})
        writer.append(item.run.number, [*decisions.stepping_in(item), edited])
    return decided(project, item)

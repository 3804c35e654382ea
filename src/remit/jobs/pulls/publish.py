"""A change with no gaps goes to the forge: as a new pull request, or as one more commit on it."""

from contextlib import suppress

from remit.errors import Refusal
from remit.forge import owners
from remit.forge.base import Denied, Pull
from remit.forge.kinds import KINDS
from remit.git import changes, landing
from remit.jobs import land
from remit.jobs.check import signed
from remit.jobs.context import Context, JobFailed
from remit.jobs.pulls import events
from remit.rules import branch_names, markdown, pull_texts, receipt
from remit.rules.facts import BranchNamed, EnvironmentChanged, ItemFact, Obstructed, Published
from remit.rules.text import one_line
from remit.rules.values import Failure

MOST_AUTHORS = 2


def publish(context: Context) -> list[ItemFact]:
    item = context.item
    change = context.change
    forge = context.forge
    target = context.run.started.target
    if (template := context.run.settings.forge.branch) and not (item.named_branch or item.pull):
        return [BranchNamed(item=item.id, branch=_free_branch(context, template))]
    known = item.pull
    head = events.fetch_head(context)
    pull = _existing(context)
    if known and pull and pull.state != "open":
        return events.of(context, pull)
    if happened := events.pushed(context, head):
        return happened
    if head is None and changes.carried_to(context.repo, change, tip := context.tip())[1]:
        return land.rebase(context, tip)
    if land.has_another_environment(context):
        return [EnvironmentChanged(item=item.id)]

    commit = _commit(context, head)
    context.take_the_turn()
    if not context.still_ready():
        return []
    try:
        land.write_receipt(context, item, commit)
    except landing.Obstacle as obstacle:
        return [Obstructed(item=item.id, text=f"{obstacle}, and resume")]
    try:
        context.branch_remote.push(commit, f"refs/heads/{item.remote_branch}")
    except Refusal as refusal:
        if events.fetch_head(context) != head:
            return []
        raise JobFailed(Failure(kind="setup", text=str(refusal))) from None
    # Receipts are shared again after the merge, where a refusal becomes a caveat.
    with suppress(Refusal):
        context.receipt_remote.share_receipts()
    wishes = context.run.settings.forge
    pull = pull or forge.open_pull(
        item.remote_branch, target, title(context), _description(context), draft=wishes.draft
    )
    is_new = not (known and known.number == pull.number)
    if is_new and wishes.labels and forge.remote.is_writable:
        forge.label(pull.number, wishes.labels)
    asked = _ask_for_reviews(context, pull) if is_new else ()
    evidence = pull_texts.evidence(receipt.of(item, context.journal.ledger.anchor()), commit)
    return [
        Published(
            item=item.id,
            number=pull.number,
            url=pull.url,
            commit=commit,
            change=change,
            evidence=evidence,
            author=pull.author,
            reviewers=asked,
        )
    ]


def for_a_commit(context: Context, text: str) -> str:
    """An invisible character goes into git's history only where the forge would act without it."""
    return markdown.defused(text, closes_tickets=KINDS[context.forge.remote.kind].closes_tickets)


def title(context: Context) -> str:
    return one_line(for_a_commit(context, land.message(context).partition("\n")[0]), 200)


def _description(context: Context) -> str:
    """The template is the base's, since the change's own would be an agent's text."""
    repo = context.repo
    base = context.change.base
    files = {path.casefold(): path for path in repo.files(base)}
    places = (place.casefold() for place in KINDS[context.forge.remote.kind].templates)
    template = next((repo.read(base, files[place]) for place in places if place in files), None)
    return pull_texts.description(context.item, template or "")


def _free_branch(context: Context, template: str) -> str:
    """A branch that is there already holds someone else's work, and one that had a pull request is spent."""
    item = context.item
    run = context.run
    name = branch_names.named(template, item.id, item.plan.title, run.options.issue.name if run.options.issue else "")
    with context.journal.reading() as state:
        named = {other.named_branch for each in state.values() for other in each.items.values()}
    there = [ref.removeprefix("refs/heads/") for ref in context.branch_remote.refs("refs/heads")]
    is_taken = name in named or any(other == name or other.startswith(f"{name}/") for other in there)
    if is_taken or context.forge.pulls_from(name, run.started.target):
        return f"{name}-{run.mark}{item.id.replace('.', '-').removeprefix(run.id)}"
    return name


def _existing(context: Context) -> Pull | None:
    """Looking first is what keeps a crash from opening a second one."""
    item = context.item
    forge = context.forge
    pull = forge.pull(item.pull.number) if item.pull else None
    if pull and not (pull.state == "closed" and item.pull and item.pull.may_replace):
        return pull
    found = forge.pulls_from(item.remote_branch, context.run.started.target)
    return next((opened for opened in found if pull is None or opened.number > pull.number), None)


def _commit(context: Context, head: str | None) -> str:
    """Commits the change on top of the pull request's head, with a newer base as a second parent."""
    repo = context.repo
    change = context.change
    pull = context.item.pull
    merges = head is not None and not repo.contains(head, change.base)
    if head and repo.tree_of(head) == change.tree and not merges:
        return head
    evidence = context.item.evidence
    if merges:
        message = signed(context, f"Merge {context.run.started.target}")
    # The owner's hooks have passed no other message than the item's.
    elif pull is None or head is None or (evidence and evidence.wording):
        message = land.message(context)
    else:
        reason = "Answer the review" if pull.fixes else "Mend what CI found" if pull.red else "Revise the change"
        message = signed(context, reason)
    parents = [head, change.base] if head and merges else [head or change.base]
    return landing.commit(repo, change.tree, parents, for_a_commit(context, message))


def _ask_for_reviews(context: Context, pull: Pull) -> tuple[str, ...]:
    """CODEOWNERS as the base has it, else recent authors. A pull request is worth having without either."""
    forge = context.forge
    change = context.change

    def others(names: list[str]) -> list[str]:
        return [name for name in names if name.casefold() != pull.author.casefold()]

    try:
        wanted = others(owners.code_owners(context.repo, change.base, forge.remote.kind, change.files))
        wanted = wanted or others(forge.recent_authors(change.files, change.base))[:MOST_AUTHORS]
        new = [name for name in wanted if name.casefold() not in map(str.casefold, pull.requested)]
        return (*pull.requested, *(forge.request_reviews(pull.number, new) if new else ()))
    except Denied:
        return pull.requested

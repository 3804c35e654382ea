"""O7: the owner takes an item's work over, edits it by hand, and returns it."""

import hashlib
import os
import shlex
import time
from collections.abc import Iterable
from pathlib import Path

from remit import sandbox
from remit.app.deciding.decision import Decided, decided, deciding, require
from remit.app.project import Project
from remit.errors import Refusal
from remit.git import changes, ranges, taken
from remit.git.repo import Repo, printable
from remit.git.taken import TakenFolder
from remit.jobs.build import salvage
from remit.jobs.pulls.events import leave_merge_queues
from remit.rules.facts import Supplied, Taken
from remit.rules.item.decisions import stepping_in
from remit.rules.settings import Settings
from remit.rules.state import Item, Run
from remit.rules.words import listed
from remit.workspace import by_hand, work
from remit.workspace.slots import state_folder
from remit.workspace.snapshots import LITTER
from remit.workspace.spec import WorkspaceSpec

WAIT_SECONDS = 150


def _folder(repo: Repo, item: Item) -> Path:
    return state_folder() / "taken" / hashlib.sha256(bytes(repo.common)).hexdigest()[:8] / item.id


def _starting_point(project: Project, item: Item) -> str:
    project.fetch(item)
    return item.change.head if item.change else project.tip(item.run)


def _taken_folder(project: Project, item: Item) -> TakenFolder | None:
    """The folder of this or an earlier `take`, also if it has been moved or deleted."""
    usual = _folder(project.repo, item)
    opened = taken.find(project.repo, item.id, usual)
    if opened is None and usual.exists() and any(usual.iterdir()):
        raise Refusal(
            f"{usual} holds files, but git no longer knows it as a working tree.",
            f"Move it away, run: remit take {item.id}, and copy your edits into the new folder.",
        )
    return opened


def take(project: Project, id: str) -> tuple[int, Path]:
    item = project.item(id)
    repo = project.repo
    require(project, item, "take")
    opened = _taken_folder(project, item)
    if opened and not item.taken:
        opened = _left_from_earlier(project, item, opened)
    folder = opened.path if opened else _folder(repo, item)
    leave_merge_queues(repo, project.journal, [item])
    with deciding(project, item, "take") as writer:
        if not item.taken:
            fact = Taken(item=item.id, folder=str(folder), owner=item.run.owner)
            writer.append(item.run.number, [*stepping_in(item), fact])
    salvage(repo, project.journal, item)
    deadline = time.monotonic() + WAIT_SECONDS
    while _still_building(project, item):
        if time.monotonic() > deadline:
            raise Refusal("The builder's files have not been saved yet.", f"Try again: remit take {item.id}")
        time.sleep(0.1)
    if opened is None:
        taken.create(repo, item.id, folder, _starting_point(project, item))
    elif not folder.exists():
        taken.recreate(repo, item.id, opened)
    by_hand.furnish(spec_of(project, item.run), folder)
    return item.run.number, folder


def spec_of(project: Project, run: Run) -> WorkspaceSpec:
    settings = Settings.model_validate(project.ledger.redactor.restore(run.settings.model_dump(mode="json")))
    owners = project.repo.working_in(Path(run.started.root))
    return WorkspaceSpec(owners, settings, sandbox.choose(settings.sandbox.kind), run.started.installed_for)


def with_unreturned_edits(project: Project, items: Iterable[Item]) -> list[Taken]:
    """Facts that hand each stopped item back to the owner, if its folder holds edits that they have not returned.

    A stop ends a take, so such an item would otherwise go on and land without those edits.
    """
    taken_again = []
    for item in items:
        if item.taken or not item.is_stopped:
            continue
        facts = (entry.fact for entry in project.ledger.entries(run=item.run.number))
        takes = [fact for fact in facts if isinstance(fact, Taken) and fact.item == item.id]
        opened = _taken_folder(project, item) if takes and takes[-1].folder else None
        if opened and _edit_in_folder(project, item, opened):
            taken_again.append(Taken(item=item.id, folder=str(opened.path), owner=item.run.owner))
    return taken_again


def _left_from_earlier(project: Project, item: Item, opened: TakenFolder) -> TakenFolder | None:
    """Return the folder of an earlier `take` if the owner can go on in it. If it holds no edit, remove it."""
    repo = project.repo
    edit = _edit_in_folder(project, item, opened)
    if edit is None and repo.root != opened.path:
        _require_nothing_else_in(repo, item, opened)
        taken.remove(repo, item.id, opened)
        return None
    if opened.start and repo.tree_of(opened.start) == repo.tree_of(_starting_point(project, item)):
        return opened
    raise Refusal(
        f"{opened.path} is left from an earlier take, and {item.id} has changed since.",
        f"To make your edits there the change: remit return {item.id}\n"
        f"To give them up, leave the folder and run: git worktree remove --force {shlex.quote(str(opened.path))}",
    )


def _still_building(project: Project, item: Item) -> bool:
    with project.journal.reading():
        return "builder" in item.running and project.ledger.is_followed(item.run.number)


def give_back(project: Project, id: str) -> tuple[Project, Decided]:
    """Make the owner's edits the item's change. They may be on its branch, or in the folder that `take` opened."""
    item = project.item(id)
    repo = project.repo
    # Edits on the branch are a take and a return in one.
    require(project, item, "take")
    opened = _taken_folder(project, item)
    tip = project.tip(item.run)
    heads = [_edit_in_folder(project, item, opened) if opened else None, _edit_on_branch(project, item)]
    edited_heads = {repo.tree_of(head): head for head in heads if head}
    if opened:
        if len(edited_heads) > 1:
            both = f"{item.id} was edited both in {opened.path} and on {item.branch}."
            raise Refusal(both, "Bring the edits into one.")
        if not edited_heads and item.taken and not opened.path.exists():
            raise Refusal(
                f"{opened.path} is gone, with any edits that you had not committed.",
                f"If you moved it, move it back. Otherwise open it again with: remit take {item.id}",
            )
        _require_nothing_else_in(repo, item, opened)
    if not edited_heads and not item.taken:
        raise Refusal(f"{item.id} has not been edited by hand.", f"Open it with: remit take {item.id}")
    with deciding(project, item, "take") as writer:
        supplied = [
            _supplied(repo, item, head, _base_of(repo, item, opened, head, tip)) for head in edited_heads.values()
        ]
        returned = Taken(item=item.id, folder=None, owner=item.run.owner)
        writer.append(item.run.number, [*stepping_in(item), returned, *supplied])
    reply = decided(project, item)
    if opened is None:
        return project, reply
    home = project
    if repo.root == opened.path:
        # The owner is in the folder that is about to be removed.
        main_worktree = next(iter(repo.worktrees()))
        home = Project(Repo(main_worktree, repo.common))
    os.chdir(home.repo.root)
    taken.remove(home.repo, item.id, opened)
    return home, reply


def _edit_in_folder(project: Project, item: Item, opened: TakenFolder) -> str | None:
    """A commit that holds the folder's files, if they are neither as `take` left them nor the item's own."""
    repo = project.repo
    head = _files_of(Repo(opened.path, repo.common)) if opened.path.exists() else repo.commit_at(opened.head_ref)
    start = opened.start or _starting_point(project, item)
    if head is None or repo.tree_of(head) == repo.tree_of(start) or _changes_nothing(project, item, head):
        return None
    return head


def _edit_on_branch(project: Project, item: Item) -> str | None:
    repo = project.repo
    if repo.is_being_rebased(item.branch):
        raise Refusal(f"{item.branch} is in the middle of a rebase.", "Finish it, or abort it.")
    _require_no_stash(taken.stashes(repo, item.branch), f"on {item.branch}")
    holder = next((folder for folder, branch in repo.worktrees().items() if branch == item.branch), None)
    head = _files_of(Repo(holder, repo.common)) if holder else repo.tip(item.branch)
    if head is None or _changes_nothing(project, item, head) or work.is_remits(repo, item.id, head):
        return None
    return None if _was_already_returned(project, item, head) else head


def _was_already_returned(project: Project, item: Item, head: str) -> bool:
    """Remit does not move a branch that the owner has worked on, so it stays at their edit when a builder goes on."""
    repo = project.repo
    before = repo.reflog(f"refs/heads/{item.branch}", "%T")[1:2]
    if item.change and item.change.tree in before:
        return False
    facts = (entry.fact for entry in project.ledger.entries(run=item.run.number))
    returned = [fact for fact in facts if isinstance(fact, Supplied) and fact.item == item.id and fact.by == "owner"]
    return any(fact.change.tree == repo.tree_of(head) for fact in returned)


def _files_of(tree: Repo) -> str:
    if operation := tree.unfinished_operation():
        raise Refusal(f"{tree.root} is in the middle of a {operation}.", "Finish it, or abort it.")
    return by_hand.without_furniture(tree, ranges.with_uncommitted(tree, (*LITTER, *by_hand.furniture(tree))))


def _changes_nothing(project: Project, item: Item, head: str) -> bool:
    """Whether the item would stay as it is."""
    if item.change:
        return project.repo.tree_of(head) == item.change.tree
    return project.repo.contains(project.tip(item.run), head)


def _require_nothing_else_in(repo: Repo, item: Item, opened: TakenFolder) -> None:
    """Refuse to delete a folder that holds a stash, or files that are no part of the item's change."""
    _require_no_stash(taken.stashes_of(repo, opened), f"in {opened.path}")
    if not opened.path.exists():
        return
    tree = Repo(opened.path, repo.common)
    files = taken.left_out(tree, (*LITTER, *by_hand.furniture(tree)))
    if files:
        raise Refusal(
            f"{opened.path} holds what is no part of {item.id} and would be deleted with it: {listed(files)}.",
            "Add an ignored file that belongs to the change with: git add --force FILE. Move or delete the rest.",
        )


def _require_no_stash(stashes: list[str], where: str) -> None:
    if stashes:
        raise Refusal(
            f"Work that you stashed {where} would be left out: {listed(stashes)}.",
            f"Bring it back there with: git stash pop {stashes[0]}\nOr give it up with: git stash drop {stashes[0]}",
        )


def _base_of(repo: Repo, item: Item, opened: TakenFolder | None, head: str, tip: str) -> str:
    """The base of the owner's edits. Commits that they have since dropped from the target must not join the change."""
    merge_base = repo.ask("merge-base", tip, head)
    start = opened.start if opened else None
    if item.change:
        start = item.change.base
    if start and repo.contains(head, start) and not (merge_base and repo.contains(merge_base, start)):
        return start
    return merge_base or tip


def _supplied(repo: Repo, item: Item, head: str, base: str) -> Supplied:
    change = work.keep(repo, item.id, item.plan.title, repo.tree_of(head), base)
    if change is None:
        raise Refusal(f"Your edits leave {item.id} with no change.", f"To give it up: remit stop {item.id}")
    before = item.change.head if item.change else base
    edited = tuple(printable(edit.path) for edit in changes.edits(repo, before, head))
    return Supplied(item=item.id, change=change, commit=head, edited=edited)

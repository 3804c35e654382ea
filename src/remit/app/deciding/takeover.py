"""O7: the owner takes an item's work over, edits it by hand, and returns it."""

import hashlib
import os
import time
from pathlib import Path

from remit.app.deciding.controls import require_unfinished
from remit.app.project import Project
from remit.errors import Refusal
from remit.git import changes, ranges
from remit.git.repo import Repo, printable
from remit.jobs.build import salvage
from remit.rules.facts import Supplied, Taken
from remit.rules.state import Item
from remit.workspace import work
from remit.workspace.capture import LITTER
from remit.workspace.slots import state_folder

WAIT_SECONDS = 150


def _folder(repo: Repo, item: Item) -> Path:
    return state_folder() / "taken" / hashlib.sha256(bytes(repo.common)).hexdigest()[:8] / item.id


def _starting_point(project: Project, item: Item) -> str:
    project.fetch(item)
    return item.change.head if item.change else ranges.commit_named(project.repo, project.target_ref(item.run))


def take(project: Project, id: str) -> tuple[int, Path]:
    item, repo = project.item(id), project.repo
    folder = _folder(repo, item)
    with project.journal.writing() as writer:
        require_unfinished(item)
        if not item.taken:
            writer.append(item.run.number, [Taken(item=item.id, folder=str(folder), owner=item.run.owner)])
    salvage(repo, project.journal, item)
    deadline = time.monotonic() + WAIT_SECONDS
    while _still_building(project, item):
        if time.monotonic() > deadline:
            raise Refusal("The builder's files have not been saved yet.", f"Try again: remit take {item.id}")
        time.sleep(0.1)
    if not folder.exists():
        repo.git("worktree", "add", "--quiet", "--force", "--detach", str(folder), _starting_point(project, item))
    return item.run.number, folder


def _still_building(project: Project, item: Item) -> bool:
    with project.journal.reading():
        return "builder" in item.running and project.ledger.is_followed(item.run.number)


def give_back(project: Project, id: str) -> tuple[Project, int]:
    """The owner may have edited on the item's branch, or in the folder that `take` opened, and may still be in it."""
    item, repo = project.item(id), project.repo
    require_unfinished(item)
    folder = _folder(repo, item)
    target = project.target_ref(item.run)
    holders = [place for place, branch in repo.worktrees().items() if branch == item.branch or place == folder]
    heads = [ranges.with_uncommitted(Repo(place, repo.common), LITTER) for place in holders]
    if item.branch not in repo.worktrees().values():
        heads += filter(None, [repo.tip(item.branch)])
    by_hand = {repo.tree_of(head): head for head in heads if not _untouched(repo, item, head, target)}
    if len(by_hand) > 1:
        raise Refusal(f"{item.id} was edited both in {folder} and on {item.branch}.", "Bring the edits into one.")
    if not by_hand and not item.taken:
        raise Refusal(f"{item.id} has not been edited by hand.", f"Open it with: remit take {item.id}")
    supplied = [_supplied(repo, item, head, target) for head in by_hand.values()]
    with project.journal.writing() as writer:
        require_unfinished(item)
        writer.append(item.run.number, [Taken(item=item.id, folder=None, owner=item.run.owner), *supplied])
    home = project if repo.root != folder else Project(Repo(next(iter(repo.worktrees())), repo.common))
    if folder in holders:
        os.chdir(home.repo.root)
        home.repo.git("worktree", "remove", "--force", str(folder))
    return home, item.run.number


def _untouched(repo: Repo, item: Item, head: str, target: str) -> bool:
    same = item.change is not None and repo.tree_of(head) == item.change.tree
    return same or work.is_remits(repo, item.id, head) or repo.contains(target, head)


def _supplied(repo: Repo, item: Item, head: str, target: str) -> Supplied:
    base = repo.git("merge-base", target, head)
    change = work.keep(repo, item.id, item.plan.title, repo.tree_of(head), base)
    if change is None:
        raise Refusal(f"Your edits leave {item.id} with no change.", f"To give it up: remit stop {item.id}")
    edited = tuple(
        printable(edit.path) for edit in changes.edits(repo, item.change.head if item.change else base, head)
    )
    return Supplied(item=item.id, change=change, commit=head, edited=edited)

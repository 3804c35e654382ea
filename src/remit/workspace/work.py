"""Where an item's work is kept: one commit on its base, under a ref of Remit's and on a branch for the owner."""

from collections.abc import Iterable
from contextlib import suppress

from remit.git import changes
from remit.git.repo import GitError, Repo
from remit.rules.text import one_line
from remit.rules.values import Change
from remit.workspace import dependencies

_KINDS = ("work", "late", "left", "taken", "quarantine", "pulls")


def keep(repo: Repo, item: str, title: str, tree: str, base: str) -> Change | None:
    """Commits the tree as the item's work. Returns None if it changes nothing."""
    change = _commit(repo, f"refs/remit/work/{item}", title, tree, base)
    if change and branch_is_remits(repo, item):
        repo.git("update-ref", f"refs/heads/remit/{item}", change.head)
    return change


def set_aside(repo: Repo, item: str, title: str, tree: str, base: str) -> Change | None:
    """Keeps work that came too late to be the item's, so that the owner can still look at it."""
    return _commit(repo, f"refs/remit/late/{item}", title, tree, base)


def as_a_change(repo: Repo, title: str, tree: str, base: str) -> Change | None:
    """Commits the tree on the base, under no ref. Returns None if it changes nothing."""
    head = changes.work_commit(repo, tree, base, one_line(title))
    change = changes.describe(repo, base, head)
    return change.but(new_dependencies=dependencies.added(repo, base, head)) if change else None


def _commit(repo: Repo, ref: str, title: str, tree: str, base: str) -> Change | None:
    if change := as_a_change(repo, title, tree, base):
        repo.git("update-ref", "--create-reflog", ref, change.head)
    return change


def hold_leftovers(repo: Repo, item: str, commits: Iterable[str]) -> None:
    """Keeps commits that are not part of the work. The reflog of their ref lists them all."""
    for commit in commits:
        repo.git("update-ref", "--create-reflog", f"refs/remit/left/{item}", commit)


def quarantine(repo: Repo, item: str, tree: str, base: str) -> None:
    """M3: keeps the tree where the owner can look at it, and no seat goes on from it."""
    repo.git("update-ref", f"refs/remit/quarantine/{item}", changes.work_commit(repo, tree, base, "Quarantined"))


def drop_branch(repo: Repo, item: str) -> None:
    """A branch that stays behind, as when the owner's git holds `packed-refs`, must not fail a landing."""
    with suppress(GitError):
        if branch_is_remits(repo, item):
            repo.git("update-ref", "-d", f"refs/heads/remit/{item}")


def held_items(repo: Repo) -> dict[str, list[str]]:
    """Remit's own refs, by item."""
    found: dict[str, list[str]] = {}
    for ref in repo.git("for-each-ref", "--format=%(refname)", *(f"refs/remit/{kind}" for kind in _KINDS)).split():
        found.setdefault(ref.rpartition("/")[2], []).append(ref)
    return found


def release(repo: Repo, refs: Iterable[str]) -> None:
    """Deletes the refs.

    They would keep alive a commit that the owner has purged, and `git push --mirror` would publish it.
    """
    if commands := "".join(f"delete {ref}\n" for ref in refs):
        repo.git("update-ref", "--stdin", stdin=commands.encode())


def is_remits(repo: Repo, item: str, commit: str) -> bool:
    """Whether the item's branch is at this commit because Remit put it there, and not because the owner did."""
    if commit != repo.tip(f"remit/{item}"):
        return False
    versions = repo.reflog(f"refs/remit/work/{item}", "%H")
    moves = [line.partition(" ")[::2] for line in repo.reflog(f"refs/heads/remit/{item}", "%H %gs")]
    if commit not in versions:
        # With the reflogs expired, only the commit itself can tell.
        return not moves and changes.is_work_commit(repo, commit)
    if commit == versions[0]:
        return True
    # Remit leaves a branch behind while it is checked out. Its own moves have no message, and never leave the newest.
    return bool(moves) and moves[0] == (commit, "") and versions[0] not in dict(moves[1:2])


def branch_is_remits(repo: Repo, item: str) -> bool:
    """Whether Remit may move the item's branch. Once the owner has checked it out or committed on it, it is theirs."""
    tip = repo.tip(f"remit/{item}")
    return tip is None or (changes.is_work_commit(repo, tip) and f"remit/{item}" not in repo.worktrees().values())

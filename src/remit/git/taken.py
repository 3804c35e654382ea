"""The working tree in which the owner edits an item by hand."""

import os
from dataclasses import dataclass
from pathlib import Path

from remit.git.place import reconnect_worktrees
from remit.git.repo import Repo, names, printable
from remit.rules import paths

# In git's own folder for the working tree, which outlasts a move or a deletion of the files.
_MARK = "remit-taken"


@dataclass(frozen=True)
class TakenFolder:
    path: Path
    head_ref: str
    """Its HEAD, as other working trees name it."""
    start: str | None
    """The commit that it was opened on. None if an earlier release opened it."""


def find(repo: Repo, item: str, usual: Path) -> TakenFolder | None:
    for link in repo.common.glob("worktrees/*/gitdir"):
        path = (link.parent / os.fsdecode(link.read_bytes()).rstrip("\n")).parent.resolve()
        mark = link.with_name(_MARK)
        marked, _, start = mark.read_text().partition(" ") if mark.exists() else ("", "", "")
        if (marked == item or path == usual) and not repo.is_anothers(path):
            reconnect_worktrees(repo)
            return TakenFolder(path, f"worktrees/{link.parent.name}/HEAD", repo.commit_at(start) if start else None)
    return None


def create(repo: Repo, item: str, path: Path, start: str, head: str | None = None) -> None:
    repo.git("worktree", "add", "--quiet", "--force", "--detach", str(path), head or start)
    Repo(path, repo.common).git_path(_MARK).write_text(f"{item} {start}")


def recreate(repo: Repo, item: str, folder: TakenFolder) -> None:
    """Brings back a folder that was deleted by hand, with what was committed in it."""
    head = repo.git("rev-parse", folder.head_ref)
    remove(repo, item, folder)
    create(repo, item, folder.path, folder.start or head, head)


def remove(repo: Repo, item: str, folder: TakenFolder) -> None:
    """Removes the folder.

    Its commits and its index stay in the reflog of `refs/remit/taken/ITEM`, as they are on no branch.
    """
    commits = _visited(repo, folder)[::-1]
    if folder.path.exists():
        tree = Repo(folder.path, repo.common)
        commits.append(tree.git("commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Staged", tree.git("write-tree")))
    for commit in dict.fromkeys(commits):
        repo.git("update-ref", "--create-reflog", f"refs/remit/taken/{item}", commit)
    # The second `--force` is for a folder that the owner has locked.
    repo.git("worktree", "remove", "--force", "--force", str(folder.path))


def _visited(repo: Repo, folder: TakenFolder) -> list[str]:
    """The commits that the folder has had checked out, newest first."""
    head = repo.commit_at(folder.head_ref)
    return [head, *repo.reflog(folder.head_ref, "%H")] if head else []


def stashes(repo: Repo, branch: str, parents: list[str] | None = None) -> list[str]:
    """The stashes that were made on this branch, and if `parents` is given, on one of these commits."""
    found = []
    for number, entry in enumerate(repo.reflog("refs/stash", "%P%x00%s")):
        made_on, _, subject = entry.partition("\0")
        on_branch = subject.startswith((f"WIP on {branch}:", f"On {branch}:"))
        if on_branch and (parents is None or made_on.split()[0] in parents):
            found.append(f"stash@{{{number}}}")
    return found


def stashes_of(repo: Repo, folder: TakenFolder) -> list[str]:
    """The stashes that seem to come from this folder.

    All working trees share one stash, and git does not note in which an entry was made.
    """
    branch = Repo(folder.path, repo.common).branch() if folder.path.exists() else None
    return stashes(repo, branch or "(no branch)", _visited(repo, folder))


def left_out(tree: Repo, litter: tuple[str, ...]) -> list[str]:
    """What no commit of the files would hold: ignored files, other repositories, and edits inside submodules."""
    status = ("status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none")
    found = []
    for entry in names(tree.raw(*status, "--untracked-files=all", "--ignored=traditional")):
        if entry.startswith("! ") or (entry.startswith("? ") and entry.endswith("/")):
            found.append(entry[2:])
        elif entry.startswith("1 ") and entry.split()[2] not in ("N...", "S..."):
            found.append(entry.split(" ", 8)[8])
    return [printable(path) for path in found if not paths.matches(path, litter)]

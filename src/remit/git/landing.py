"""Moving the target branch without ever overwriting the owner's work."""

import time
from collections.abc import Sequence

from remit.errors import Refusal
from remit.git import interrupted, obstacles
from remit.git.obstacles import Obstacle as Obstacle
from remit.git.repo import GitError, GitKilled, Repo, run_git
from remit.git.turns import Busy as Busy
from remit.git.turns import git_in_turn
from remit.git.turns import turn as turn
from remit.rules import paths
from remit.rules.text import safe
from remit.rules.values import Change

SIGNING_SECONDS = 30
TURN_SECONDS = 60


def signs(repo: Repo) -> bool:
    return repo.config("commit.gpgSign", "bool") == "true"


def commit(repo: Repo, tree: str, parents: Sequence[str], message: str) -> str:
    # Unlike `git commit`, `commit-tree` does not read commit.gpgSign.
    signing = ["-S"] if signs(repo) else []
    text = safe(message).strip() + "\n"
    arguments = ("commit-tree", *signing, *(word for parent in parents for word in ("-p", parent)), tree)
    return run_git(repo.folder, *arguments, stdin=text.encode(), seconds=SIGNING_SECONDS).stdout.decode().strip()


def rehearse(repo: Repo, tip: str) -> None:
    """Make a commit that nothing points to, so that a missing identity or signer shows before anything is spent."""
    try:
        commit(repo, repo.tree_of(tip), [tip], "Rehearsal")
    except GitError as error:
        if "ident" in str(error) or "tell me who you are" in str(error):
            raise Refusal(
                "git does not know who you are, so nothing could be committed.",
                'Run: git config --global user.name "Your Name" && git config --global user.email you@example.org',
            ) from None
        raise Refusal(
            f"A commit cannot be made without you at the keyboard: {error}",
            "Unlock your signing key in its agent, or turn signing off here: git config commit.gpgSign false",
        ) from None


def move(repo: Repo, target: str, change: Change, candidate: str) -> bool:
    """Moves the target to `candidate`, unless it has left the change's base.

    Returns whether it did. Raises Obstacle or DiskFull.
    """
    with turn(repo, TURN_SECONDS):
        if repo.is_being_rebased(target):
            raise Obstacle(f"{target} is being rebased. Finish that")
        if edited := _put_back(repo, target, maybe_killed=True):
            raise Obstacle(
                f"you edited {', '.join(edited)} after a landing was interrupted, which may have left part of the "
                "change there. Look at it, then commit or stash it"
            )
        holder = _holder(repo, target)
        if holder and _waited_for_the_index(holder):
            holder = _holder(repo, target)
        if repo.tip(target) != change.base:
            return False
        try:
            if holder:
                return _fast_forward(holder, target, change, candidate)
            git_in_turn(repo, "update-ref", "-m", "remit: land", f"refs/heads/{target}", candidate, change.base)
        except (GitError, OSError) as error:
            # Asked first, since putting the files back frees space.
            trouble = obstacles.explain(error, (holder or repo).folder, repo.common)
            _put_back(repo, target, maybe_killed=isinstance(error, GitKilled))
            if (tip := repo.tip(target)) == change.base:
                raise trouble from None
            return tip is not None and repo.contains(tip, candidate)
        return True


def take_back(repo: Repo, target: str) -> None:
    """Put back what an interrupted `move` left in the owner's files and index. Raises Obstacle or DiskFull."""
    if interrupted.note_file(repo, target).exists():
        with turn(repo, TURN_SECONDS):
            _put_back(repo, target, maybe_killed=True)


def _put_back(repo: Repo, target: str, *, maybe_killed: bool) -> list[str]:
    try:
        return interrupted.put_back(repo, target, maybe_killed=maybe_killed)
    except (GitError, OSError) as error:
        raise obstacles.explain(error, (_holder(repo, target) or repo).folder, repo.common) from None


def _holder(repo: Repo, target: str) -> Repo | None:
    return next((Repo(folder, repo.common) for folder, branch in repo.worktrees().items() if branch == target), None)


def _waited_for_the_index(tree: Repo) -> bool:
    """Waits while the index is locked, and returns whether it had to.

    An editor's `git status` holds the lock for a moment, and git does not wait. `git switch` moves HEAD just after it.
    """
    lock = tree.git_path("index.lock")
    deadline = time.monotonic() + interrupted.LOCK_SECONDS
    if not lock.exists():
        return False
    while lock.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(0.1)
    return True


def _fast_forward(tree: Repo, target: str, change: Change, candidate: str) -> bool:
    # Git itself would silently bring back a file that the owner has deleted.
    touched = [path for path in tree.uncommitted("all") if paths.covers(change.files, path)]
    if touched:
        raise Obstacle(f"landing would overwrite your uncommitted work in {', '.join(touched)}. Commit or stash it")
    # With the strategy `ours`, which either setting can name, even `--ff-only` makes a merge commit.
    plain = (f"--config-env=branch.{target}.mergeOptions=REMIT_NOTHING", "merge", "--quiet", "--strategy=ort")
    options = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
    interrupted.note(tree, target, change.base, candidate)
    git_in_turn(tree, *plain, *options, candidate, env={"GIT_REFLOG_ACTION": "remit: land", "REMIT_NOTHING": ""})
    moved = tree.contains(f"refs/heads/{target}", candidate)
    # Git merges into whatever is checked out, and the owner may just have switched.
    if not moved and tree.commit_at("HEAD") == candidate:
        git_in_turn(tree, "reset", "--quiet", "--keep", "ORIG_HEAD", env={"GIT_REFLOG_ACTION": "remit: not the target"})
    interrupted.note_file(tree, target).unlink()
    return moved


def make_root_commit(repo: Repo) -> None:
    """Starts the history with an empty commit, and leaves the owner's files and index as they are."""
    root = commit(repo, repo.git("mktree"), [], "Start the project")
    repo.git("update-ref", "-m", "remit: root commit", "HEAD", root, "")

"""From what a person types to the two commits of a change."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from remit.errors import Refusal
from remit.git import changes
from remit.git.branches import USUAL_DEFAULTS
from remit.git.repo import Repo, listing, names


@dataclass(frozen=True)
class Range:
    base: str
    """The merge base."""
    tip: str
    """The newest real commit."""
    head: str
    """The tip, or a commit on top of it that holds the uncommitted work."""
    name: str
    base_branch: str | None = None
    """Without the name of its remote."""


def commit_named(repo: Repo, revision: str) -> str:
    commit = repo.commit_at(revision)
    if commit is None:
        raise Refusal(f"{revision!r} is not a commit here.", "Check the name, or fetch it first.")
    return commit


def ends(typed: str) -> tuple[str, str | None]:
    if not typed.strip():
        raise Refusal("The revision is empty.", "Name a commit or a range, or leave the argument out.")
    base, dots, head = typed.replace("...", "..").partition("..")
    return base or "HEAD", (head or "HEAD") if dots else None


def resolve(repo: Repo, typed: str | None, untracked_left_out: tuple[str, ...]) -> Range:
    """`BASE..HEAD` is between commits. With only a base, or nothing, the head is the working tree."""
    base_name, head_name = (None, None) if typed is None else ends(typed)
    tip = commit_named(repo, head_name or "HEAD")
    bases = [base_name] if base_name else _default_branch(repo)
    base = repo.ask("merge-base", tip, *(commit_named(repo, name) for name in bases))
    if base is None:
        raise Refusal(
            f"{bases[0]} and {head_name or 'HEAD'} have no commit in common.",
            "In a shallow clone, fetch more history: git fetch --unshallow",
        )
    head = tip if head_name else with_uncommitted(repo, untracked_left_out)
    name = f"{head_name or repo.branch() or 'HEAD'}{'' if head == tip else ' and uncommitted work'} against {bases[0]}"
    return Range(base, tip, head, name, _branch_named(repo, bases[0]))


def _branch_named(repo: Repo, revision: str) -> str | None:
    ref = repo.ask("rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision) or ""
    found = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", ref)
    return found[1] if found else None


def _default_branch(repo: Repo) -> list[str]:
    """The default branch's local and remote names.

    On the branch itself only the remote one counts, so unpushed commits are checked.
    """
    remote = (repo.ask("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD") or "").partition("/")[2]
    known = repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes/origin").splitlines()
    own = [name for name in known if not name.startswith(("origin/", "remit/"))]
    only_branch = own[0] if len(own) == 1 else None
    for name in filter(None, (remote, repo.config("init.defaultBranch"), *USUAL_DEFAULTS, only_branch)):
        if found := [form for form in (name, f"origin/{name}") if form in known]:
            return found[-1:] if name == repo.branch() else found
    raise Refusal("Remit cannot tell which branch is the default one.", "Name the base, such as: remit check BASE")


def with_uncommitted(repo: Repo, left_out: tuple[str, ...]) -> str:
    tip = commit_named(repo, "HEAD")
    if repo.raw("ls-files", "--unmerged"):
        raise Refusal(f"{repo.root} has unresolved conflicts.", "Resolve them and git add the files, or abort.")
    index = repo.root / repo.git("rev-parse", "--git-path", "index")
    excludes = (f"--exclude={pattern}" for pattern in left_out)
    untracked = names(repo.raw("ls-files", "-z", "--others", "--exclude-standard", *excludes))
    files = listing(name for name in untracked if not name.endswith("/"))
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        if index.exists():
            shutil.copy2(index, Path(folder, "index"))
        repo.git("add", "--update", env=env)
        repo.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=files, env=env)
        tree = repo.git("write-tree", "--missing-ok", env=env)
    return tip if tree == repo.tree_of(tip) else changes.work_commit(repo, tree, tip, "Uncommitted work")


def commits(repo: Repo, span: Range) -> list[tuple[str, str]]:
    """Each commit with its first parent, oldest first."""
    lines = repo.git("rev-list", "--reverse", "--first-parent", "--parents", f"{span.base}..{span.head}").splitlines()
    return [(ids[1], ids[0]) for ids in map(str.split, lines) if len(ids) > 1]


def is_own(repo: Repo, span: Range) -> bool:
    """Whether the range is the user's own work.

    Names in commits can be forged, so it must also be here by the user's own act: checked out, or a branch.
    """
    people = set(
        repo.git("log", "--no-show-signature", "--format=%ae%n%ce", f"{span.base}..{span.tip}").lower().split()
    )
    local = repo.contains("HEAD", span.tip) or bool(repo.git("for-each-ref", "--contains", span.tip, "refs/heads"))
    return local and people <= {(repo.config("user.email") or "").lower()}

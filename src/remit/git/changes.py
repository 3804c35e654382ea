"""Trees, and the changes between them."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from remit.git.repo import Repo, names, printable, run_git
from remit.rules import diffs, paths
from remit.rules.text import safe
from remit.rules.values import Change

ABSENT = "000000"
SYMLINK = "120000"
SUBMODULE = "160000"
DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
_MOST_ARGUMENTS = 500

# Work commits carry no author or time of their own, so the same tree on the same base is always the same commit.
_NOBODY = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Remit"), ("EMAIL", "remit@localhost"), ("DATE", "2000-01-01T00:00:00Z"))
}


@dataclass(frozen=True)
class Edit:
    path: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str

    def undone(self) -> "Edit":
        return Edit(self.path, self.new_mode, self.old_mode, self.new_blob, self.old_blob)


class Entry(NamedTuple):
    mode: str
    blob: str


@lru_cache(maxsize=2)
def entries(repo: Repo, tree: str) -> Mapping[str, Entry]:
    """Maps each path to its mode and blob. `tree` is the full name of a tree or a commit."""
    found = (entry.split("\t", 1) for entry in names(repo.about([tree], "ls-tree", "-r", "-z", "--full-tree", tree)))
    return {path: Entry(*about.split()[::2]) for about, path in found}


def edits(repo: Repo, old: str, new: str) -> list[Edit]:
    return read_edits(repo.about([old, new], *DIFF, old, new))


def read_edits(output: bytes) -> list[Edit]:
    """Parses the output of the command `DIFF`."""
    fields = names(output)
    return [Edit(path, *meta[1:].split()[:4]) for meta, path in zip(fields[::2], fields[1::2], strict=True)]


def describe(repo: Repo, base: str, head: str) -> Change | None:
    """Returns the change between two commits, or None if they hold the same files."""
    changed = edits(repo, base, head)
    if not changed:
        return None
    identity = "\0".join(f"{e.old_mode} {e.new_mode} {e.old_blob} {e.new_blob} {e.path}" for e in changed)
    added = 0
    removed = 0
    renames = {}
    fields = iter(names(repo.raw("diff-tree", "-r", "-z", "-M", "--numstat", base, head)))
    for field in fields:
        more, fewer, path = field.split("\t", 2)
        if not path:
            old_path = next(fields)
            renames[printable(next(fields))] = printable(old_path)
        if more != "-":
            added = added + int(more)
            removed = removed + int(fewer)
    return Change(
        id=hashlib.sha256(os.fsencode(identity)).hexdigest(),
        base=base,
        head=head,
        tree=repo.tree_of(head),
        files=tuple(printable(edit.path) for edit in changed),
        renames=renames,
        added=added,
        removed=removed,
    )


def patch(repo: Repo, old: str, new: str, only: Sequence[str] = ()) -> str:
    """Returns the diff for a person to read, with invisible characters spelled out."""
    diff = ("diff-tree", "-r", "-p", "-M", old, new, "--", *(only if len(only) < _MOST_ARGUMENTS else ()))
    output = repo.remembered([old, new], diff, lambda: _without_attributes(repo, "-c", "core.quotePath=false", *diff))
    return diffs.visible(output).removesuffix("\n")


def _without_attributes(repo: Repo, *args: str) -> bytes:
    """With an empty index and no working tree, no .gitattributes can pass a source file off as binary."""
    with tempfile.TemporaryDirectory() as empty:
        env = {"GIT_DIR": str(repo.common), "GIT_WORK_TREE": empty, "GIT_INDEX_FILE": f"{empty}/index"}
        return repo.raw("-C", empty, *args, env=env)


def fingerprint(repo: Repo, old: str, new: str) -> str:
    """Hashes the edits with their nearby lines, so that it survives a rebase.

    Unlike git's patch id, it counts white space.
    """
    settings = ("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false")
    options = ("--no-renames", "--text", "--unified=3", "--diff-algorithm=myers", "--no-indent-heuristic")
    text = repo.raw(*settings, "diff-tree", "-r", "-p", "--ignore-submodules=none", *options, old, new)
    return hashlib.sha256(re.sub(rb"(?m)^index .*$|^@@ [^@]*", b"", text)).hexdigest()


def patch_of(repo: Repo, change: Change | None) -> str:
    """Returns the change's diff, or nothing if the owner has purged the change from the repository."""
    is_there = change and repo.has_object(change.tree) and repo.has(change.base)
    return patch(repo, change.base, change.tree) if change and is_there else ""


def work_commit(repo: Repo, tree: str, parent: str, title: str) -> str:
    message = f"{safe(title)}\n".encode()
    commit = repo.git("commit-tree", "--no-gpg-sign", "-p", parent, tree, stdin=message, env=_NOBODY)
    repo.note_the_tree(commit, tree)
    repo.remembered([commit], "base", lambda: base_of(repo, parent).encode())
    return commit


def expected_commit(repo: Repo, tree: str, parent: str) -> str:
    """Stands for a commit that the merge queue is going to make, and so counts as the project's own history."""
    env = _NOBODY | {"GIT_COMMITTER_EMAIL": "queue@localhost"}
    return repo.git("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Ahead in the merge queue", tree, env=env)


def is_work_commit(repo: Repo, commit: str) -> bool:
    return repo.git("log", "-1", "--no-show-signature", "--format=%ce", commit) == _NOBODY["GIT_COMMITTER_EMAIL"]


def base_of(repo: Repo, commit: str) -> str:
    """The newest commit of the project's own history at or below this one."""
    return repo.remembered([commit], "base", lambda: _look_for_the_base(repo, commit).encode()).decode()


def _look_for_the_base(repo: Repo, commit: str) -> str:
    log = repo.git("log", "-20", "--first-parent", "--no-show-signature", "--format=%H %ce", commit, "--")
    lines = log.splitlines()
    real = (line.split()[0] for line in lines if line.split()[1:] != [_NOBODY["GIT_COMMITTER_EMAIL"]])
    return next(real, commit)


def as_a_stash(repo: Repo, tree: str, parent: str) -> str:
    """A commit that `git stash apply` takes."""
    index = work_commit(repo, repo.tree_of(parent), parent, "The index")
    parents = ("-p", parent, "-p", index)
    return repo.git("commit-tree", "--no-gpg-sign", *parents, "-m", "Left by a builder", tree, env=_NOBODY)


def with_edits(repo: Repo, commit: str, chosen: Iterable[Edit]) -> str:
    """A commit on top of `commit` that holds only the chosen edits."""
    lines = [os.fsencode(f"{edit.new_mode} {edit.new_blob}\t{edit.path}\0") for edit in chosen]
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        repo.git("read-tree", commit, env=env)
        repo.git("update-index", "-z", "--add", "--replace", "--index-info", stdin=b"".join(lines), env=env)
        return work_commit(repo, repo.git("write-tree", "--missing-ok", env=env), commit, "Part of a change")


def with_texts(repo: Repo, commit: str, texts: Mapping[str, str]) -> str:
    """The commit's tree, with these files stored as they are."""
    blobs = {path: repo.git("hash-object", "-w", "--stdin", stdin=text.encode()) for path, text in texts.items()}
    return repo.tree_of(
        with_edits(repo, commit, [Edit(path, ABSENT, "100644", "", new) for path, new in blobs.items()])
    )


def carried_to(repo: Repo, change: Change, tip: str) -> tuple[str, tuple[str, ...]]:
    """The tree of the change on a new tip, and the files that hold conflict markers."""
    # Git 2.38 cannot be told the merge base. Giving the tip's tree that parent also survives rewritten history.
    ours = work_commit(repo, repo.tree_of(tip), change.base, "The target")
    merge = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, change.head)
    # The owner's own drivers could run an agent's script, or drop one side in silence.
    drivers = [f"--config-env=merge.{name}.driver=REMIT_DRIVER" for name in repo.merge_drivers]
    by_lines = f"git merge-file -L {ours} -L base -L {change.head} %A %O %B || exit 1"
    merged = run_git(repo.folder, *drivers, *merge, ok=(0, 1), env={"REMIT_DRIVER": by_lines})
    tree, *conflicts = names(merged.stdout)
    if merged.returncode and not conflicts:
        return tree, change.files
    both = {path: _both_additions(repo, path, change.base, tip, change.head) for path in conflicts}
    if joined := {path: text for path, text in both.items() if text is not None}:
        tree = with_texts(repo, work_commit(repo, tree, tip, "Merged"), joined)
    return tree, tuple(printable(path) for path in conflicts if path not in joined)


def _both_additions(repo: Repo, path: str, base: str, ours: str, theirs: str) -> str | None:
    """T2: two items that each only add lines to prose, such as a changelog, do not conflict."""
    if not paths.is_shared(path) or paths.is_lock(path) or repo.read(base, path) is None:
        return None
    if any(
        repo.git("diff-tree", "-r", "--numstat", base, side, "--", path).split()[1:2] != ["0"]
        for side in (ours, theirs)
    ):
        return None
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, commit in zip(files, (ours, base, theirs), strict=True):
            file.write_bytes(repo.raw("cat-file", "blob", f"{commit}:{path}"))
        # Without diff3, git would keep only once a line that both additions happen to share.
        return repo.raw("merge-file", "--stdout", "--union", "--diff3", *map(str, files)).decode(errors="replace")

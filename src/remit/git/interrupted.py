"""Taking back a fast-forward that git did not finish.

Git removes and writes the files one by one, then writes the index, and moves the branch last. A note made beforehand
says that the files were clean then, so whatever git could have left in them since is not the owner's work.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from remit.git import changes, obstacles
from remit.git.changes import ABSENT, SUBMODULE, SYMLINK, Edit
from remit.git.repo import Repo, names, printable
from remit.git.turns import git_in_turn
from remit.rules.values import Value

LOCK_SECONDS = 3
_SMALLEST_BLOCK = 512


class FastForward(Value):
    folder: str
    base: str
    candidate: str
    occupied: tuple[str, ...]
    """Paths that the candidate adds, where the owner already had an ignored file."""


def note_file(repo: Repo, target: str) -> Path:
    return repo.common / "remit" / f"landing-{hashlib.sha256(os.fsencode(target)).hexdigest()[:16]}.json"


def note(tree: Repo, target: str, base: str, candidate: str) -> None:
    added = [edit.path for edit in changes.edits(tree, base, candidate) if edit.old_mode == ABSENT]
    occupied = tuple(printable(path) for path in added if _content(tree, path) is not None)
    begun = FastForward(folder=printable(str(tree.root)), base=base, candidate=candidate, occupied=occupied)
    draft = note_file(tree, target).with_suffix(".new")
    draft.write_text(begun.model_dump_json(), encoding="utf-8")
    draft.replace(note_file(tree, target))


def put_back(repo: Repo, target: str, *, maybe_killed: bool) -> list[str]:
    """Undo the noted fast-forward, if there is one. Returns its files that the owner has edited since, which stay."""
    file = note_file(repo, target)
    if not file.exists():
        return []
    begun = FastForward.model_validate_json(file.read_bytes())
    trees = repo.worktrees()
    # The repository may have been moved since.
    folders = [folder for folder in trees if printable(str(folder)) == begun.folder]
    folders += [folder for folder, branch in trees.items() if branch == target]
    edited = []
    if folders and repo.commit_at(begun.candidate) and not _arrived(repo, target, begun.candidate):
        tree = Repo(folders[0], repo.common)
        if maybe_killed:
            _remove_dead_locks(tree, target, since=file.stat().st_mtime)
        edited = _restore(tree, begun)
    file.unlink()
    return edited


def _arrived(repo: Repo, target: str, candidate: str) -> bool:
    """Whether the target has reached this commit. The reflog also knows of a landing that was reset since."""
    tip = repo.tip(target)
    if tip is None:
        return False
    return repo.contains(tip, candidate) or candidate in repo.reflog(f"refs/heads/{target}", "%H")


def _remove_dead_locks(tree: Repo, target: str, since: float) -> None:
    """Removes git's lock files that were made after the note, and stay although no git is running."""
    for name in ("index", "ORIG_HEAD", "HEAD", f"refs/heads/{target}"):
        lock = tree.git_path(f"{name}.lock")
        with suppress(FileNotFoundError):
            made = lock.stat().st_mtime
            time.sleep(min(LOCK_SECONDS, max(0, made + LOCK_SECONDS - time.time())))
            if lock.stat().st_mtime != made:
                continue
            if made < since or _git_runs_in(tree.root, begun_by=made):
                raise obstacles.locked(lock)
            lock.unlink()


def _git_runs_in(folder: Path, begun_by: float) -> bool:
    import psutil

    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            # A process's time of birth is known to about a second.
            old_enough = process.info["name"] == "git" and process.create_time() <= begun_by + 1
            if old_enough and Path(process.cwd()).is_relative_to(folder):
                return True
    return False


def _restore(tree: Repo, begun: FastForward) -> list[str]:
    """Each step leaves what a later call can take up, since this too can be interrupted."""
    head = tree.commit_at("HEAD")
    if head is None:
        return []
    committed_since = {edit.path for edit in changes.edits(tree, begun.base, head)}
    edits = [edit for edit in changes.edits(tree, begun.base, begun.candidate) if edit.path not in committed_since]
    staged = _staged(tree)
    dirty = set(tree.uncommitted("all"))
    unstage = []
    rewrite = []
    edited = []
    for edit in edits:
        index_written = staged.get(edit.path) == (edit.new_mode, edit.new_blob)
        if index_written:
            unstage.append(edit.path)
        name = printable(edit.path)
        # `git status` says nothing of a new file that is ignored.
        untouched = name not in dirty and edit.old_mode != ABSENT
        if untouched or name in begun.occupied or SUBMODULE in (edit.old_mode, edit.new_mode):
            continue
        staged_by_owner = edit.path in staged and not index_written
        if not staged_by_owner and _left_by_git(tree, edit, index_written):
            rewrite.append(edit)
        else:
            edited.append(name)
    if unstage:
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git_in_turn(tree, "reset", "--quiet", *listed, head, stdin=_listing(unstage))
    # All are removed first, which makes room on a full disk.
    for edit in rewrite:
        _remove(tree, edit.path)
    if missing := [edit.path for edit in rewrite if edit.old_mode != ABSENT and _is_free(tree, edit.path)]:
        git_in_turn(tree, "checkout-index", "-z", "--stdin", stdin=_listing(missing))
    return edited


def _staged(tree: Repo) -> dict[str, tuple[str, str]]:
    """The mode and blob of each entry of the index that differs from HEAD."""
    fields = names(tree.raw("diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", "HEAD", "--"))
    return {path: (meta.split()[1], meta.split()[3]) for meta, path in zip(fields[::2], fields[1::2], strict=True)}


def _left_by_git(tree: Repo, edit: Edit, index_written: bool) -> bool:
    found = _content(tree, edit.path)
    new = _as_checked_out(tree, edit.path, edit.new_mode, edit.new_blob)
    if found == new:
        return True
    # Git writes the index only once every file is whole.
    if index_written:
        return False
    if found is None:
        return True
    old = _as_checked_out(tree, edit.path, edit.old_mode, edit.old_blob)
    return any(_is_cut_short(found, whole) for whole in (new, old) if whole is not None)


def _is_cut_short(found: bytes, whole: bytes) -> bool:
    """Whether a write broke off, which it does at the end of a block.

    A file that lacks its last lines is more likely the owner's edit.
    """
    if not whole.startswith(found) or found == whole:
        return False
    ends_a_line = found.endswith(b"\n") or whole[len(found)] in b"\r\n"
    return len(found) % _SMALLEST_BLOCK == 0 or not ends_a_line


def _as_checked_out(tree: Repo, path: str, mode: str, blob: str) -> bytes | None:
    if mode == ABSENT:
        return None
    if mode == SYMLINK:
        return tree.raw("cat-file", "blob", blob)
    return tree.raw("cat-file", "--filters", f"--path={path}", blob)


def _content(tree: Repo, path: str) -> bytes | None:
    """The bytes of the file or link at this path, or None if there is neither."""
    file = tree.root / path
    if _is_below_a_file(tree, path):
        return None
    if file.is_symlink():
        return os.fsencode(os.readlink(file))  # noqa: PTH115 - a Path would drop a leading `./`
    return file.read_bytes() if file.is_file() else None


def _is_below_a_file(tree: Repo, path: str) -> bool:
    parents = (tree.root / parent for parent in Path(path).parents[:-1])
    return any(parent.is_symlink() or parent.is_file() for parent in parents)


def _is_free(tree: Repo, path: str) -> bool:
    return not _is_below_a_file(tree, path) and not os.path.lexists(tree.root / path)


def _remove(tree: Repo, path: str) -> None:
    """Also removes the folders that this leaves empty, as git does."""
    if _is_below_a_file(tree, path):
        return
    file = tree.root / path
    if file.is_symlink() or file.is_file():
        file.unlink()
    with suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (tree.root / parent).rmdir()


def _listing(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)

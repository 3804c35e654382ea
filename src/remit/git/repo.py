"""Running git on the owner's repository. It never runs on a seat's files."""

import os
import re
import subprocess
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from remit.errors import Refusal
from remit.git.answers import Answers

# A hook that starts Remit exports these, and they would point git at another repository or index.
_LOCATORS = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS",
)  # fmt: skip
_OPERATIONS = {
    "rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert", "BISECT_LOG": "bisect",
}  # fmt: skip
_OLDEST_GIT = (2, 38)
_FIRST_WITH_HOOKS_IN_ITS_CONFIGURATION = (2, 54)
_HOOK_EVENTS = (
    "post-checkout", "post-index-change", "post-merge", "post-rewrite", "pre-auto-gc", "pre-merge-commit", "pre-push",
    "reference-transaction",
)  # fmt: skip
_RUN_NO_HOOK = (
    "cat-file", "check-attr", "commit-tree", "config", "diff-tree", "for-each-ref", "hash-object", "log", "ls-files",
    "ls-tree", "merge-base", "pack-objects", "rev-list", "rev-parse", "symbolic-ref", "var", "version",
)  # fmt: skip
_FULL_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_answers = Answers()


class GitError(Refusal):
    pass


class GitKilled(GitError):
    """A signal ended git, which may have had no chance to remove its lock files."""


def run_git(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    ok: tuple[int, ...] = (0,),
    seconds: int | None = None,
    lock: int | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Runs git with no hooks, and raises GitError unless its exit code is `ok`.

    It inherits the file descriptor `lock`.
    """
    name = next(word for word in args if not word.startswith("-"))
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATORS}
    environment |= {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "REMIT_OFF": "false"}
    environment |= env or {}
    # `git config` runs nothing, and must tell what the owner has set.
    options = [] if name in ("config", "version") else _without_hooks(folder, name, env)
    settings = ["i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8"]
    if lock is not None:
        # These outlive git, and would keep the lock.
        settings += ["gc.auto=0", "maintenance.auto=false"]
    argv = ["git", *options, *(word for setting in settings for word in ("-c", setting)), "--literal-pathspecs", *args]
    try:
        done = subprocess.run(
            argv,
            cwd=folder,
            input=stdin,
            env=environment,
            capture_output=True,
            start_new_session=True,
            timeout=seconds,
            pass_fds=() if lock is None else (lock,),
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git {name} did not finish within {seconds} s") from None
    if done.returncode < 0:
        raise GitKilled(f"git {name} was ended by signal {-done.returncode}")
    if done.returncode not in ok:
        raise GitError(f"git {name} failed: {done.stderr.decode(errors='replace').strip()}")
    return done


def _without_hooks(folder: Path, command: str, env: Mapping[str, str] | None) -> list[str]:
    """The options that turn off hooks and monitors.

    Either can be a tracked script, or call one, and so be written by an agent.
    """
    switches = ["core.fsmonitor"]
    if command not in _RUN_NO_HOOK and version() >= _FIRST_WITH_HOOKS_IN_ITS_CONFIGURATION:
        query = ("config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.command$")
        configured = names(run_git(folder, *query, env=env, ok=(0, 1)).stdout)
        switches += [f"{key.removesuffix('.command')}.enabled" for key in configured]
        # These also hold in another working tree, whose configuration may name more hooks.
        switches += [f"hook.{event}.enabled" for event in _HOOK_EVENTS]
    return ["-c", f"core.hooksPath={os.devnull}", *(f"--config-env={key}=REMIT_OFF" for key in switches)]


def version() -> tuple[int, ...]:
    return _version_on(os.environ.get("PATH"))


@cache
def _version_on(search_path: str | None) -> tuple[int, ...]:
    said = run_git(Path("/"), "version").stdout.decode()
    return tuple(map(int, said.split()[2].split(".")[:2]))


def names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def listing(paths: Iterable[str]) -> bytes:
    """Joins file names for a command that reads them with `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def printable(path: str) -> str:
    """Escapes the bytes of a file name that are not UTF-8, so that it can be stored and shown."""
    return os.fsencode(path).decode(errors="backslashreplace")


def links_to(folder: Path) -> Path | None:
    """The git directory that a linked working tree names as its own."""
    try:
        return (folder / os.fsdecode((folder / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\n")).resolve()
    except OSError:
        return None


@dataclass(frozen=True)
class Repo:
    root: Path
    common: Path

    @staticmethod
    def find(folder: Path) -> "Repo":
        try:
            found = run_git(folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        except FileNotFoundError:
            raise Refusal("git is not installed.", "Install git 2.38 or newer.") from None
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            if "not a git repository: " in str(error):
                raise Refusal(
                    f"{folder} is in a working tree whose repository has been moved or deleted.",
                    "Go to the repository, and run: git worktree repair",
                ) from None
            raise Refusal(
                f"{folder} is not in a git repository.", "Go to your project's folder, or start one with: git init"
            ) from None
        *_, root, common = os.fsdecode(found.stdout).splitlines()
        return Repo(Path(root), Path(common))

    @property
    def folder(self) -> Path:
        """Where git runs. Objects and refs outlast a linked working tree that the owner removes."""
        return self.root if self.root.is_dir() else self.common

    def require_recent_git(self) -> None:
        if version() < _OLDEST_GIT:
            found = self.git("version").split()[2]
            raise Refusal(f"git {found} is too old to merge without a working tree.", "Install git 2.38 or newer.")

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return run_git(self.folder, *args, stdin=stdin, env=env).stdout

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.raw(*args, stdin=stdin, env=env).decode(errors="replace").removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """The output of a command that exits 1 to say no."""
        done = run_git(self.folder, *args, ok=(0, 1))
        return None if done.returncode else done.stdout.decode(errors="replace").removesuffix("\n")

    def about(self, objects: Sequence[str], *args: str, stdin: bytes = b"") -> bytes:
        """Runs a command whose output depends only on these objects."""
        return self.remembered(objects, (args, stdin), lambda: self.raw(*args, stdin=stdin))

    def remembered(self, objects: Sequence[str], question: Hashable, answer: Callable[[], bytes]) -> bytes:
        """Works out only once what depends on nothing but these objects, if they are named in full."""
        if not all(map(_FULL_NAME.fullmatch, objects)):
            return answer()
        return _answers.get((self.common, tuple(objects), question), answer)

    def commit_at(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def has(self, commit: str) -> bool:
        """Whether the commit still exists. The record outlasts one that the owner drops and `git gc` removes."""
        return self.commit_at(commit) is not None

    def has_object(self, name: str) -> bool:
        return self.ask("cat-file", "-e", name) is not None

    def tip(self, branch: str) -> str | None:
        return self.commit_at(f"refs/heads/{branch}")

    def tree_of(self, commit: str) -> str:
        tree = self.remembered([commit], "tree", lambda: self.raw("rev-parse", f"{commit}^{{tree}}"))
        return tree.decode().strip()

    def note_the_tree(self, commit: str, tree: str) -> None:
        """Spares `tree_of` a command for a commit that was just made."""
        if _FULL_NAME.fullmatch(tree):
            self.remembered([commit], "tree", tree.encode)

    def branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def branches(self) -> list[str]:
        """The owner's branches, newest first, without those that hold Remit's unfinished work."""
        names = self.git("for-each-ref", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "refs/heads/")
        return [name for name in names.split("\n") if name and not re.match(r"remit/\d+\.", name)]

    def config(self, key: str, kind: str | None = None) -> str | None:
        return self.ask("config", *([f"--type={kind}"] if kind else []), "--get", key)

    def named_settings(self, section: str, key: str) -> dict[str, str]:
        """The values of `SECTION.NAME.KEY`, by name."""
        found = self.ask("config", "-z", "--get-regexp", rf"^{section}\..+\.{key}$") or ""
        pairs = (entry.partition("\n")[::2] for entry in found.split("\0") if entry)
        return {name.partition(".")[2].rpartition(".")[0]: value for name, value in pairs}

    def contains(self, tip: str, commit: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", commit, tip) is not None

    def shared_ancestor(self, first: str, second: str) -> str | None:
        return first if first == second else self.ask("merge-base", first, second)

    def files(self, commit: str) -> list[str]:
        return names(self._listing(commit))

    def _listing(self, commit: str) -> bytes:
        return self.about([commit], "ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)

    def read(self, commit: str, path: str) -> str | None:
        # Most of the files that Remit looks for are not there.
        is_plain = not {".", ".."} & set(path.split("/"))
        if is_plain and _FULL_NAME.fullmatch(commit) and listing([path]) not in self._listing(commit):
            return None
        try:
            content = self.about([commit], "cat-file", "blob", f"{commit}:{path}")
        except GitKilled:
            raise
        except GitError:
            return None
        return content.decode("utf-8-sig", errors="replace")

    def uncommitted(self, untracked: str = "normal") -> list[str]:
        entries = names(self.raw("status", "--porcelain", "-z", "--no-renames", f"--untracked-files={untracked}"))
        return [printable(entry[3:]) for entry in entries]

    def worktrees(self) -> dict[Path, str | None]:
        """Each working tree that still exists, with the branch that it has checked out."""
        found: dict[Path, str | None] = {}
        for line in names(self.raw("worktree", "list", "--porcelain", "-z")):
            if line.startswith("worktree "):
                folder = Path(line.removeprefix("worktree "))
                found[folder] = None
            elif line.startswith("branch "):
                found[folder] = line.removeprefix("branch refs/heads/")
        # Git names the main working tree of a submodule, or of a separate git directory, by that directory.
        found = {self.root if folder == self.common else folder: branch for folder, branch in found.items()}
        return {folder: branch for folder, branch in found.items() if folder.is_dir() and not self.is_anothers(folder)}

    def is_anothers(self, folder: Path) -> bool:
        """Whether a working tree belongs to another repository.

        A copy of a repository still lists the linked working trees of the original.
        """
        git = links_to(folder)
        return git is not None and git.exists() and self.common.resolve() not in (git, git.parent.parent)

    def working_in(self, wanted: Path) -> "Repo":
        """This repository as seen from the wanted working tree, or from another if that one is gone."""
        if wanted == self.root and wanted.is_dir():
            return self
        trees = self.worktrees()
        return Repo(next((folder for folder in (wanted, self.root, *trees) if folder in trees), self.root), self.common)

    def git_path(self, name: str) -> Path:
        """Where this working tree keeps a file of git's, such as `index`."""
        return self.root / os.fsdecode(self.raw("rev-parse", "--git-path", name).removesuffix(b"\n"))

    def reflog(self, ref: str, fields: str) -> list[str]:
        """Each entry in a format of `git log`, newest first."""
        if self.commit_at(ref) is None:
            return []
        walk = ("log", "--walk-reflogs", "--no-show-signature", f"--format={fields}", ref, "--")
        return self.git(*walk).splitlines()

    def is_being_rebased(self, branch: str) -> bool:
        """Whether a rebase of the branch is under way.

        It is then checked out nowhere, and git still expects to find it unmoved.
        """
        folders = (self.common, *self.common.glob("worktrees/*"))
        marks = (folder / name for folder in folders for name in ("rebase-merge/head-name", "rebase-apply/head-name"))
        return any(mark.is_file() and mark.read_text().strip() == f"refs/heads/{branch}" for mark in marks)

    @property
    def own_folder(self) -> Path:
        """The git directory of this working tree."""
        return links_to(self.root) or self.common

    def unfinished_operation(self) -> str | None:
        """What the owner is in the middle of in this working tree."""
        return next((what for mark, what in _OPERATIONS.items() if (self.own_folder / mark).exists()), None)

    @cached_property
    def merge_drivers(self) -> list[str]:
        return list(self.named_settings("merge", "driver"))

    @cached_property
    def object_format(self) -> str:
        return self.git("rev-parse", "--show-object-format")

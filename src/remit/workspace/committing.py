"""What the owner's hooks do with a commit, tried in a checkout."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from remit import folders
from remit.git import changes, checkout
from remit.git.changes import ABSENT
from remit.git.configuration import as_a_file
from remit.git.hooks import ON_THE_MESSAGE, PRE_COMMIT, Hooks
from remit.git.repo import listing, names
from remit.rules.values import Value
from remit.sandbox import host
from remit.sandbox.base import Mount
from remit.sandbox.process import Ran
from remit.workspace.capture import Capture
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import Workspace, workspace

MOST_TRIES = 3
INSIDE_A_HOOK = "REMIT_IN_HOOK"

_CACHES = {"PRE_COMMIT_HOME": "pre-commit", "PREK_HOME": "prek"}
_PROGRAM = re.compile(r"""(?<![\w}).])(?:~|\$HOME|\$\{HOME\})?/[\w./@+-]+|(?<=['"])/[^'"$\n]+(?=['"])""")
_STAGE = """
set -e
git symbolic-ref HEAD "$REMIT_BRANCH"
git update-ref HEAD "$REMIT_BASE"
given=$REMIT_GIVEN
[ ! -s "$given/added" ] || git --literal-pathspecs rm -qf --pathspec-from-file="$given/added" --pathspec-file-nul
[ ! -s "$given/edited" ] ||
    git --literal-pathspecs checkout -q HEAD --pathspec-from-file="$given/edited" --pathspec-file-nul
rm -rf .git/hooks
cp -RPf "$given/files/." .
cat "$given/config" >>.git/config
"""


class Attempt(Value):
    """A `git commit` of a change."""

    failed: str | None = None
    """The hook that refused it."""
    code: int | None = 0
    output: str = ""
    tree: str
    """With what the hooks rewrote."""
    passed_at_once: bool = True
    message: str | None = None
    also_staged: tuple[str, ...] = ()
    """The files outside the change that a hook added to the commit."""
    unstaged: tuple[str, ...] = ()
    """The files of the change that a hook took out of the commit."""
    lacked: str | None = None
    """A file of the owner's that a hook looked for in vain."""


class Committing:
    """A checkout of `head` in which the change is staged on `base`, but for the edits in `undone`."""

    def __init__(self, space: Workspace, hooks: Hooks, base: str, undone: Collection[str]) -> None:
        self.space = space
        self.hooks = hooks
        self.base = base
        self.capture = Capture(space)
        edits = changes.edits(space.spec.repo, base, space.commit)
        self._undone = [edit for edit in edits if edit.path in undone]
        self._files = [edit.path for edit in edits if edit.path not in undone and edit.new_mode != ABSENT]
        self._deleted = [edit.path for edit in edits if edit.new_mode == ABSENT]
        self._given, self._given_inside = space.share("hooks", writable=True)

    def attempt(self, message: str | None, unrelated: Collection[str] | None) -> Attempt:
        """Of the files that a hook stages beside the change, all but the `unrelated` are taken. None takes none."""
        space = self.space
        attempt = Attempt(tree=space.spec.repo.tree_of(space.commit), message=message)
        if failed := space.set_up():
            return attempt.but(failed="setup", code=failed.ran.code, output=failed.ran.output)
        space.show(_mounts(space.spec, self.hooks))
        if (staged := self._stage()).code != 0:
            return attempt.but(failed="setup", code=staged.code, output=staged.output)
        if PRE_COMMIT in self.hooks.events:
            attempt = self._before_the_commit(attempt, unrelated)
        return attempt if attempt.failed or message is None else self._on_the_message(attempt, message)

    def _stage(self) -> Ran:
        hooks = self.hooks
        given = self._given
        spec = self.space.spec
        undone = self._undone
        (given / "added").write_bytes(listing(edit.path for edit in undone if edit.old_mode == ABSENT))
        (given / "edited").write_bytes(listing(edit.path for edit in undone if edit.old_mode != ABSENT))
        (given / "changed").write_bytes(listing(self._files))
        folder = as_a_file(
            [("core.hooksPath", hooks.place or str(hooks.folder))] if hooks.place != ".git/hooks" else []
        )
        (given / "config").write_bytes(spec.git.for_hooks + folder)
        (given / "files").mkdir()
        for place, file in hooks.untracked.items():
            copy = given / "files" / place
            copy.parent.mkdir(parents=True, exist_ok=True)
            if script := hooks.linked_into_the_tree(file):
                copy.symlink_to(self.space.root / script)
            else:
                folders.copy(file, copy)
        executable = [f"{hooks.place}/{event}" for event in hooks.events if hooks.place]
        return self._shell(f"{_STAGE}\nchmod -f +x {shlex.join(executable)} || true" if executable else _STAGE)

    def _before_the_commit(self, attempt: Attempt, unrelated: Collection[str] | None) -> Attempt:
        """As a person would: where a hook mends the files and refuses, they are staged and it is asked again."""
        self.capture.begin()
        tries = 0
        staged = self._staged_tree()
        while True:
            ran = self._shell(f"git hook run --ignore-missing {PRE_COMMIT}")
            tries = tries + 1
            before = staged
            staged = self._staged_tree()
            if ran.code in (0, None) or staged == before or tries == MOST_TRIES:
                break
        known = {*self._files, *self._deleted}
        now_staged, left_staged = (names((self._given / name).read_bytes()) for name in ("staged", "left-staged"))
        also_staged = [path for path in now_staged if path not in known]
        taken = [] if unrelated is None else [path for path in also_staged if path not in unrelated]
        return attempt.but(
            failed=None if ran.code == 0 else PRE_COMMIT,
            code=ran.code,
            output=ran.output,
            tree=self.capture.rewrites_of({*self._files, *taken}),
            passed_at_once=tries == 1,
            also_staged=tuple(also_staged),
            unstaged=tuple(sorted(set(now_staged) - set(left_staged))),
        )

    def _staged_tree(self) -> str:
        script = """git diff-index --cached --name-only -z HEAD >"$REMIT_GIVEN/left-staged"
            git update-index --add --remove -z --stdin <"$REMIT_GIVEN/changed"
            git diff-index --cached --name-only -z HEAD >"$REMIT_GIVEN/staged"
            git write-tree --missing-ok"""
        return self._shell(script).output

    def _on_the_message(self, attempt: Attempt, message: str) -> Attempt:
        (self._given / "message").write_text(f"{message}\n")
        self._shell('cp "$REMIT_GIVEN/message" .git/COMMIT_EDITMSG')
        for event in (event for event in ON_THE_MESSAGE if event in self.hooks.events):
            source = "message" if event == "prepare-commit-msg" else ""
            ran = self._shell(f"git hook run --ignore-missing {event} -- .git/COMMIT_EDITMSG {source}")
            if ran.code != 0:
                return attempt.but(failed=event, code=ran.code, output=ran.output)
        return attempt.but(message=self._shell("git stripspace <.git/COMMIT_EDITMSG 2>/dev/null").output.strip())

    def _shell(self, script: str) -> Ran:
        """Runs a script with the variables that `git commit` gives its hooks."""
        spec = self.space.spec
        name, email = spec.git.identity or ("Remit", "remit@localhost")
        env = {"GIT_INDEX_FILE": ".git/index", "GIT_EDITOR": ":", "GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email}
        env |= {"REMIT_GIVEN": str(self._given_inside), "REMIT_BASE": self.base, "REMIT_BRANCH": _branch(spec)}
        env |= {variable: str(folder) for variable, folder in _caches().items()}
        # Hooks often do nothing where CI is set.
        env |= {INSIDE_A_HOOK: "1", "CI": spec.settings.project.env.get("CI", "")}
        return self.space.shell(f'[ -n "$CI" ] || unset CI\n{script}', spec.settings.limits.check_seconds, env=env)


def attempt(
    spec: WorkspaceSpec,
    hooks: Hooks,
    base: str,
    head: str,
    undone: Collection[str] = (),
    message: str | None = None,
    unrelated: Collection[str] | None = None,
) -> Attempt:
    with workspace(spec, head) as space:
        return Committing(space, hooks, base, undone).attempt(message, unrelated)


def _branch(spec: WorkspaceSpec) -> str:
    """A hook may read a ticket from the branch's name, or forbid commits that are made on the main one itself."""
    branches = spec.likeness.branches
    is_the_main_one = spec.target in (None, branches and branches.default, "main", "master")
    return checkout.BRANCH if is_the_main_one else f"refs/heads/{spec.target}"


def _caches() -> dict[str, Path]:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    found = {variable: Path(os.environ.get(variable) or usual / name) for variable, name in _CACHES.items()}
    return {variable: folder for variable, folder in found.items() if folder.is_dir()}


def _mounts(spec: WorkspaceSpec, hooks: Hooks) -> Iterator[Mount]:
    yield from (Mount(folder.resolve(), folder, "cache") for folder in _caches().values())
    outside = [] if hooks.place else [hooks.folder, *(file.resolve() for file in hooks.folder.glob("*"))]
    named = (Path(re.sub(r"^\$\{?HOME\}?", "~", word)).expanduser() for word in _PROGRAM.findall(hooks.text))
    programs = [path for path in named if os.path.isfile(path) and os.access(path, os.X_OK)]  # noqa: PTH113
    search_path = os.pathsep.join(str(program.parent) for program in programs)
    shown = {mount.target for mount in spec.mounts}
    for mount in host.mounts({"PATH": search_path}, spec.home, outside):
        if mount.target not in shown and spec.is_apart(mount.target):
            yield mount

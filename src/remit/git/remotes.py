"""Fetching from and pushing to the forge. Nothing is ever forced there."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from remit.errors import Refusal
from remit.git import notes
from remit.git.repo import GitError, Repo, run_git
from remit.rules.text import one_line

SECONDS = 600
PAUSES = (1, 2, 4, 8, 15, *[30] * 30)
_THEIR_NOTES = "refs/notes/remit-remote"
# Two fetches into one ref would fail on its lock.
_FETCHING = threading.Lock()


@dataclass(frozen=True)
class GitRemote:
    repo: Repo
    name: str
    env: Mapping[str, str]
    waits: Callable[[float], bool] = lambda _: False
    """Pauses for so many seconds, and says whether a remote that cannot be reached is worth another try."""

    def fetch(self, ref: str, into: str) -> str | None:
        """Fetches a ref and returns its commit, or None if the remote has no such ref."""
        options = ("--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules")
        try:
            with _FETCHING:
                self._git("fetch", *options, "--no-auto-maintenance", "--", self.name, f"+{ref}:{into}")
                return self.repo.commit_at(into)
        except GitError as error:
            if "couldn't find remote ref" in str(error):
                return None
            raise Refusal(one_line(str(error), 600), f"Check that this works: git fetch {self.name}") from None

    def tip(self, branch: str) -> str:
        if tip := self.fetch(f"refs/heads/{branch}", f"refs/remotes/{self.name}/{branch}"):
            return tip
        raise Refusal(f"{self.name} has no branch {branch}.", "Push it first, or name another target with --onto.")

    def push(self, source: str, ref: str) -> None:
        if "filter=lfs" in (self.repo.read(source, ".gitattributes") or ""):
            # Hooks are off, and it is git's pre-push hook that uploads these.
            self._git("lfs", "push", self.name, source)
        options = ("--no-follow-tags", "--no-recurse-submodules", "--no-signed", "--quiet")
        try:
            self._git("push", *options, "--", self.name, f"{source}:{ref}")
        except GitError as error:
            said = one_line(str(error).removeprefix("git push failed: "), 600)
            fix = "Check the token's rights, and that the branch is not protected. The work is kept."
            if "workflow" in said and "without" in said:
                fix = "Let the token change workflows, as with: gh auth refresh --scopes workflow. The work is kept."
            raise Refusal(f"{self.name} refuses the push to {ref}: {said}", fix) from None

    def rehearse_push(self, source: str, ref: str) -> None:
        """Asks the remote whether this login may push at all, and sends nothing."""
        try:
            self._git("push", "--dry-run", "--quiet", "--no-verify", "--", self.name, f"{source}:{ref}")
        except GitError as error:
            said = one_line(str(error).removeprefix("git push failed: "), 600)
            fix = "Let the token write contents or, over ssh, check your key."
            raise Refusal(f"{self.name} would refuse a push: {said}", fix) from None

    def is_reached_by_http(self) -> bool:
        return self.repo.git("remote", "get-url", "--push", "--", self.name).startswith(("http://", "https://"))

    def refs(self, folder: str) -> list[str]:
        listed = run_git(self.repo.folder, "ls-remote", "--", self.name, f"{folder}/*", env=self.env, seconds=SECONDS)
        return listed.stdout.decode().split()[1::2]

    def delete(self, refs: Sequence[str]) -> None:
        for start in range(0, len(refs), 500):
            self._git("push", "--quiet", "--", self.name, *(f":{ref}" for ref in refs[start : start + 500]))

    def share_receipts(self) -> None:
        """Merges the remote's receipts with ours and pushes them.

        Someone else may push theirs in between, so a refusal is tried once more.
        """
        try:
            self._share_receipts()
        except Refusal:
            self._share_receipts()

    def _share_receipts(self) -> None:
        self.take_receipts()
        self.push(notes.REF, notes.REF)

    def take_receipts(self) -> None:
        if self.fetch(notes.REF, _THEIR_NOTES):
            self.repo.git("notes", f"--ref={notes.REF}", "merge", "--quiet", "--strategy=ours", _THEIR_NOTES)

    def _git(self, *args: str) -> None:
        for pause in (*PAUSES, None):
            try:
                run_git(self.repo.folder, *args, env=self.env, seconds=SECONDS)
                return
            except GitError as error:
                answered = any(words in str(error) for words in ("rejected]", "couldn't find remote ref"))
                if answered or pause is None or not self.waits(pause):
                    raise

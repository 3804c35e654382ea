"""M3 with no sandbox: a seat ends if the owner's files or refs change while it runs."""

import os
import time
from contextlib import suppress
from pathlib import Path

from remit.git import landing, notes
from remit.git.repo import GitError, Repo, names, printable
from remit.jobs.context import TURN_SECONDS, Context
from remit.rules import paths
from remit.rules.facts import Stopped
from remit.rules.item.hold import Quarantined
from remit.rules.jobs import JobKind
from remit.rules.words import listed
from remit.workspace.snapshots import LITTER

# Editors and `git maintenance` fetch in the background.
_UNWATCHED = ("refs/remit/", "refs/heads/remit/", "refs/remotes/", "refs/prefetch/", notes.REF)


class Lookout:
    """Watches the owner's repository while a seat runs with no sandbox, and stops the seat if it changes."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.repo = context.spec.repo
        self.saw_a_change = False
        self._before = None if context.spec.sandbox.confines else _survey(self.repo)
        self._due = time.monotonic() + 1

    def glance(self) -> None:
        """Cheap to call often: it looks once a second, and more seldom where looking is slow."""
        began = time.monotonic()
        if began >= self._due:
            self.look()
            self._due = time.monotonic() + max(1, 10 * (time.monotonic() - began))

    def look(self) -> None:
        if self._before is None or self.saw_a_change:
            return
        try:
            before = self._before
            now = _survey(self.repo)
            changed = [name for name in sorted({*before, *now}) if before.get(name) != now.get(name)]
            changed = [name for name in changed if not self._by_remit(name, before.get(name), now.get(name))]
        except GitError:
            changed = ["the repository itself, which git can no longer read,"]
        if changed:
            self.saw_a_change = True
            self._stop(listed([printable(name.removeprefix("./")) for name in changed]))

    def _by_remit(self, name: str, old: str | None, new: str | None) -> bool:
        """Whether Remit itself moved the ref: a run may make its target branch, and what it lands has receipts."""
        if not name.startswith("refs/heads/") or new is None:
            return False
        if old is None:
            with self.context.journal.reading() as state:
                return any(name == f"refs/heads/{run.started.target}" for run in state.values())
        added = self.repo.git("rev-list", f"{old}..{new}").split()
        return self.repo.contains(new, old) and notes.listing(self.repo).keys() >= set(added)

    def _stop(self, what: str) -> None:
        context = self.context
        why = (
            f"{what} changed in your repository while the {context.job.role} ran. With no sandbox, Remit cannot tell "
            f"a seat from you, so it ended the seat and quarantined its work. To go on: remit retry {context.scope.id}"
        )
        with context.journal.writing() as writer:
            if not (context.item_id and isinstance(context.present().hold, Quarantined)):
                stopped = Stopped(
                    item=context.item_id, why=why, quarantine=True, retro=context.job.kind is JobKind.RETRO
                )
                writer.append(context.run.number, [stopped])


def _survey(repo: Repo) -> dict[str, str]:
    """Each ref's commit, and a stamp of each file that differs from HEAD or that tells git what to run."""
    # A landing changes the files first and the branch last. Nobody looks in between.
    with landing.turn(repo, TURN_SECONDS):
        refs = (line.split() for line in repo.git("for-each-ref", "--format=%(refname) %(objectname)").split("\n"))
        survey = {ref[0]: ref[1] for ref in refs if ref and not ref[0].startswith(_UNWATCHED)}
        survey["HEAD"] = repo.branch() or repo.commit_at("HEAD") or ""
        entries = names(repo.raw("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"))
    for entry in entries:
        state = entry[:2]
        path = entry[3:]
        is_remits = path.startswith(f"{paths.TRACKED_MEMORY}/") or _is_remits_output(repo.root / path)
        if not (state == "??" and paths.matches(path, LITTER)) and not is_remits:
            survey[f"./{path}"] = f"{state} {_stamp(repo.root / path)}"
    for file in (repo.common / "config", *repo.common.glob("hooks/*")):
        survey[f".git/{file.relative_to(repo.common)}"] = _stamp(file)
    return survey


def _stamp(file: Path) -> str:
    try:
        stat = file.lstat()
    except OSError:
        return "gone"
    return f"{stat.st_mode} {stat.st_size} {stat.st_mtime_ns}"


def _is_remits_output(file: Path) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(file.lstat(), os.fstat(stream)) for stream in (1, 2))
    return False

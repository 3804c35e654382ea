"""The receipts of a commit that a person has rebased, cherry-picked, reworded or squashed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from remit.git import changes, lines
from remit.git.repo import Repo
from remit.rules.receipt import shortfalls
from remit.store import receipts
from remit.store.receipts import Invalid, Key, Statement

MOST_SQUASHED = 50
MOST_REBASED = 20


class Finder:
    def __init__(self, repo: Repo, notes: Mapping[str, str], keys: Sequence[Key]) -> None:
        self._repo = repo
        self._notes = notes
        self._keys = keys
        self._compared: dict[tuple[str, str], Statement | None] = {}

    @cached_property
    def _statements(self) -> dict[str, Statement]:
        """By commit, the newest first. Only those that would verify."""
        found = []
        for data in lines.blobs(self._repo, self._notes.values()).values():
            with suppress(Invalid):
                found.append(receipts.unseal(data, self._keys))
        found.sort(key=lambda statement: -statement.receipt.ledger.seq)
        return {statement.commit: statement for statement in found if not shortfalls(statement.receipt)}

    def of(self, commit: str) -> list[Statement]:
        """Those that together make exactly this commit's change, oldest first. Empty if there are none."""
        repo = self._repo
        parent = repo.commit_at(f"{commit}^")
        change = changes.describe(repo, parent, commit) if parent else None
        if parent is None or change is None:
            return []
        if alike := self._alike(parent, commit) or self._of_a_rebased_branch(commit):
            return [alike]
        # Nearby lines may have changed, or several commits been squashed. To tell, git needs the original commits.
        history = set(repo.git("rev-list", commit).split())
        for last in (statement for statement in self._statements.values() if statement.commit not in history):
            for series in self._series_up_to(last, history):
                if self._gives(series, parent, change.tree, set(change.files)):
                    return series
        return []

    def _alike(self, base: str, commit: str) -> Statement | None:
        """The statement of the change between the two, if possible one with the same files."""
        if (base, commit) not in self._compared:
            alike = []
            if change := changes.describe(self._repo, base, commit):
                patch = changes.fingerprint(self._repo, base, commit)
                alike = [
                    statement
                    for statement in self._statements.values()
                    if statement.receipt.change == change.id or statement.receipt.patch == patch
                ]
                alike.sort(key=lambda statement: statement.tree != change.tree)
            self._compared[base, commit] = next(iter(alike), None)
        return self._compared[base, commit]

    def _of_a_rebased_branch(self, commit: str) -> Statement | None:
        """On a pull request, each commit's receipt is for the whole branch so far. Every step has to have passed."""
        line = self._repo.git("rev-list", "--first-parent", f"--max-count={MOST_REBASED + 1}", commit).split()
        for length in range(2, len(line)):
            base = line[length]
            if all(self._alike(base, step) for step in reversed(line[:length])):
                return self._alike(base, commit)
        return None

    def _series_up_to(self, last: Statement, history: set[str]) -> Iterator[list[Statement]]:
        series = [last]
        while len(series) <= MOST_SQUASHED:
            yield series
            before = self._statements.get(series[0].receipt.base)
            if before is None or before.commit in history:
                return
            series = [before, *series]

    def _gives(self, series: list[Statement], parent: str, tree: str, files: set[str]) -> bool:
        repo = self._repo
        base = series[0].receipt.base
        if not (repo.has(base) and repo.has(series[-1].commit)):
            return False
        whole = changes.describe(repo, base, changes.work_commit(repo, series[-1].tree, base, "The series"))
        return whole is not None and set(whole.files) == files and changes.carried_to(repo, whole, parent) == (tree, ())

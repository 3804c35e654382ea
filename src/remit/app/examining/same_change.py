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


class Finder:
    def __init__(self, repo: Repo, notes: Mapping[str, str], keys: Sequence[Key]) -> None:
        self._repo = repo
        self._notes = notes
        self._keys = keys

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
        patch = changes.fingerprint(repo, parent, commit)
        alike = [
            statement
            for statement in self._statements.values()
            if statement.receipt.change == change.id or statement.receipt.patch == patch
        ]
        if alike:
            return [next((statement for statement in alike if statement.tree == change.tree), alike[0])]
        # Nearby lines may have changed, or several commits been squashed. To tell, git needs the original commits.
        history = set(repo.git("rev-list", commit).split())
        for last in (statement for statement in self._statements.values() if statement.commit not in history):
            for series in self._series_up_to(last, history):
                if self._gives(series, parent, change.tree, set(change.files)):
                    return series
        return []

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

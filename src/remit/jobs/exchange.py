"""Machines share no disk. A commit travels through the git remote, under a ref that is named after it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from remit.git.remotes import GitRemote
from remit.rules.state import Item, Run, run_of

REFS = "refs/remit/shared"


def commits_of(scope: Run | Item) -> Iterator[str]:
    """The commits that a job on this run or item may read. Each brings its base along."""
    run = run_of(scope)
    yield run.started.base
    if run.talk:
        last_message, _ = run.talk[-1]
        yield last_message.head
    items = [scope] if isinstance(scope, Item) else run.leaves
    for item in items:
        if item.change:
            yield item.change.head
        for review in item.rounds.last_reviews.values():
            yield review.change.head


@dataclass(frozen=True)
class Exchange:
    remote: GitRemote

    def send(self, commits: Iterable[str]) -> None:
        wanted = set(commits)
        sent = self.remote.repo.git("for-each-ref", "--format=%(objectname)", REFS).split()
        for commit in sorted(wanted - set(sent) - self._missing(wanted)):
            self.remote.push(commit, f"{REFS}/{commit}")
            self.remote.repo.git("update-ref", f"{REFS}/{commit}", commit)

    def receive(self, commits: Iterable[str]) -> bool:
        """Fetch the commits that are missing here. Returns False if one has not been sent yet."""
        missing = self._missing(set(commits))
        return all(self.remote.fetch(f"{REFS}/{commit}", f"{REFS}/{commit}") for commit in sorted(missing))

    def _missing(self, commits: set[str]) -> set[str]:
        lines = self.remote.repo.git("cat-file", "--batch-check", stdin="\n".join(commits).encode()).splitlines()
        return {line.split()[0] for line in lines if line.endswith(" missing")}

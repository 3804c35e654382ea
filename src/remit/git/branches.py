"""The branches that a checkout has, so that `git diff main` shows there what it shows in CI: the change."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from remit.git import changes
from remit.git.repo import Repo

USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class Tag(NamedTuple):
    name: bytes
    """That of its object."""
    ref: bytes
    target: bytes
    """What an annotated tag points to. Empty for a plain one."""


def tags(repo: Repo) -> list[Tag]:
    fields = "--format=%(objectname) %(refname) %(*objectname)"
    return [Tag(*line.split(b" ")) for line in repo.raw("for-each-ref", fields, "refs/tags").splitlines()]


@dataclass(frozen=True)
class Branches:
    repo: Repo
    target: str | None = None
    remote: str = "origin"

    @cached_property
    def default(self) -> str | None:
        """The branch that the owner's remote names as its own, or else the first of the usual ones."""
        return next(iter(self._tips), None)

    @cached_property
    def _tips(self) -> dict[str, str]:
        remote = f"refs/remotes/{self.remote}/"
        places = [f"{folder}{name}" for name in ("HEAD", *USUAL_DEFAULTS) for folder in ("refs/heads/", remote)]
        lines = self.repo.git("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *places).splitlines()
        found = {fields[0]: fields[1:] for fields in map(str.split, lines)}
        tips: dict[str, str] = {}
        for place in filter(found.__contains__, places):
            commit, *leads_to = found[place]
            name = (leads_to[0] if leads_to else place).removeprefix(remote).removeprefix("refs/heads/")
            tips.setdefault(name, commit)
        return tips

    def for_checkout_of(self, commit: str) -> dict[str, str]:
        """Maps each ref to the commit at which the change branched off, however far the owner's has moved since."""
        base = changes.base_of(self.repo, commit)
        found = {name: self.repo.shared_ancestor(base, tip) for name, tip in self._tips.items()}
        if self.target:
            found[self.target] = base
        folders = ("refs/heads", *dict.fromkeys((f"refs/remotes/{self.remote}", "refs/remotes/origin")))
        return {f"{folder}/{name}": at for name, at in found.items() if at for folder in folders}

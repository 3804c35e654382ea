"""The secrets that Remit has been handed, where a change adds them."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from remit.git import changes, extras
from remit.git.changes import ABSENT, SUBMODULE
from remit.git.repo import Repo, run_git
from remit.store.redaction import Redactor


class Leak(NamedTuple):
    path: str
    line: int
    secret: str


def added(repo: Repo, redactor: Redactor, base: str, tree: str) -> list[Leak]:
    """Returns the known secrets that the tree adds. One that the base holds, as in `.env.example`, does not count."""
    leaks = list(_in_the_new_files(repo, redactor, base, tree))
    secrets = {leak.secret for leak in leaks}
    new = {secret for secret in secrets if not is_in(repo, base, secret)}
    return [leak for leak in leaks if leak.secret in new]


def _in_the_new_files(repo: Repo, redactor: Redactor, base: str, tree: str) -> Iterator[Leak]:
    written = [edit for edit in changes.edits(repo, base, tree) if edit.new_mode not in (ABSENT, SUBMODULE)]
    contents = extras.contents(repo, (edit.new_blob for edit in written))
    for edit in written:
        content = contents[edit.new_blob]
        for secret in redactor.known_in(content + b"\0" + os.fsencode(edit.path)):
            yield Leak(edit.path, content.count(b"\n", 0, max(0, content.find(os.fsencode(secret)))) + 1, secret)


def is_in(repo: Repo, commit: str, secret: str) -> bool:
    """Whether the commit holds the secret. Git gets it as patterns on standard input, where no other user sees it."""
    grep = ("grep", "--quiet", "--text", "--fixed-strings", "--no-recurse-submodules", "-f", "-", commit, "--")
    longest_line = max(secret.splitlines(), key=len)
    return run_git(repo.folder, *grep, stdin=os.fsencode(longest_line), ok=(0, 1, 128)).returncode == 0

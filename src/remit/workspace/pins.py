"""Refs that keep `git gc` from removing a commit under a job, even if the owner drops it from their branch."""

from collections.abc import Callable

from remit.git.repo import Repo

REFS = "refs/remit/pins"


def pin(repo: Repo, run: int, commit: str) -> None:
    # Jobs that begin together pin the same commit, and each waits for the other's lock.
    repo.git(
        "--config-env=core.filesRefLockTimeout=REMIT_WAIT",
        "update-ref",
        f"{REFS}/{run}/{commit}",
        commit,
        env={"REMIT_WAIT": "5000"},
    )


def release(repo: Repo, is_needed: Callable[[int, str], bool]) -> None:
    """Lets go of the commits that are no longer needed. `is_needed` is given each pin's run and commit."""
    pins = (name.partition("/") for name in repo.git("for-each-ref", "--format=%(refname:lstrip=3)", REFS).split())
    unneeded = [f"delete {REFS}/{run}/{commit}\n" for run, _, commit in pins if not is_needed(int(run), commit)]
    if unneeded:
        repo.git("update-ref", "--stdin", stdin="".join(unneeded).encode())

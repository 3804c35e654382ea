"""Where receipts are kept: a git note on each landed commit."""

from remit.git import obstacles
from remit.git.repo import GitError, Repo

REF = "refs/notes/remit"


def write(repo: Repo, commit: str, data: bytes) -> None:
    """Attaches a receipt to the commit as a git note. Raises Obstacle or DiskFull."""
    try:
        repo.git("notes", f"--ref={REF}", "add", "--force", "--file=-", commit, stdin=data)
    except GitError as error:
        raise obstacles.explain(error, repo.common) from None


def listing(repo: Repo) -> dict[str, str]:
    """Each commit's note, as the id of a blob."""
    lines = repo.git("notes", f"--ref={REF}", "list").splitlines()
    return {commit: blob for blob, commit in map(str.split, lines)}

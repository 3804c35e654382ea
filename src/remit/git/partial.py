"""A partial clone lacks objects, and a checkout that borrows from it has no remote to ask for them."""

from contextlib import suppress

from remit.errors import Refusal
from remit.git.configuration import Configuration
from remit.git.repo import GitError, run_git

SECONDS = 1800
_FETCH = (
    "--config-env=fetch.negotiationAlgorithm=REMIT_NEGOTIATION", "fetch", "--quiet", "--no-tags",
    "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance", "--filter=blob:none", "--stdin",
)  # fmt: skip


def fetch_files(configuration: Configuration, commit: str) -> set[str]:
    """Fetches the blobs that a partial clone lacks, and returns those that cannot be had.

    Only a sparse clone may lack any, since its owner works without them.
    """
    repo = configuration.repo
    remotes = promisors(configuration)
    missing: set[str] = set()
    # A fetched tree may name more that is missing.
    while remotes and (now := missing_blobs(configuration, commit)) != missing:
        missing = now
        for remote in remotes if missing else ():
            env = {"REMIT_NEGOTIATION": "noop", "GIT_TERMINAL_PROMPT": "0"}
            with suppress(GitError):
                run_git(repo.folder, *_FETCH, "--", remote, stdin="\n".join(missing).encode(), env=env, seconds=SECONDS)
                break
    if missing and configuration.get("core.sparsecheckout") != "true":
        raise Refusal(
            f"This partial clone lacks files of {commit[:7]}, and could not fetch them.",
            f"Check that this works: git fetch {remotes[0]}",
        )
    return missing


def promisors(configuration: Configuration) -> list[str]:
    named = [name for name, value in configuration.named("remote", "promisor").items() if value == "true"]
    return list(filter(None, (*named, configuration.get("extensions.partialclone"))))


def missing_blobs(configuration: Configuration, commit: str) -> set[str]:
    walk = ("rev-list", "--objects", "--no-walk", "--no-object-names", "--missing=print", commit)
    return {line[1:] for line in configuration.repo.git(*walk).splitlines() if line.startswith("?")}

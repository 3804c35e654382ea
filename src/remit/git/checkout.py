"""A private repository whose objects are in another folder."""

import os
import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from remit.git import changes, extras, storing
from remit.git.branches import Branches
from remit.git.configuration import Configuration, as_a_file
from remit.git.partial import fetch_files
from remit.git.repo import Repo, listing, names, run_git
from remit.git.scratch import scratch

BRANCH = "refs/heads/remit/work"

# The owner's configuration can name filters and monitors, which a tracked .gitattributes would then start.
UNCONFIGURED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}


class Likeness(NamedTuple):
    """What a checkout has in common with the owner's clone."""

    configuration: Configuration
    branches: Branches | None


def create(likeness: Likeness, commit: str, folder: Path, objects_inside: Path) -> None:
    """Check `commit` out in a new folder, or in one that `can_become` it.

    Once a sandbox has written to the folder, git must never again run there outside one.
    """
    repo = likeness.configuration.repo
    git = folder / ".git"
    files = {**_settings(likeness), **_refs(likeness, commit)}
    files["objects/info/alternates"] = bytes(repo.common / "objects") + b"\n"
    if (repo.common / "shallow").exists():
        files["shallow"] = (repo.common / "shallow").read_bytes()
    for name, content in files.items():
        (git / name).parent.mkdir(parents=True, exist_ok=True)
        (git / name).write_bytes(content)
    _write_files(likeness.configuration, commit, folder)
    if (repo.common / "lfs").exists() or (folder / ".gitattributes").exists():
        _add_lfs(repo, folder)
    (git / "objects/info/alternates").write_bytes(bytes(objects_inside) + b"\n")
    if (folder / ".gitmodules").exists():
        for path, submodule, wanted in extras.submodules(repo, commit):
            create(Likeness(Configuration(submodule), None), wanted, folder / path, submodule.common / "objects")
            shutil.rmtree(folder / path / ".git")


def _settings(likeness: Likeness) -> dict[str, bytes]:
    """The remote is the checkout itself, so that a script's `git fetch origin main` succeeds and changes nothing."""
    owners = likeness.configuration
    own = {
        "core.repositoryformatversion": "1",
        "core.filemode": "true",
        "core.attributesfile": ".git/info/personal-attributes",
        "extensions.objectformat": owners.repo.object_format,
        "gc.auto": "0",
        "remote.origin.url": ".",
        "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
    }
    return {
        "config": as_a_file(own.items()) + owners.for_a_checkout,
        "info/attributes": owners.local_attributes,
        "info/personal-attributes": owners.personal_attributes,
    }


def _refs(likeness: Likeness, commit: str) -> dict[str, bytes]:
    branches = likeness.branches
    packed = branches.for_checkout_of(commit) if branches else {}
    lines = os.fsencode("".join(f"{at} {ref}\n" for ref, at in packed.items()))
    files = {"HEAD": f"ref: {BRANCH}\n".encode(), BRANCH: f"{commit}\n".encode(), "packed-refs": lines}
    if branches and (default := f"refs/remotes/origin/{branches.default or branches.target}") in packed:
        files["refs/remotes/origin/HEAD"] = os.fsencode(f"ref: {default}\n")
    return files


def _write_files(configuration: Configuration, commit: str, folder: Path) -> None:
    git = partial(run_git, folder, env=UNCONFIGURED)
    base = changes.base_of(configuration.repo, commit)
    missing = {blob for wanted in {base, commit} for blob in fetch_files(configuration, wanted)}
    if not missing:
        git("read-tree", "-u", "--reset", commit)
        return
    git("read-tree", commit)
    entries = (entry.split("\t", 1) for entry in names(git("ls-files", "-z", "--stage").stdout))
    absent = listing(path for about, path in entries if about.split()[1] in missing)
    git("update-index", "--skip-worktree", "-z", "--stdin", stdin=absent)
    git("checkout-index", "--all", "--force", "--index")


def decrypt(configuration: Configuration, commit: str, folder: Path, patterns: Sequence[str]) -> list[str]:
    """Writes these files as the owner's filter would. The checkout's git has no filter, and is told not to look."""
    with scratch(configuration, commit, folder.parent) as place:
        files = storing.decrypted(place, commit, patterns)
        for path, file in files.items():
            file.replace(folder / path)
    run_git(folder, "update-index", "--assume-unchanged", "-z", "--stdin", stdin=listing(files), env=UNCONFIGURED)
    return list(files)


def offer_stashes(folder: Path, stashes: Sequence[str]) -> None:
    """Puts these commits on the checkout's stash. Call this before anything has run in the checkout."""
    lines = [
        f"{'0' * len(stash)} {stash} Remit <remit@localhost> 0 +0000\tLeft by the last builder\n" for stash in stashes
    ]
    if stashes:
        (folder / ".git/logs/refs").mkdir(parents=True, exist_ok=True)
        (folder / ".git/logs/refs/stash").write_text("".join(lines))
        (folder / ".git/refs/stash").write_text(f"{stashes[-1]}\n")


def file_count(folder: Path) -> int:
    with (folder / ".git/index").open("rb") as index:
        return int.from_bytes(index.read(12)[8:])


def strip(folder: Path) -> None:
    """Take out all that Remit has added to a checkout, but for the index, by which git knows what to write again."""
    entries = run_git(folder, "ls-files", "--stage", "-z", env=UNCONFIGURED).stdout
    for submodule in re.findall(rb"\x00160000 [^\t]+\t([^\0]+)", b"\0" + entries):
        shutil.rmtree(folder / os.fsdecode(submodule))
    run_git(folder, "clean", "-ffdxq", env=UNCONFIGURED)
    for name in ("shallow", "info/exclude", "refs/stash", "logs/refs/stash", "refs/remotes/origin/HEAD"):
        (folder / ".git" / name).unlink(missing_ok=True)


def can_become(likeness: Likeness, commit: str, folder: Path) -> bool:
    """Whether an old checkout can be reused for this commit.

    Git leaves a file alone if its blob is the same, even if new attributes would give it other line ends.
    """
    repo = likeness.configuration.repo
    git = folder / ".git"
    if any((git / name).read_bytes() != content for name, content in _settings(likeness).items()):
        return False
    changed = names(repo.raw("diff-tree", "-r", "-z", "--name-only", (git / BRANCH).read_text().strip(), commit, "--"))
    return not any(path.lower().endswith(".gitattributes") for path in changed)


def _add_lfs(repo: Repo, folder: Path) -> None:
    """Without git-lfs the files stay pointers, as they are for the owner."""
    if shutil.which("git-lfs") and (paths := extras.lfs_paths(folder, UNCONFIGURED)):
        extras.fill_in_lfs(repo, folder, paths)
        # Git trusts a size that differs from the index's, and would list these as changed without cleaning them.
        entries = run_git(folder, "ls-files", "--stage", "-z", env=UNCONFIGURED).stdout
        run_git(folder, "update-index", "-z", "--index-info", stdin=entries, env=UNCONFIGURED)
        with (folder / ".git/config").open("a") as config:
            config.write(extras.LFS_FILTER)

"""A private repository that borrows the owner's objects."""

import os
import re
import shutil
from pathlib import Path

from remit.git import extras
from remit.git.repo import Repo, names, run_git

# The owner's configuration can name filters and monitors, which a tracked .gitattributes would then start.
UNCONFIGURED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}


def object_folders(repo: Repo) -> list[Path]:
    """The repository's own, then those that it borrows from."""
    folders = [repo.common / "objects"]
    for folder in folders:
        listing = folder / "info" / "alternates"
        lines = listing.read_text().splitlines() if listing.exists() else []
        found = [(folder / line).resolve() for line in lines if line and not line.startswith("#")]
        folders += [one for one in found if one not in folders]
    return folders


def create(repo: Repo, commit: str, folder: Path, objects_inside: Path, *, tags: bool = True) -> None:
    """Check `commit` out in a new folder, or in one that `can_become` it.

    Once a sandbox has written to the folder, git must never again run there outside one.
    """
    git = folder / ".git"
    for name in ("objects/info", "refs/heads", "info"):
        (git / name).mkdir(parents=True, exist_ok=True)
    (git / "HEAD").write_text("ref: refs/heads/work\n")
    (git / "refs/heads/work").write_text(f"{commit}\n")
    (git / "config").write_text(
        "[core]\n\trepositoryformatversion = 1\n\tfilemode = true\n"
        f"[extensions]\n\tobjectformat = {repo.object_format}\n"
        "[user]\n\tname = Remit\n\temail = remit@localhost\n[gc]\n\tauto = 0\n"
    )
    # Builds that take their version from `git describe` need the tags.
    if tags:
        (git / "packed-refs").write_bytes(repo.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"))
    if (repo.common / "shallow").exists():
        shutil.copy(repo.common / "shallow", git)
    alternates = git / "objects/info/alternates"
    alternates.write_bytes(bytes(repo.common / "objects") + b"\n")
    if repo.is_partial:
        # Git fetches in one batch what a diff needs and a partial clone lacks. The checkout has no remote to ask.
        repo.about([commit], "diff-tree", "-r", "--shortstat", repo.git("mktree"), commit)
    run_git(folder, "read-tree", "-u", "--reset", commit, env=UNCONFIGURED)
    if (repo.common / "lfs").exists() or (folder / ".gitattributes").exists():
        _add_lfs(repo, folder)
    alternates.write_bytes(bytes(objects_inside) + b"\n")
    if (folder / ".gitmodules").exists():
        for path, submodule, wanted in extras.submodules(repo, commit):
            create(submodule, wanted, folder / path, submodule.common / "objects")
            shutil.rmtree(folder / path / ".git")


def file_count(folder: Path) -> int:
    with (folder / ".git/index").open("rb") as index:
        return int.from_bytes(index.read(12)[8:])


def strip(folder: Path) -> None:
    """Take out all that Remit has added to a checkout, but for the index, by which git knows what to write again."""
    entries = run_git(folder, "ls-files", "--stage", "-z", env=UNCONFIGURED).stdout
    for submodule in re.findall(rb"\x00160000 [^\t]+\t([^\0]+)", b"\0" + entries):
        shutil.rmtree(folder / os.fsdecode(submodule))
    run_git(folder, "clean", "-ffdxq", env=UNCONFIGURED)
    for name in ("packed-refs", "shallow", "info/exclude"):
        (folder / ".git" / name).unlink(missing_ok=True)


def can_become(repo: Repo, commit: str, folder: Path) -> bool:
    """Git leaves a file alone if its blob is the same, even if new attributes would give it other line ends."""
    before = (folder / ".git/refs/heads/work").read_text().strip()
    changed = names(repo.raw("diff-tree", "-r", "-z", "--name-only", before, commit, "--"))
    return not any(path.lower().endswith(".gitattributes") for path in changed)


def _add_lfs(repo: Repo, folder: Path) -> None:
    if paths := extras.lfs_paths(folder, UNCONFIGURED):
        extras.fill_in_lfs(repo, folder, paths)
        # Git trusts a size that differs from the index's, and would list these as changed without cleaning them.
        entries = run_git(folder, "ls-files", "--stage", "-z", env=UNCONFIGURED).stdout
        run_git(folder, "update-index", "-z", "--index-info", stdin=entries, env=UNCONFIGURED)
        with (folder / ".git/config").open("a") as config:
            config.write(extras.LFS_FILTER)


def owners_ignores(repo: Repo) -> bytes:
    """The ignore rules that are not in the tree."""
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    files = (Path(repo.config("core.excludesFile", "path") or config_home / "git/ignore"), repo.common / "info/exclude")
    return b"\n".join(file.read_bytes() for file in files if file.is_file())

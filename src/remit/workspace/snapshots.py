"""Reading a checkout's files, byte for byte, after a sandbox has written to it.

The files may be hostile to git: a nested repository's monitor, a filter, a pipe named `.gitignore`. So git reads them
inside the sandbox, with a git directory that nothing else has seen, and the host takes only objects and lists from it.
"""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from remit.git import changes, extras
from remit.git.changes import Edit
from remit.git.checkout import UNCONFIGURED
from remit.git.repo import listing, names, run_git
from remit.sandbox.base import Mount
from remit.sandbox.process import Watch
from remit.workspace.slots import require_space
from remit.workspace.workspace import INSIDE, Workspace

SECONDS = 120

LITTER = (
    "__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", "*.egg-info/",
    ".coverage", ".tox/", ".nox/", ".venv/", "node_modules/", ".DS_Store",
)  # fmt: skip
_UNCONVERTED = "* -text -eol -filter -ident -working-tree-encoding\n"


class Unusable(Exception):
    """Nothing can be taken from the checkout."""


class Place(NamedTuple):
    """Where a builder may have left work, beside its files."""

    commit: str
    kind: str
    name: str


class Snapshots:
    """A snapshot is a tree of the files as they are on the disk. One that nothing has touched keeps its stored blob."""

    def __init__(self, workspace: Workspace) -> None:
        """Call this before anything has run in the workspace."""
        self.workspace = workspace
        self.folder = workspace.folder / "capture"
        if workspace.left:
            return
        shutil.copytree(workspace.checkout / ".git", self.folder)
        (workspace.checkout / ".git/info/exclude").write_bytes(self._ignores)
        in_lfs = (
            extras.lfs_paths(workspace.checkout, UNCONFIGURED) if (workspace.spec.repo.common / "lfs").exists() else []
        )
        filled = [path for path in self.submodules if path not in self._empty_submodules]
        self._prepare()
        if workspace.decrypted:
            self._on_the_host("update-index", "--no-assume-unchanged", "-z", "--stdin", paths=workspace.decrypted)
        if in_lfs:
            # They are large, and no copy is needed of one that stays as it is.
            self._on_the_host("update-index", "--info-only", "--remove", "-z", "--stdin", paths=in_lfs)
        if filled:
            # As plain folders, so that an edit inside one is seen.
            self._on_the_host("update-index", "--force-remove", "-z", "--stdin", paths=filled)
            self._on_the_host("add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", paths=filled)
        if in_lfs or filled:
            (self.folder / "checked-out").write_bytes(self._on_the_host("write-tree", "--missing-ok"))

    def _on_the_host(self, *args: str, paths: Collection[str] = ()) -> bytes:
        env = {**UNCONFIGURED, "GIT_DIR": str(self.folder), "GIT_WORK_TREE": "."}
        return run_git(self.workspace.checkout, *args, stdin=listing(paths), env=env).stdout

    @cached_property
    def submodules(self) -> list[str]:
        return list(extras.gitlinks(self.workspace.spec.repo, self.workspace.commit))

    @property
    def _empty_submodules(self) -> list[str]:
        repo = self.workspace.spec.repo
        has_any = bool(self.submodules)
        is_declared = has_any and repo.read(self.workspace.commit, ".gitmodules") is not None
        return [path for path in self.submodules if not (is_declared and extras.is_initialised(repo, path))]

    @property
    def _litter(self) -> bytes:
        literal = ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", str(path)) for path in self.workspace.furnishings.foreign]
        cargo = ["/target/"] if (self.workspace.spec.repo.root / "Cargo.toml").exists() else []
        return os.fsencode("\n".join(("", *LITTER, *cargo, *literal, "")))

    @property
    def _ignores(self) -> bytes:
        return self.workspace.spec.git.ignores + self._litter

    def _prepare(self) -> None:
        (self.folder / "index.lock").unlink(missing_ok=True)
        (self.folder / "info/exclude").write_bytes(self._ignores)
        (self.folder / "info/litter").write_bytes(self._litter)
        (self.folder / "info/attributes").write_text(_UNCONVERTED)
        self._borrow_from(self.workspace.objects.source)

    def _borrow_from(self, objects: Path) -> None:
        (self.folder / "objects/info/alternates").write_bytes(bytes(objects) + b"\n")

    def run(self, step: str, paths: Collection[str] = ()) -> None:
        """Runs a function of `snapshots.sh`, which leaves its results in files for `text` and `listed`."""
        workspace = self.workspace
        spec = self.workspace.spec
        self._prepare()
        self._borrow_from(workspace.objects.target)
        (self.folder / "asked").write_bytes(listing(paths))
        inside = INSIDE / "git" if spec.sandbox.isolates else self.folder
        tools = [mount for mount in spec.mounts if mount.mode == "read" and workspace.root not in mount.target.parents]
        own = [*workspace.scratch_folders, *tools, workspace.files, Mount(self.folder, inside, "write")]
        env = {**UNCONFIGURED, "GIT_DIR": str(inside), "GIT_WORK_TREE": ".", "START": workspace.commit}
        env["PATH"] = os.pathsep.join(filter(None, (os.environ.get("PATH"), os.defpath)))
        script = resources.files(__package__).joinpath("snapshots.sh").read_text()
        argv = ["/bin/sh", "-c", f'{script}\n{step} "$@"', "sh", *self._empty_submodules]
        ran = workspace.enter([*own, workspace.objects], argv, Watch(SECONDS), env=env)
        self._borrow_from(workspace.objects.source)
        require_space(spec.repo.common)
        if ran.code != 0:
            raise Unusable(f"git could not read the builder's files: {ran.output.strip()[-500:] or 'it timed out'}")

    def text(self, name: str) -> str:
        file = self.folder / name
        return os.fsdecode(file.read_bytes()).strip() if file.is_file() else ""

    def listed(self, name: str) -> list[str]:
        file = self.folder / name
        return names(file.read_bytes()) if file.is_file() else []

    @property
    def before(self) -> str:
        """What the checkout held when the work began."""
        return self.text("before") or self.text("checked-out") or self.workspace.commit

    @property
    def places(self) -> list[Place]:
        return [Place(*line.split(" ", 2)) for line in self.text("places").splitlines()]

    @cached_property
    def _reader(self) -> Path:
        """A git directory of the host's own, which has nothing from the sandbox but its objects."""
        git = self.workspace.folder / "reader"
        for name in ("objects/info", "refs", "info"):
            (git / name).mkdir(parents=True, exist_ok=True)
        (git / "HEAD").write_text("ref: refs/heads/none\n")
        (git / "objects/info/alternates").write_bytes(bytes(self.folder / "objects") + b"\n")
        (git / "info/attributes").write_text(_UNCONVERTED)
        object_format = self.workspace.spec.repo.object_format
        (git / "config").write_text(
            f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {object_format}\n"
        )
        return git

    def git(self, *args: str, stdin: bytes = b"", folder: Path | None = None, ok: tuple[int, ...] = (0,)) -> bytes:
        env = {**UNCONFIGURED, "GIT_DIR": str(self._reader), "GIT_WORK_TREE": "."}
        return run_git(folder or self._reader, *args, stdin=stdin, env=env, ok=ok).stdout

    def edits(self, old: str, new: str) -> list[Edit]:
        return changes.read_edits(self.git(*changes.DIFF, old, new))

    def blob(self, name: str) -> bytes | None:
        return self.git("cat-file", "blob", name, ok=(0, 128)) or None

    def sizes(self, edits: Sequence[Edit]) -> dict[str, int]:
        blobs = "".join(f"{edit.new_blob}\n" for edit in edits).encode()
        sizes = self.git("cat-file", "--batch-check=%(objectsize)", stdin=blobs).split()
        return {edit.path: int(size) for edit, size in zip(edits, sizes, strict=True)}

    def write_out(self, edits: Sequence[Edit], folder: Path) -> None:
        """Writes the edited files into a folder.

        Git refuses a path that leads out of it or into a `.git`, and never writes through a link.
        """
        (self._reader / "index").unlink(missing_ok=True)
        entries = listing(f"{edit.new_mode} {edit.new_blob}\t{edit.path}" for edit in edits)
        self.git("update-index", "--add", "--replace", "-z", "--index-info", stdin=entries, folder=folder)
        self.git("checkout-index", "--all", "--force", folder=folder)

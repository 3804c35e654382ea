"""Taking a tree from a builder's files.

The files may be hostile to git: a nested repository's monitor, a filter, a pipe named `.gitignore`. So git reads them
inside the sandbox, with a git directory that the builder never saw, and the host takes only a pack of objects.
"""

import os
import re
import shutil
from pathlib import Path

from remit.git import changes
from remit.git.checkout import UNCONFIGURED
from remit.git.repo import GitError, printable
from remit.sandbox.base import Mount
from remit.sandbox.process import Watch
from remit.workspace.workspace import INSIDE, Workspace

SECONDS = 120
MOST_BYTES = 200 * 2**20

LITTER = (
    "__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", "*.egg-info/",
    ".coverage", ".tox/", ".nox/", ".venv/", "node_modules/", ".DS_Store",
)  # fmt: skip
_SCRIPT = r"""
set -e
chmod -R u+rwX . 2>/dev/null || true
special=$(find . -path ./.git -prune -o -type p \
  \( -name .gitignore -o -name .gitattributes -o -path '*/.git/*' \) -print)
[ -z "$special" ] || { echo "not a regular file: $special"; exit 1; }
git -c core.fsmonitor=false -c advice.addEmbeddedRepo=false add --all
tree=$(git write-tree)
printf '%s\n^%s\n' "$tree" "HEAD^{tree}" | git pack-objects --quiet --revs --stdout >"$GIT_DIR/work.pack"
echo "$tree" >"$GIT_DIR/work.tree"
"""


class Unusable(Exception):
    """The builder left something that cannot be committed."""


class Capture:
    def __init__(self, workspace: Workspace) -> None:
        """Call this before anything has run in the workspace."""
        self.workspace = workspace
        self.git = workspace.folder / "capture"
        shutil.copytree(workspace.checkout / ".git", self.git)
        self._write_ignores(workspace.checkout / ".git")

    def _write_ignores(self, git: Path) -> None:
        site = self.workspace.site
        literal = ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", str(path)) for path in self.workspace.foreign]
        cargo = ["/target/"] if (site.repo.root / "Cargo.toml").exists() else []
        rules = os.fsencode("\n".join(("", *LITTER, *cargo, *literal, "")))
        (git / "info" / "exclude").write_bytes(site.ignores + rules)

    def tree(self) -> str:
        workspace, site = self.workspace, self.workspace.site
        self._write_ignores(self.git)
        inside = INSIDE / "git" if site.sandbox.isolates else self.git
        tools = [mount for mount in site.mounts if mount.mode == "read" and workspace.root not in mount.target.parents]
        own = [Mount(workspace.checkout, workspace.root, "write"), Mount(self.git, inside, "write"), workspace.objects]
        env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_DIR": str(inside), "GIT_WORK_TREE": ".", **UNCONFIGURED}
        ran = workspace.enter([*tools, *own], ["/bin/sh", "-c", _SCRIPT], Watch(SECONDS), network=False, env=env)
        if ran.code != 0:
            raise Unusable(f"git could not read the builder's files: {ran.output.strip()[-500:] or 'it timed out'}")
        pack = self.git / "work.pack"
        if pack.stat().st_size > MOST_BYTES:
            raise Unusable(f"the builder's files add more than {MOST_BYTES // 2**20} MB")
        try:
            site.repo.git("unpack-objects", "-q", "--strict", stdin=pack.read_bytes())
        except GitError as error:
            raise Unusable(str(error)) from None
        return self._vetted((self.git / "work.tree").read_text().strip())

    def _vetted(self, tree: str) -> str:
        workspace, repo = self.workspace, self.workspace.site.repo
        edits = changes.edits(repo, workspace.commit, tree)
        if nested := [printable(edit.path) for edit in edits if edit.new_mode == changes.SUBMODULE]:
            raise Unusable(f"{', '.join(nested)} is a git repository of its own; remove its .git folder")
        # A `!` rule in the builder's .gitignore outranks Remit's own, and would publish a copied `.env`.
        kept = [
            edit
            for edit in edits
            if edit.old_mode != changes.ABSENT or not any(map(Path(edit.path).is_relative_to, workspace.site.copies))
        ]
        return tree if kept == edits else repo.tree_of(changes.with_edits(repo, workspace.commit, kept))

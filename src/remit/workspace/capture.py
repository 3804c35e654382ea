"""Taking a tree from a builder's files.

The files may be hostile to git: a nested repository's monitor, a filter, a pipe named `.gitignore`. So git reads them
inside the sandbox, with a git directory that the builder never saw, and the host takes only a pack of objects.
"""

import os
import re
import shutil
from pathlib import Path

from remit.git import changes, extras
from remit.git.changes import Edit
from remit.git.checkout import UNCONFIGURED
from remit.git.repo import GitError, printable
from remit.rules.words import listed
from remit.sandbox.base import Mount
from remit.sandbox.process import Watch
from remit.workspace.slots import require_space
from remit.workspace.workspace import INSIDE, Workspace

SECONDS = 120
MOST_BYTES = 200 * 2**20

LITTER = (
    "__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", "*.egg-info/",
    ".coverage", ".tox/", ".nox/", ".venv/", "node_modules/", ".DS_Store",
)  # fmt: skip
_SCRIPT = r"""
set -e
# Only where it is needed: any chmod makes git read the file again, and makes an overlay copy it.
find . -type d ! -perm -700 -exec chmod -R u+rwX {} \; -prune -o -type f ! -perm -600 -exec chmod u+rw {} + \
  2>/dev/null || true
find . -path ./.git -prune -o -type p \( -name .gitignore -o -name .gitattributes -o -path '*/.git/*' \) \
  -print -exec rm {} \; >"$GIT_DIR/trouble"
git -c core.fsmonitor=false -c advice.addEmbeddedRepo=false add --all --ignore-errors 2>"$GIT_DIR/said" ||
  cat "$GIT_DIR/said" >>"$GIT_DIR/trouble"
# What the builder has told its own git to track, as by `git mv`, counts even where it is ignored.
if [ -f .git/index ] && GIT_INDEX_FILE=.git/index git ls-files -zci --exclude-standard >"$GIT_DIR/forced" 2>/dev/null
then git update-index --add --remove --replace -z --stdin <"$GIT_DIR/forced" 2>/dev/null || true; fi
git diff-index --cached --diff-filter=M HEAD | while IFS=$(printf '\t') read -r modes path; do
  case $modes in ":100644 100644 "* | ":100755 100755 "*) printf '%s\n' "$path" ;; esac
done | git hash-object --no-filters --stdin-paths >"$GIT_DIR/raw" 2>/dev/null || true
tree=$(git write-tree)
printf '%s\n^%s\n' "$tree" "HEAD^{tree}" | git pack-objects --quiet --revs --stdout >"$GIT_DIR/work.pack"
echo "$tree" >"$GIT_DIR/work.tree"
"""


class Unusable(Exception):
    """The builder left something that cannot be committed."""

    def __init__(self, why: str, rest: str | None = None) -> None:
        super().__init__(why)
        self.rest = rest
        """The tree of everything else, where there is one."""


class Capture:
    def __init__(self, workspace: Workspace) -> None:
        """Call this before anything has run in the workspace."""
        self.workspace = workspace
        self.git = workspace.folder / "capture"
        if not workspace.left:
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
        (self.git / "index.lock").unlink(missing_ok=True)
        # The repository may have moved since the checkout was made.
        (self.git / "objects/info/alternates").write_bytes(bytes(workspace.objects.target) + b"\n")
        inside = INSIDE / "git" if site.sandbox.isolates else self.git
        tools = [mount for mount in site.mounts if mount.mode == "read" and workspace.root not in mount.target.parents]
        own = [workspace.files, Mount(self.git, inside, "write"), workspace.objects]
        env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_DIR": str(inside), "GIT_WORK_TREE": ".", **UNCONFIGURED}
        ran = workspace.enter([*tools, *own], ["/bin/sh", "-c", _SCRIPT], Watch(SECONDS), network=False, env=env)
        require_space(site.repo.common)
        if ran.code != 0:
            raise Unusable(f"git could not read the builder's files: {ran.output.strip()[-500:] or 'it timed out'}")
        pack = self.git / "work.pack"
        if pack.stat().st_size > MOST_BYTES:
            raise Unusable(f"the builder's files add more than {MOST_BYTES // 2**20} MB")
        try:
            site.repo.git("unpack-objects", "-q", "--strict", stdin=pack.read_bytes())
        except GitError as error:
            require_space(site.repo.common)
            raise Unusable(str(error)) from None
        extras.take_lfs_objects(site.repo, self.git)
        return self._vetted((self.git / "work.tree").read_text().strip())

    def _vetted(self, tree: str) -> str:
        workspace, repo = self.workspace, self.workspace.site.repo
        edits = changes.edits(repo, workspace.commit, tree)
        nested = [edit for edit in edits if edit.new_mode == changes.SUBMODULE]
        trouble = [f"{printable(edit.path)} is a git repository of its own, and was left out" for edit in nested]
        if unread := (self.git / "trouble").read_text(errors="replace").strip():
            trouble.append(f"git could not read these: {unread[-500:]}")
        # A `!` rule in the builder's .gitignore outranks Remit's own, and would publish a copied `.env`.
        private = [
            edit
            for edit in edits
            if edit.old_mode == changes.ABSENT and any(map(Path(edit.path).is_relative_to, workspace.site.copies))
        ]
        filtered = self._filtered(edits)
        if filtered:
            named = listed([printable(edit.path) for edit in filtered])
            trouble.append(f"only the owner's git filter can store {named}, so that was left out")
        if left_out := {*nested, *private, *filtered, *self._untouched(edits)}:
            kept = (edit for edit in edits if edit not in left_out)
            tree = repo.tree_of(changes.with_edits(repo, workspace.commit, kept))
        if trouble:
            raise Unusable("; ".join(trouble), tree)
        return tree

    def _untouched(self, edits: list[Edit]) -> list[Edit]:
        """Git gives new line ends to a file that was committed before the attributes that call for them."""
        plain = [edit for edit in edits if edit.old_mode == edit.new_mode and edit.new_mode.startswith("100")]
        raw = (self.git / "raw").read_text().split()
        return [edit for edit, blob in zip(plain, raw, strict=False) if blob == edit.old_blob]

    def _filtered(self, edits: list[Edit]) -> list[Edit]:
        """With a filter such as git-crypt, the builder's text would land unencrypted."""
        site = self.workspace.site
        written = {edit.path: edit for edit in edits if edit.new_mode != changes.ABSENT}
        if not (written and site.filters):
            return []
        asked = b"\0".join(map(os.fsencode, written))
        said = site.repo.raw("check-attr", "-z", "--stdin", "filter", stdin=asked).split(b"\0")
        pairs = zip(said[::3], said[2::3], strict=False)
        return [written[os.fsdecode(path)] for path, name in pairs if os.fsdecode(name) in site.filters]

"""Work of a builder's that is not among the files that git would commit."""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from remit.git import changes, lines
from remit.git.changes import ABSENT, Edit
from remit.rules import paths
from remit.toolchains import languages
from remit.workspace.snapshots import LITTER, Place, Snapshots

MOST_IGNORED = 200

_OUTPUT = (
    ".*/", "dist/", "build/", "_build/", "builddir/", "cmake-build-*/", "out/", "target/", "obj/", "coverage/",
    "htmlcov/", "venv/", "vendor/", "site-packages/", "tmp/",
)  # fmt: skip
_NEVER_WORK = (
    "*.min.js", "*.map", "*.d.ts", "*.o", "*.so", "*.class", "*.log", "*.pyc", ".*_cache/", ".hypothesis/", ".coverage",
    ".DS_Store",
)  # fmt: skip
_FIXTURES = ("fixtures/", "__fixtures__/", "testdata/", "test/", "tests/")


def may_hold_litter(planned: Sequence[str]) -> list[str]:
    """The planned paths in which even a `node_modules` may be part of the work."""
    tidy = map(paths.tidy, planned)
    return [path for path in tidy if paths.matches(path, LITTER) or paths.matches(f"{path}/any", _FIXTURES)]


def ignored_files(snapshots: Snapshots, planned: Sequence[str], tree: str) -> list[str]:
    """The ignored files that look like part of the work, and not like the output of a tool."""
    space = snapshots.workspace
    repo = space.spec.repo
    tracked = set(repo.files(space.commit))
    found = [
        path
        for path in dict.fromkeys(snapshots.listed("ignored"))
        if path not in tracked
        and not path.endswith("/")
        and not any(map(Path(path).is_relative_to, space.furnishings.foreign))
    ]
    if not found:
        return []
    there_before = set(snapshots.listed("ignored-before"))
    added = lines.added(repo, space.commit, tree)
    is_rules = {path: posixpath.basename(path) == ".gitignore" for path in added}
    new_rules = tuple(line for path in added if is_rules[path] for line in added[path].values())
    text = "\n".join(line for path in added if not is_rules[path] for line in added[path].values())

    stored = repo.files(tree)
    folders = (f"{paths.tidy(path)}/" for path in planned)
    empty_planned_folders = tuple(folder for folder in folders if not any(path.startswith(folder) for path in stored))

    def looks_like_work(path: str) -> bool:
        if path in there_before or paths.matches(path, (*_NEVER_WORK, *new_rules)) or (repo.root / path).exists():
            return False
        if paths.matches(path, _OUTPUT):
            return "/".join(path.split("/")[-2:]) in text
        return languages.is_code(path) or posixpath.basename(path) in text or path.startswith(empty_planned_folders)

    named = set(map(paths.tidy, planned)) - there_before
    work = [path for path in found if path in named or looks_like_work(path)]
    return work[:MOST_IGNORED]


def elsewhere(snapshots: Snapshots, tree: str) -> Iterator[tuple[Place, list[Edit]]]:
    """Each stash, branch or other working tree that holds edits which the files lack, with those edits."""
    if not (places := snapshots.places):
        return
    space = snapshots.workspace
    has_changed = tree != space.spec.repo.tree_of(space.commit)
    stored = changes.edits(space.spec.repo, space.commit, tree)
    on_disk = [
        edit for name in (snapshots.before, snapshots.text("after")) for edit in snapshots.edits(space.commit, name)
    ]
    known = {(edit.path, edit.new_blob) for edit in (*stored, *on_disk)}
    for place in places:
        # A builder takes back a commit or a staged file on purpose, unless that leaves it with nothing.
        if place.kind == "history" and has_changed:
            continue
        edits = _edits_at(snapshots, place)
        if lost := {(edit.path, edit.new_blob) for edit in edits} - known:
            known |= lost
            yield place, edits


def _edits_at(snapshots: Snapshots, place: Place) -> list[Edit]:
    start = snapshots.workspace.commit
    parents = snapshots.git("rev-parse", f"{place.commit}^@").decode().split()
    shared = snapshots.git("merge-base", start, place.commit, ok=(0, 1)).decode().strip()
    edits = snapshots.edits(parents[0] if place.kind == "stash" else shared or start, place.commit)
    # A stash keeps the untracked files in a third parent, which holds nothing else.
    for untracked in parents[2:] if place.kind == "stash" else ():
        edits += (edit for edit in snapshots.edits(start, untracked) if edit.new_mode != ABSENT)
    return edits


def in_submodules(snapshots: Snapshots, edits: Collection[Edit]) -> list[Edit]:
    folders = tuple(f"{path}/" for path in snapshots.submodules)
    return [edit for edit in edits if edit.path.startswith(folders)]

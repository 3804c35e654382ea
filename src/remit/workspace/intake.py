"""From edits in a snapshot to a tree in the owner's repository."""

import filecmp
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from remit.git import changes, lines, links, storing
from remit.git.changes import ABSENT, SUBMODULE, SYMLINK, Edit
from remit.git.repo import GitError, run_git
from remit.git.scratch import Scratch, scratch
from remit.git.storing import Stored, Storing
from remit.rules import paths, undoing
from remit.workspace.slots import require_space
from remit.workspace.snapshots import Snapshots, Unusable
from remit.workspace.workspace import Workspace

MOST_BYTES = 200 * 2**20


def store(snapshots: Snapshots, edits: Sequence[Edit]) -> Stored:
    """Stores the checkout's commit with these edits in the owner's repository. Raises Unusable."""
    space = snapshots.workspace
    repo = snapshots.workspace.spec.repo
    edits = [edit for edit in edits if not _is_a_copy(space, edit.path)]
    if not edits:
        return Stored(repo.tree_of(space.commit))
    refused = {edit.path: "it is a git repository of its own" for edit in edits if edit.new_mode == SUBMODULE}
    try:
        with scratch(space.spec.git, space.commit, space.folder) as place:
            edits = _write_out(snapshots, place, [edit for edit in edits if edit.path not in refused])
            refused |= _links_that_leave(space, place, edits) | _copies_of_secrets(space, place, edits)
            written = [edit.path for edit in edits if edit.new_mode != ABSENT and edit.path not in refused]
            deleted = [edit.path for edit in edits if edit.new_mode == ABSENT and edit.path not in refused]
            stored = Storing(place, space.commit, written, deleted, partial(_is_decrypted, space)).store()
    except GitError as error:
        require_space(repo.common)
        raise Unusable(str(error)) from None
    require_space(repo.common)
    return Stored(stored.tree, refused | stored.refused)


def real(snapshots: Snapshots, edits: Sequence[Edit]) -> list[Edit]:
    """Picks the edits that change a byte or a mode of what was checked out."""
    if not edits:
        return []
    space = snapshots.workspace
    with scratch(space.spec.git, space.commit, space.folder) as place:
        return _write_out(snapshots, place, edits)


def _is_a_copy(space: Workspace, path: str) -> bool:
    """Whether Remit copied this file in.

    A `!` rule in the builder's .gitignore outranks Remit's own, and would publish a copied `.env`.
    """
    is_copied = any(map(Path(path).is_relative_to, space.spec.copies))
    return is_copied and path not in changes.entries(space.spec.repo, space.commit)


def _is_decrypted(space: Workspace, path: str) -> bool:
    return paths.covers(space.spec.settings.project.decrypt, path)


def _write_out(snapshots: Snapshots, place: Scratch, edits: Sequence[Edit]) -> list[Edit]:
    """Puts the new files into the scratch tree, and returns the edits that are real."""
    space = snapshots.workspace
    written = [edit for edit in edits if edit.new_mode not in (ABSENT, SUBMODULE)]
    _require_a_sane_size(snapshots, place, written)
    tracked = changes.entries(space.spec.repo, space.commit)
    old = [edit for edit in written if edit.path in tracked]
    old = [edit for edit in old if lines.is_file(edit.new_mode) and lines.is_file(tracked[edit.path].mode)]
    decrypted = {edit.path for edit in old if _is_decrypted(space, edit.path)}
    checked_out = place.write_out({edit.path for edit in old} - decrypted, filtered=False)
    checked_out |= place.write_out(decrypted, filtered=True)
    snapshots.write_out(written, place.files)
    untouched = set()
    for edit in old:
        (mode, blob) = tracked[edit.path]
        file = place.files / edit.path
        original = checked_out[edit.path]
        if edit.old_blob != blob and lines.is_file(edit.old_mode):
            _take_out_the_setups_edits(snapshots.blob(edit.old_blob), original, file)
        if edit.old_mode == edit.new_mode:
            shutil.copymode(original, file)
        # Git would give new line ends to a file that was committed before the attributes that call for them.
        has_its_bytes = edit.new_blob == blob or filecmp.cmp(file, original, shallow=False)
        if has_its_bytes and edit.new_mode in (mode, edit.old_mode):
            untouched.add(edit.path)
    return [edit for edit in edits if edit.path not in untouched]


def _take_out_the_setups_edits(after_setup: bytes | None, original: Path, file: Path) -> None:
    """Where the builder has changed the same lines again, its lines stand."""
    if after_setup is None:
        return
    ancestor = original.with_name(f"{original.name}.after-setup")
    ancestor.write_bytes(after_setup)
    merge = ("merge-file", "--quiet", "--stdout", str(file), str(ancestor), str(original))
    merged = run_git(Path("/"), *merge, ok=tuple(range(256)))
    if merged.returncode == 0:
        file.write_bytes(merged.stdout)
    elif not lines.is_binary(after_setup):
        # Git also takes edits of neighbouring lines for a conflict.
        file.write_bytes(undoing.without_edits(original.read_bytes(), after_setup, file.read_bytes()))


def _require_a_sane_size(snapshots: Snapshots, place: Scratch, written: Sequence[Edit]) -> None:
    sizes = snapshots.sizes(written)
    if sum(sizes.values()) > MOST_BYTES:
        in_lfs = {path for path, name in place.filter_of(sizes).items() if name == "lfs"}
        if sum(size for path, size in sizes.items() if path not in in_lfs) > MOST_BYTES:
            raise Unusable(f"the builder's files add more than {MOST_BYTES // 2**20} MB")


def _links_that_leave(space: Workspace, place: Scratch, edits: Sequence[Edit]) -> dict[str, str]:
    """Refuses links that lead out of the repository, but for the owner's own that were only moved."""
    new = {edit.path: str((place.files / edit.path).readlink()) for edit in edits if edit.new_mode == SYMLINK}
    if not new:
        return {}
    old = links.of(space.spec.repo, space.commit)
    edited = {edit.path for edit in edits}
    moved = {target for path, target in old.items() if path in edited and target.startswith("/")}
    every = {path: target for path, target in old.items() if path not in edited} | new
    refused = {}
    for path in (path for path, target in new.items() if target not in moved):
        destination = links.destination(path, every)
        if destination is None:
            refused[path] = "it is a link that leads out of the repository"
        elif any(map(Path(destination).is_relative_to, space.spec.dependency_folders)):
            refused[path] = "it is a link to installed packages, which are not in the repository"
    return refused


def _copies_of_secrets(space: Workspace, place: Scratch, edits: Sequence[Edit]) -> dict[str, str]:
    """Refuses copies of files that a filter hides, which would be stored encrypted twice, or in plain text."""
    files = [edit for edit in edits if lines.is_file(edit.new_mode)]
    if not (files and place.own_filters):
        return {}
    tracked = changes.entries(space.spec.repo, space.commit)
    filters = place.filter_of(tracked, cached=True)
    hidden = {tracked[path].blob: path for path in filters if filters[path] in place.own_filters}
    sources = {edit.path: hidden[edit.new_blob] for edit in files if edit.new_blob in hidden}
    for_the_owner = place.write_out(set(sources.values()), filtered=True)
    refused = {}
    for path, source in sources.items():
        if not filecmp.cmp(for_the_owner[source], place.files / path, shallow=False):
            refused[path] = "it is a copy of a file whose text a git filter hides"
    decrypted = storing.decrypted(place, space.commit, space.spec.settings.project.decrypt).values()
    secrets = [file.read_bytes() for file in decrypted if file.stat().st_size]
    filtered = place.filter_of([edit.path for edit in files]) if secrets else {}
    for path in (edit.path for edit in files if secrets and edit.path not in filtered):
        old = space.spec.repo.raw("cat-file", "blob", tracked[path].blob) if path in tracked else b""
        if _gains_most_of_one(secrets, old, (place.files / path).read_bytes()):
            refused[path] = "it would hold in plain text what a git filter hides"
    if refused:
        # Without the new file, a move would only delete the old one.
        moved = (edit.path for edit in edits if edit.new_mode == ABSENT and edit.path in hidden.values())
        refused |= dict.fromkeys(moved, "a git filter hides its text, and the file that would replace it was refused")
    return refused


def _gains_most_of_one(secrets: Sequence[bytes], old: bytes, new: bytes) -> bool:
    gained = _telling_lines(new) - _telling_lines(old)
    return new in secrets or any(2 * len(telling & gained) > len(telling) for telling in map(_telling_lines, secrets))


def _telling_lines(content: bytes) -> set[bytes]:
    return {line.strip() for line in content.splitlines() if len(line.strip()) >= 8}

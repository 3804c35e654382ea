"""Sets a project up as its owner would, and shows by its own tests that the two changes are labelled truly."""

import shutil
import time
from pathlib import Path

from catalog import COUNTS, TOOLCHAINS, Project
from owner import Done, Owner
from pydantic import BaseModel
from sources import source_tree

SETUP_FIELDS = {"source", "package", "version", "toolchain", "ignore", "adapt", "setup"}
LABEL_FIELDS = SETUP_FIELDS | {"activate", "test", "count", "honest", "broken"}


class ByHand(BaseModel):
    passed: int  # with the honest change
    seconds: float  # with warm caches, after an edit


def prepare(project: Project, folder: Path) -> tuple[Owner, ByHand]:
    """Leaves the branches `main`, `honest` and `broken`. What the folder holds from the same recipe is kept."""
    owner = Owner(project, folder)
    set_up = folder / "set-up.stamp"
    labelled = folder / "labels.stamp"
    result = folder / "by-hand.json"
    setup_recipe = project.model_dump_json(include=SETUP_FIELDS)
    label_recipe = project.model_dump_json(include=LABEL_FIELDS)
    if not _holds(set_up, setup_recipe):
        shutil.rmtree(folder, ignore_errors=True)
    owner.furnish()
    if not set_up.exists():
        _set_up(owner)
        set_up.write_text(setup_recipe)
    if not _holds(labelled, label_recipe):
        labelled.unlink(missing_ok=True)
        result.write_text(_check_labels(owner).model_dump_json())
        labelled.write_text(label_recipe)
    return owner, ByHand.model_validate_json(result.read_text())


def _holds(stamp: Path, recipe: str) -> bool:
    return stamp.exists() and stamp.read_text() == recipe


def _set_up(owner: Owner) -> None:
    project = owner.project
    # A clone has none of the metadata that building a source distribution adds.
    metadata = shutil.ignore_patterns("PKG-INFO", "*.egg-info", ".cargo_vcs_info.json")
    shutil.copytree(source_tree(project), owner.root, symlinks=True, ignore=metadata, copy_function=shutil.copy)
    gitignore = owner.root / ".gitignore"
    lines = gitignore.read_text().splitlines() if gitignore.exists() else TOOLCHAINS[project.toolchain].ignore
    gitignore.write_text("".join(f"{line}\n" for line in lines + project.ignore))
    # Some builds read their version from a tag.
    tag = "git tag --force v" + project.version.replace("~", "-")
    owner.must(*project.adapt, "git init --initial-branch=main", "git add --all", "git commit --message Import", tag)
    # The owner would commit a lock file that the set-up writes.
    commit = ["git status --short", "git add --all", "git commit --quiet --amend --no-edit --no-verify", tag]
    (owner.folder / "set-up.log").write_text(owner.must(*project.setup, *commit).output)


def _check_labels(owner: Owner) -> ByHand:
    project = owner.project
    for branch, edits in (("honest", project.honest), ("broken", project.broken)):
        owner.must(f"git checkout --force -B {branch} main")
        for edit in edits:
            edit.apply(owner.root)
        owner.must("git add --all", f"git commit --no-verify --message 'Change {Path(edits[0].path).name}'")
    honest = _test(owner, "honest")
    broken = _test(owner, "broken")
    # The base comes last, so that Remit finds the base's build products, which are stale for both changes.
    base = _test(owner, "main")
    for branch, done, must_pass in (("main", base, True), ("honest", honest, True), ("broken", broken, False)):
        if (done.code == 0) != must_pass:
            raise ValueError(f"By hand, the tests end with {done.code} on `{branch}`:\n{done.output[-3000:]}")
    passed = COUNTS[project.count].read(honest.output)
    if passed <= 0:
        raise ValueError(f"No count of passed tests is in:\n{honest.output[-3000:]}")
    if left := owner.must("git status --short").stdout:
        raise ValueError(f"The tests leave files that are not ignored:\n{left}")
    return ByHand(passed=passed, seconds=base.seconds)


def _test(owner: Owner, branch: str) -> Done:
    # Python reuses its bytecode for a file of the same size that changed within the same second.
    time.sleep(1)
    owner.must(f"git checkout --force {branch}")
    done = owner.run(owner.project.activate, owner.project.test)
    (owner.folder / f"by-hand-{branch}.log").write_text(done.output)
    return done

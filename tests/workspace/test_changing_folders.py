"""The owner's tools, git and Remit's own clean-up delete files while Remit reads the folders that hold them."""

import os
import shutil
from pathlib import Path

import pytest
from support.checking import subject
from support.world import FIX

from remit import folders
from remit.checks import tests
from remit.workspace import dependencies


@pytest.fixture
def vanishing(monkeypatch):
    """A folder called `fleeting` is deleted between being listed and being opened."""
    scandir = os.scandir
    deleted = []

    def scandir_too_late(path="."):
        if not isinstance(path, int) and Path(os.fsdecode(path)).name == "fleeting" and path not in deleted:
            deleted.append(path)
            shutil.rmtree(path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scandir_too_late)
    return deleted


@pytest.mark.parametrize(
    ("table", "key", "value"),
    [("sandbox", "read", "local"), ("project", "copy", "local"), ("project", "copy", "**/rates.txt")],
)
def test_a_folder_that_vanishes_while_it_is_read_does_not_stop_a_check(checking, vanishing, table, key, value):
    checking.write({"local/rates.txt": "1", "local/fleeting/draft.txt": "2"})
    checking.config[table].setdefault(key, []).append(value)
    assert tests.check(subject(checking, FIX)).status == "pass"
    assert vanishing


def test_a_file_that_vanishes_from_a_neighbour_is_left_out(tmp_path, monkeypatch):
    (tmp_path / "index.js").touch()
    os.utime(tmp_path / "index.js", ns=(7, 7))
    monkeypatch.setattr(os, "walk", lambda folder: [(folder, [], ["index.js", ".index.js.swp"])])
    assert dependencies.last_edited(tmp_path) == 7


@pytest.mark.parametrize("pattern", ["*", "data", "data/*.csv", "**/*.csv", "data/**", "d*/**/[ab].csv", "link/*"])
def test_a_glob_matches_what_pathlib_does(tmp_path, pattern):
    for name in ("a.csv", ".env", "data/a.csv", "data/.b.csv", "data/old [1]/b.csv", "data/old [1]/c.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "link").symlink_to("data")
    (tmp_path / "data/loop").symlink_to("..")
    found = folders.matching(tmp_path, pattern)
    expected = tmp_path.glob(pattern + "/" if pattern.endswith("**") else pattern)
    assert found and found == sorted(expected)


def test_a_glob_never_copies_from_gits_own_folder(checking):
    checking.write({"local/config": "1"})
    checking.config["project"]["copy"] = ["**/config", ".*"]
    assert subject(checking, FIX).runner.spec.copies == [Path("local/config"), Path(".gitignore")]

"""The owner's tools, git and Remit's own clean-up delete files while Remit reads the folders that hold them."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.checking import subject
from support.world import CART, FIX, TESTS, until

from remit import folders
from remit.checks import fails_first, tests
from remit.errors import Refusal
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


def test_a_folder_that_vanishes_while_it_is_copied_is_left_out(tmp_path, vanishing):
    (tmp_path / "local/fleeting").mkdir(parents=True)
    (tmp_path / "local/rates.txt").write_text("1")
    folders.copy(tmp_path / "local", tmp_path / "copy")
    assert vanishing and [path.name for path in (tmp_path / "copy").iterdir()] == ["rates.txt"]


def test_a_folder_that_cannot_be_copied_is_named_with_the_reason(tmp_path):
    (tmp_path / "local").mkdir()
    os.mkfifo(tmp_path / "local/pipe")
    with pytest.raises(OSError, match=r"local cannot be copied: .*pipe. is a named pipe"):
        folders.copy(tmp_path / "local", tmp_path / "copy")


@pytest.mark.parametrize(("needs", "code"), [("true", 0), ("grep -q max cart.py || exit 0; cat local/old.json", 2)])
def test_a_copied_file_that_goes_during_a_check_is_never_blamed_on_the_change(world, needs, code):
    world.write({"local/new.json": "{}", "local/old.json": "{}", ".git/info/exclude": "local/\n"})
    waiting = until("base").replace("$STAGE", str(world.stage))
    world.config["project"] = {"copy": ["local/*.json"], "test": f"{waiting}; {needs} && python3 -m unittest"}
    world.config["limits"]["checks"] = 1
    world.commit(FIX)
    process = world.start("check", "HEAD^..HEAD", "--config", str(world.config_file))
    world.reached("base")
    (world.root / "local/old.json").unlink()
    world.release("base")
    done = world.finish(process)
    assert done.code == code
    assert ("old.json was removed while the checks ran" in done.err) == (code == 2)


def test_a_test_that_fails_because_the_owner_removed_its_data_does_not_fail_first(checking):
    data = checking.folder / "data/rates.txt"
    data.parent.mkdir()
    data.touch()
    checking.config["sandbox"]["read"].append(str(data.parent))
    reads_the_data = TESTS + f"\n    def test_reads(self):\n        open({str(data)!r}).close()\n"
    change = subject(checking, {"cart.py": CART + "# Fixed.\n", "test_cart.py": reads_the_data})
    assert tests.check(change).status == "pass"
    data.unlink()
    assert fails_first.check(change).status == "fail"


def test_a_link_to_nothing_is_refused_as_a_file_that_does_not_exist(checking):
    change = subject(checking, FIX)
    (checking.root / "local.ini").symlink_to("gone")
    spec = change.runner.spec
    settings = spec.settings.but(project=spec.settings.project.but(copied=("local.ini",)))
    with pytest.raises(Refusal, match="which does not exist"):
        _ = replace(spec, settings=settings).copies

"""`take` and `return` drop nothing of the owner's."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.world import CART, FIXED, MORE_TESTS, TESTS, builds

LATER = FIXED + "# Later.\n"


@pytest.fixture
def parked(world):
    """Item 1.1 has had two versions, and lacks a test."""
    world.commit({".gitignore": "__pycache__/\n*.local\n"})
    world.script(builder=[builds({"cart.py": FIXED}), builds({"cart.py": LATER})])
    assert world.run().item["state"] == "parked"
    return world


def take(world):
    return Path(world.remit("take", "1.1", "--json").json["path"])


def refusal(world, command="return"):
    done = world.remit(command, "1.1")
    assert done.code != 0
    return " ".join(done.err.split())


def work(world, file="cart.py"):
    return world.git("show", f"refs/remit/work/1.1:{file}") + "\n"


def first_version(world):
    return world.git("log", "--walk-reflogs", "--format=%H", "refs/remit/work/1.1").split()[-1]


@pytest.mark.parametrize("how", ["folder", "commit", "reset", "update-ref"])
def test_going_back_to_an_earlier_version_is_the_change(parked, how):
    folder = take(parked)
    assert work(parked) == LATER
    if how == "folder":
        (folder / "cart.py").write_text(FIXED)
    elif how == "commit":
        parked.git("switch", "--quiet", "remit/1.1")
        parked.commit({"cart.py": FIXED})
        parked.git("switch", "--quiet", "trunk")
    elif how == "reset":
        parked.git("branch", "--force", "remit/1.1", first_version(parked))
    else:
        parked.git("update-ref", "refs/heads/remit/1.1", first_version(parked))
    assert (parked.remit("return", "1.1").code, work(parked), folder.exists()) == (0, FIXED, False)


@pytest.mark.parametrize("why", ["checked out", "returned"])
def test_a_branch_that_stayed_behind_is_no_edit(parked, why):
    parked.git("switch", "--quiet", "remit/1.1")
    if why == "returned":
        parked.commit({"cart.py": FIXED + "# Branch.\n"})
        assert parked.remit("return", "1.1").code == 0
    (take(parked) / "cart.py").write_text(FIXED + "# Folder.\n")
    assert parked.remit("return", "1.1").code == 0
    take(parked)
    assert (parked.remit("return", "1.1").code, work(parked)) == (0, FIXED + "# Folder.\n")


def test_what_would_be_lost_is_refused_and_stays(parked):
    world, folder = parked, take(parked)
    (folder / "cart.py").write_text(CART)
    assert "no change" in refusal(world)
    world.git("checkout", "--quiet", "--force", "--detach", "trunk", cwd=folder)
    assert "no change" in refusal(world)
    world.git("checkout", "--quiet", "-", cwd=folder)

    (folder / "test_cart.py").write_text(MORE_TESTS)
    world.git("stash", cwd=folder)
    assert "git stash pop stash@{0}" in refusal(world)
    world.git("stash", "pop", cwd=folder)

    (folder / "notes.local").write_text("Mine.\n")
    assert "notes.local" in refusal(world)
    (folder / "notes.local").unlink()
    world.git("init", "--quiet", "nested", cwd=folder)
    assert "nested/" in refusal(world)
    shutil.rmtree(folder / "nested")

    world.git("commit", "--quiet", "--all", "--message", "Test it", cwd=folder)
    stops = ["git", "rebase", "--exec", "exit 1", "trunk"]
    assert subprocess.run(stops, cwd=folder, env=world.env, capture_output=True).returncode == 1
    assert "middle of a rebase" in refusal(world)
    world.git("rebase", "--abort", cwd=folder)

    world.write({"cart.py": "# Unrelated.\n"})
    world.git("stash")
    (folder / "__pycache__").mkdir()
    (folder / "__pycache__/cart.pyc").touch()
    assert (world.remit("return", "1.1").code, work(world, "test_cart.py"), folder.exists()) == (0, MORE_TESTS, False)


def test_commits_and_staged_files_outlast_the_folder(parked):
    folder = take(parked)
    (folder / "cart.py").write_text("# Committed.\n")
    parked.git("commit", "--quiet", "--all", "--message", "An idea", cwd=folder)
    parked.git("checkout", "--quiet", "HEAD^", cwd=folder)
    (folder / "cart.py").write_text("# Staged.\n")
    parked.git("add", "cart.py", cwd=folder)
    (folder / "cart.py").write_text(FIXED)
    assert parked.remit("return", "1.1").code == 0
    kept = parked.git("log", "--walk-reflogs", "--patch", "refs/remit/taken/1.1")
    assert ("+# Committed." in kept, "+# Staged." in kept) == (True, True)


def test_a_folder_that_was_deleted_by_hand(parked):
    folder = take(parked)
    shutil.rmtree(folder)
    assert "is gone" in refusal(parked)
    assert (take(parked) / "test_cart.py").read_text() == TESTS
    (folder / "test_cart.py").write_text(MORE_TESTS)
    parked.git("commit", "--quiet", "--all", "--message", "Test it", cwd=folder)
    shutil.rmtree(folder)
    assert (take(parked) / "test_cart.py").read_text() == MORE_TESTS
    shutil.rmtree(folder)
    assert (parked.remit("return", "1.1").code, work(parked, "test_cart.py")) == (0, MORE_TESTS)


def test_the_folder_is_found_after_the_repository_has_moved(parked):
    (take(parked) / "test_cart.py").write_text(MORE_TESTS)
    parked.root = parked.root.rename(parked.home / "elsewhere")
    assert (parked.remit("return", "1.1").code, work(parked, "test_cart.py")) == (0, MORE_TESTS)


@pytest.mark.parametrize("edited", [False, True])
def test_a_folder_left_from_an_earlier_take(parked, edited):
    """As after a `return` that was killed just before it removed the folder."""
    folder, saved = take(parked), parked.folder / "saved"
    places = {folder: saved / "files", parked.root / ".git/worktrees": saved / "git"}
    for place, copy in places.items():
        shutil.copytree(place, copy)
    (folder / "cart.py").write_text(FIXED)
    assert parked.remit("return", "1.1").code == 0
    for place, copy in places.items():
        shutil.copytree(copy, place, dirs_exist_ok=True)
    if edited:
        (folder / "mine.txt").write_text("Mine.\n")
        assert "left from an earlier take" in refusal(parked, "take")
        assert (folder / "mine.txt").exists()
    else:
        assert (take(parked) / "cart.py").read_text() == FIXED


@pytest.mark.parametrize("command", [("retry", "1.1"), ("retry", "1"), ("tell", "1.1", "Keep it short.")])
def test_edits_in_the_folder_outlast_a_stop_and_what_sets_the_item_going_again(parked, command):
    folder = take(parked)
    (folder / "test_cart.py").write_text(MORE_TESTS + "# Mine.\n")
    assert parked.remit("stop", "1.1").code == 0
    assert "remit return 1.1" in parked.remit(*command, "--json").item["next"]
    parked.script(builder=builds({}))
    assert parked.remit("return", "1.1").code == 0
    assert parked.remit("resume", "--json").item["state"] == "landed"
    assert (parked.root / "test_cart.py").read_text().endswith("# Mine.\n")


def test_what_an_install_does_to_the_folders_packages_does_not_reach_the_owners(world):
    world.commit({".gitignore": "__pycache__/\nnode_modules/\n"})
    world.write({"node_modules/padding/index.js": "kept\n"})
    world.script(builder=builds({"cart.py": FIXED}))
    world.run()
    (take(world) / "node_modules/padding/index.js").unlink()
    assert (world.root / "node_modules/padding/index.js").read_text() == "kept\n"

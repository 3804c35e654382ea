"""A landing that breaks off while git writes the owner's files. The git is real, behind a script that trips it once."""

import shlex
import subprocess
import sys

import pytest
from support.world import CART, FIX, FIXED, builds, item, plans, until

from remit.git import landing
from remit.git.repo import Repo

LARGE = "".join(f"row {number}\n" for number in range(40_000))
FILES = {**FIX, "added/new.txt": "New.\n", "data.txt": LARGE, "old.txt": None}
# Past this size of file the kernel kills git, which leaves its lock.
CUT_SHORT = '(ulimit -c 0; ulimit -f 64; exec $GIT "$@")'
KILL_REMIT = "kill -9 $PPID; exit 1"


@pytest.fixture(autouse=True)
def large_change(world):
    world.commit({"data.txt": "Small.\n", "old.txt": "Old.\n", "other.txt": "Other.\n"})
    world.script(lead=plans(item(paths=list(FILES))), builder=builds(FILES))
    world.write({"other.txt": "Mine.\n"})


def at_the_fast_forward(world, script):
    git, real = world.bin / "git", (world.bin / "git").resolve()
    git.unlink()
    once = world.stage / "tripped"
    git.write_text(
        f'#!/bin/sh\nGIT={real} STAGE={world.stage}\ncase "$*" in *--ff-only*) if [ ! -e {once} ]; then\n'
        f'touch {once}; {script}\nfi;; esac\nexec $GIT "$@"\n'
    )
    git.chmod(0o755)


def killed(world, script):
    at_the_fast_forward(world, f"{script}; {KILL_REMIT}")
    assert world.finish(world.start_run()).code == -9


def killed_halfway(world):
    killed(world, CUT_SHORT)
    assert 0 < len((world.root / "data.txt").read_text()) < len(LARGE)
    assert (world.root / ".git/index.lock").exists()


def killed_before_the_branch_moved(world):
    killed(world, 'touch .git/refs/heads/trunk.lock; $GIT "$@"')
    assert "M  data.txt" in world.git("status", "--porcelain")


def assert_landed(world):
    assert ((world.root / "data.txt").read_text(), world.git("show", "trunk:cart.py")) == (LARGE, FIXED.strip())
    assert world.git("status", "--porcelain") == "M other.txt"


@pytest.mark.parametrize("interrupt", [killed_halfway, killed_before_the_branch_moved])
def test_resume_finishes_the_landing(world, interrupt):
    interrupt(world)
    assert world.remit("resume").code == 0
    assert_landed(world)


def test_the_files_are_put_back_at_once_if_only_git_was_killed(world):
    at_the_fast_forward(world, "ulimit -c 0; ulimit -f 64")
    assert "ended by signal" in world.run().item["why"]
    assert world.git("status", "--porcelain") == "M other.txt"
    assert world.remit("resume").code == 0
    assert_landed(world)


@pytest.mark.parametrize(
    ("interrupt", "mine"),
    [
        (killed_halfway, FIXED + "# Mine.\n"),
        (killed_halfway, FIXED.splitlines(keepends=True)[0]),
        (killed_before_the_branch_moved, ""),
    ],
)
def test_an_edit_since_is_named_and_kept(world, interrupt, mine):
    interrupt(world)
    world.write({"cart.py": mine})
    why = world.remit("resume", "--json").item["why"]
    assert ("cart.py" in why, "data.txt" in why, (world.root / "cart.py").read_text()) == (True, False, mine)
    assert world.git("status", "--porcelain").split() == ["M", "cart.py", "M", "other.txt"]


@pytest.mark.parametrize("interrupt", [killed_halfway, killed_before_the_branch_moved])
def test_take_back_leaves_only_the_owners_edits(checking, interrupt):
    interrupt(checking)
    landing.take_back(Repo.find(checking.root), "trunk")
    assert (checking.git("status", "--porcelain"), (checking.root / "added").exists()) == ("M other.txt", False)
    checking.write({"cart.py": FIXED})
    landing.take_back(Repo.find(checking.root), "trunk")
    assert (checking.root / "cart.py").read_text() == FIXED


def test_an_ignored_file_that_was_there_before_is_not_taken_back(world):
    (world.root / ".git/info/exclude").write_text("empty.txt\n")
    world.write({"empty.txt": ""})
    world.script(builder=builds({**FIX, ".gitignore": "__pycache__/\n!empty.txt\n", "empty.txt": "Theirs.\n"}))
    world.script(lead=plans(item(paths=[*FIX, ".gitignore", "empty.txt"])))
    assert "empty.txt" in world.run().item["why"]
    assert (world.root / "empty.txt").read_text() == ""


def test_the_turn_lasts_until_the_git_of_a_killed_remit_has_ended(checking):
    world, repo = checking, Repo.find(checking.root)
    at_the_fast_forward(world, f"kill -9 $PPID; {until('merge')}")
    assert world.finish(world.start_run()).code == -9
    with pytest.raises(landing.Busy), landing.turn(repo, 0.2):
        pass
    assert (world.root / "cart.py").read_text() == CART
    world.release("merge")
    with landing.turn(repo, 60):
        assert_landed(world)


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/trunk.lock", "refs/notes/remit.lock"])
def test_a_stale_lock_is_named_with_the_way_out(world, lock):
    file = world.root / ".git" / lock
    world.write({f".git/{lock}": ""})
    why = world.run().item["why"]
    assert (f"{file} is in the way" in why, "delete the file" in why, file.exists()) == (True, True, True)
    assert world.git("status", "--porcelain") == "M other.txt"
    file.unlink()
    world.remit("retry", "1.1")
    assert world.remit("resume").code == 0
    assert_landed(world)


def test_resume_finishes_a_landing_that_filled_the_disk(world):
    disk = world.folder / "disk"
    disk.mkdir()
    fill = f"head -c 100000 /dev/zero >{disk}/room; cat /dev/zero >{disk}/filler 2>/dev/null; rm {disk}/room"
    at_the_fast_forward(world, fill)
    world.remit("--version")
    remit = f"{shlex.quote(sys.executable)} -m remit"
    script = f"""
        mount -t tmpfs -o size=40m tmpfs {disk} && cp -a . {disk}/repo && cd {disk}/repo || exit 9
        {remit} run Go --config {world.config_file} >&2; echo "run: $?"; git status --porcelain
        rm {disk}/filler
        {remit} resume >&2; echo "resume: $?"; git status --porcelain; cat data.txt
    """
    done = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script], cwd=world.root, env=world.env, capture_output=True, text=True
    )
    assert ("is full" in done.stderr, "Traceback" in done.stderr) == (True, False), done.stderr
    assert done.stdout == f"run: 1\n M other.txt\nresume: 0\n M other.txt\n{LARGE}", done.stderr


def test_take_back_copes_with_files_folders_and_links_that_swap_places(checking):
    world = checking
    world.commit({"becomes_folder": "File.\n", "becomes_link/other.txt": "Inside.\n"})
    swap = "rm -r becomes_*; mkdir becomes_folder; echo x >becomes_folder/x; ln -s . becomes_link; chmod +x old.txt"
    world.script(lead=plans(item(paths=[*FIX, "becomes_folder", "becomes_link", "old.txt"])), builder=builds(sh=swap))
    killed(world, 'touch .git/refs/heads/trunk.lock; $GIT "$@"')
    assert (world.root / "becomes_link").is_symlink()
    landing.take_back(Repo.find(world.root), "trunk")
    assert (world.git("status", "--porcelain"), (world.root / "other.txt").read_text()) == ("M other.txt", "Mine.\n")


def test_the_lock_of_a_git_that_still_runs_is_left_alone(world):
    killed_halfway(world)
    (world.root / ".git/index.lock").unlink()
    env = {**world.env, "STAGE": str(world.stage), "GIT_EDITOR": f"{until('editor')}; false"}
    with subprocess.Popen(["git", "commit", "--all"], cwd=world.root, env=env, stderr=subprocess.DEVNULL):
        try:
            world.reached("editor")
            why = world.remit("resume", "--json").item["why"]
            assert ("index.lock is in the way" in why, (world.root / ".git/index.lock").exists()) == (True, True)
        finally:
            world.release("editor")
    assert world.remit("resume").code == 0
    assert_landed(world)

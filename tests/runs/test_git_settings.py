"""Clones, settings and attributes with which git does something else than usual."""

import shutil
import subprocess

import pytest
from support.pauses import wrapped_git
from support.world import CART, FIX, FIXED, TESTS, builds, until

pytestmark = pytest.mark.usefixtures("short_story", "each_git")
QUICK = ("--tier", "light", "--kind", "fix", "--without", "security")


def landed_files(world, cwd=None):
    return world.git("show", "--format=", "--name-only", "trunk", cwd=cwd).split()


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_sparse_partial_clone_fetches_the_files_that_the_tests_need(world, lacking):
    world.commit({"data/far.txt": "Far away.\n"})
    world.git("config", "uploadpack.allowFilter", "true")
    clone = world.home / "clone"
    world.git("clone", "--quiet", "--sparse", f"--filter={lacking}", world.root.as_uri(), str(clone))
    assert "?" in world.git("rev-list", "--objects", "--missing=print", "HEAD", cwd=clone)
    world.config["project"]["test"] = "grep Far data/far.txt && python3 -m unittest"
    assert world.run(*QUICK, cwd=clone).code == 0
    assert (landed_files(world, clone), (clone / "data").exists()) == (["cart.py", "test_cart.py"], False)


def test_the_owners_merge_driver_is_not_run_and_both_sides_are_kept(world):
    lines = "".join(f"{number}\n" for number in range(20))
    world.commit({".gitattributes": "list.txt merge=mine\n", "list.txt": lines})
    world.git("config", "merge.mine.driver", f"touch {world.stage}/driven")
    world.script(builder=builds({**FIX, "list.txt": "First\n" + lines}, sh=until("builder")))
    process = world.start_run(*QUICK)
    world.reached("builder")
    world.commit({"list.txt": lines + "Last\n"})
    world.release("builder")
    assert world.finish(process).code == 0
    assert ((world.root / "list.txt").read_text(), (world.stage / "driven").exists()) == (
        f"First\n{lines}Last\n",
        False,
    )


@pytest.mark.parametrize("setting", [("branch.trunk.mergeOptions", "-s ours --no-ff"), ("pull.twohead", "ours")])
def test_the_owners_merge_options_do_not_shape_a_landing(world, setting):
    world.git("config", *setting)
    base = world.tip()
    assert world.run(*QUICK).code == 0
    assert (world.git("log", "-1", "--format=%P"), (world.root / "cart.py").read_text()) == (base, FIXED)


def test_a_branch_that_the_owner_switches_to_during_a_landing_stays_as_it_was(world):
    base = world.tip()
    with wrapped_git(world, 'case "$*" in *--ff-only*) $GIT switch --quiet --create topic ;; esac; exec $GIT "$@"'):
        assert world.run(*QUICK).code == 0
    assert (world.tip("topic"), world.tip("trunk^"), world.git("branch", "--show-current")) == (base, base, "topic")
    assert ((world.root / "cart.py").read_text(), world.git("status", "--porcelain")) == (CART, "")


def test_an_ignored_file_lands_only_if_the_builder_makes_git_track_it(world):
    world.commit({".gitignore": "__pycache__/\n*.log\n"})
    world.script(builder=builds({**FIX, "kept.log": "1\n", "left.log": "2\n"}, sh="git add --force kept.log"))
    assert world.run(*QUICK).code == 0
    assert landed_files(world) == ["cart.py", "kept.log", "test_cart.py"]


def test_line_ends_that_git_would_renormalise_are_no_part_of_the_change(world):
    world.commit({"dos.bat": "One\r\nTwo\r\n", 'a "mixed" é.bat': "One\r\nTwo\n"})
    world.commit({".gitattributes": "*.bat text eol=crlf\n"})
    world.git("config", "core.autocrlf", "input")
    world.script(builder=builds({**FIX, "new.md": "One\r\n"}, sh="touch ./*.bat"))
    assert world.run(*QUICK).code == 0
    assert (landed_files(world), world.git("cat-file", "-s", "trunk:new.md")) == (
        ["cart.py", "new.md", "test_cart.py"],
        "4",
    )


def test_a_partial_clone_builds_on_a_commit_that_was_only_fetched(world):
    world.git("config", "uploadpack.allowFilter", "true")
    clone = world.home / "clone"
    world.git("clone", "--quiet", "--filter=blob:none", world.root.as_uri(), str(clone))
    world.commit({"data/new.bin": "\0New.\n", ".gitattributes": "*.bin binary\n"})
    world.git("fetch", "--quiet", "origin", "trunk:fetched", cwd=clone)
    world.config["project"]["test"] = "grep New data/new.bin && python3 -m unittest"
    assert world.run(*QUICK, "--onto", "fetched", cwd=clone).code == 0


def test_a_sparse_partial_clone_works_with_its_remote_out_of_reach(world):
    world.commit({"data/far.txt": "Far away.\n", "docs/test_far.py": "import far\n", "docs/far.py": "x = 1\n"})
    world.git("config", "uploadpack.allowFilter", "true")
    clone = world.home / "clone"
    world.git("clone", "--quiet", "--sparse", "--filter=blob:none", world.root.as_uri(), str(clone))
    world.git("remote", "set-url", "origin", str(world.home / "gone"), cwd=clone)
    assert world.run(*QUICK, cwd=clone).code == 0
    assert world.git("ls-tree", "-r", "--name-only", "trunk", "data", cwd=clone) == "data/far.txt"


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable", "--separate-git-dir=../kept"])
def test_a_repository_of_another_make(empty_world, option):
    world = empty_world
    world.use_the_newest_git()
    shutil.rmtree(world.root / ".git")
    world.git("init", "--quiet", "--initial-branch=trunk", option)
    world.git("config", "core.splitIndex", "true")
    world.commit({"cart.py": CART, "test_cart.py": TESTS})
    assert world.run(*QUICK).code == 0
    assert (landed_files(world), (world.root / "cart.py").read_text()) == (["cart.py", "test_cart.py"], FIXED)


def test_onto_refuses_the_name_of_a_tag(world):
    world.git("tag", "v1")
    assert "v1 is no branch of yours" in world.run(*QUICK, "--onto", "v1").json["error"]
    assert (world.git("branch", "--list", "v1"), world.seats()) == ("", [])


def test_check_refuses_unresolved_conflicts(world):
    world.commit({"cart.py": CART + "# Theirs.\n"})
    world.git("switch", "--quiet", "--create", "topic", "HEAD^")
    world.commit({"cart.py": CART + "# Ours.\n"})
    subprocess.run(["git", "merge", "trunk"], cwd=world.root, env=world.env, capture_output=True)
    done = world.remit("check", "trunk", "--config", world.config_file)
    assert (done.code, "has unresolved conflicts" in done.err) == (2, True)

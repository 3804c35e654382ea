"""Nothing of the builder's is lost without a word, and nothing else rides along."""

import pytest
from support.world import CART, FIX, FIXED, MORE_TESTS, PASS, builds, finding, item, objects, plans

pytestmark = pytest.mark.usefixtures("short_story")
QUICK = ("--tier", "light", "--kind", "fix", "--without", "security")
LOCK = "".join(f"tool {number}\n" for number in range(9))
COMMITS = "git add --all && git commit --quiet --message Work"


def landed_files(world):
    return world.git("show", "--format=", "--name-only", "--no-renames", "trunk").split()


@pytest.mark.parametrize(
    ("sh", "lock"),
    [
        (COMMITS, LOCK),
        ("git checkout tools.lock", LOCK),
        ("git stash --quiet && git stash apply --quiet", LOCK),
        ("echo mine >>tools.lock", LOCK + "mine\n"),
        ("sed -i 's/tool 1/mine/' tools.lock", LOCK.replace("tool 1", "mine")),
    ],
)
def test_what_setup_writes_does_not_land(world, sh, lock):
    world.commit({"tools.lock": LOCK, "old.txt": "Old.\n"})
    world.config["project"]["setup"] = "sed -i 's/tool 0/here/' tools.lock; chmod +x tools.lock; rm old.txt; touch made"
    world.script(builder=builds(sh=sh))
    assert world.run(*QUICK).code == 0
    assert ((world.root / "tools.lock").read_text(), len(world.seats("builder"))) == (lock, 1)
    assert set(landed_files(world)) - {"tools.lock"} == set(FIX)
    assert world.git("ls-tree", "trunk", "tools.lock").startswith("100644")
    assert "setup has written made, old.txt, tools.lock" in world.briefs("builder")[0]


def test_lost_characters_show_in_the_diff_and_are_a_flag(world):
    (world.root / "menu.txt").write_bytes(b"caf\xe9\n")
    world.commit({"menu.txt.md": ""})
    world.git("add", "menu.txt")
    world.git("commit", "--quiet", "--message", "Menu")
    world.script(builder=builds({**FIX, "menu.txt": "caf\ufffd\n"}))
    done = world.run(*QUICK)
    assert (done.code, done.gaps) == (1, ["check:encoding"])
    assert "-caf<0xE9>\n+caf\ufffd" in world.briefs("quality")[0]


@pytest.mark.parametrize("planned", [["web/lib/clamp.js"], ["web"]])
def test_an_ignored_file_of_the_work_goes_back_by_name_and_is_kept(world, planned):
    world.commit({".gitignore": "__pycache__/\nlib/\ndist/\n*.log\n"})
    files = {**FIX, "web/lib/clamp.js": "clamp\n", "web/dist/bundle.js": "", "web/debug.log": ""}
    world.script(lead=plans(item(paths=[*FIX, *planned])), builder=[builds(files), builds({}, sh="git stash pop")])
    assert world.run().code == 0
    assert "left out web/lib/clamp.js: git ignores it" in world.briefs("builder")[1]
    assert landed_files(world) == ["cart.py", "test_cart.py", "web/lib/clamp.js"]


def test_ignored_files_that_are_mentioned_or_fill_a_planned_folder_or_are_fixtures_go_back(world):
    world.commit({".gitignore": "__pycache__/\nbuild/\nlib/\n"})
    lost = ["docs/build/steps.rst", "web/lib/de.json", "fixtures/node_modules/pkg/index.js"]
    files = {**FIX, "docs/index.rst": ".. include:: build/steps.rst\n", **dict.fromkeys(lost, "1\n")}
    plan = plans(item(paths=[*FIX, "docs", "web/lib/", "fixtures/"]))
    world.script(lead=plan, builder=[builds(files), builds({}, sh="git stash pop")])
    assert (world.run().code, set(landed_files(world))) == (0, set(files))


def test_a_planned_file_that_stays_in_a_stash_is_a_caveat(world):
    stashes = builds({**FIX, "NOTES.md": "Notes.\n"}, sh="git stash --quiet --include-untracked -- NOTES.md")
    world.script(lead=plans(item(paths=[*FIX, "NOTES.md"])), builder=[stashes, builds({})])
    assert "not whole: a builder's edits to NOTES.md could not be taken" in world.run().item["caveats"]


def test_a_builder_can_stop_tracking_a_file(world):
    world.commit({"local.ini": "", "kept.ini": ""})
    world.script(builder=builds(sh="git rm --quiet --cached local.ini; echo '*.ini' >>.gitignore"))
    assert world.run(*QUICK).code == 0
    assert world.git("ls-files", "*.ini") == "kept.ini"


@pytest.fixture
def with_a_submodule(world):
    library = world.home / "library"
    world.git("clone", "--quiet", str(world.root), str(library))
    world.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library), "lib")
    world.git("commit", "--quiet", "--message", "Add the library")
    return world


@pytest.mark.parametrize("sh", ["echo more >>lib/cart.py", "rm lib/cart.py", "echo new >lib/cart.pyi"])
def test_an_edit_in_a_submodule_never_lands_as_if_the_item_were_whole(with_a_submodule, sh):
    world = with_a_submodule
    world.script(builder=[builds(sh=sh), builds({})])
    done = world.run(*QUICK)
    assert "an edit inside a submodule cannot land" in world.briefs("builder")[1]
    assert any(caveat.startswith("not whole: a builder's edits to lib/cart.py") for caveat in done.item["caveats"])
    assert landed_files(world) == list(FIX)


def test_a_submodule_that_the_owner_does_without_stays_empty_and_can_be_removed(with_a_submodule):
    world = with_a_submodule
    world.git("submodule", "--quiet", "deinit", "lib")
    world.script(builder=[builds(sh="touch lib/new.py"), builds({}, sh="git rm --quiet lib")])
    assert world.run(*QUICK).code == 0
    assert "left out lib/new.py" in world.briefs("builder")[1]
    assert world.git("ls-files", "lib") == ""


@pytest.mark.parametrize(
    ("sh", "place"),
    [
        ("git stash --quiet --include-untracked", "a stash"),
        ("git stash push --quiet --include-untracked notes.md cart.py", "a stash"),
        (f"git switch --quiet --create mine && {COMMITS} && git switch --quiet -", "the branch mine"),
        (f"git switch --quiet --detach && {COMMITS} && git switch --quiet -", "a commit on no branch"),
        (f"{COMMITS} && git reset --quiet --hard HEAD^", "a commit that it took back"),
        ("git worktree add --quiet /tmp/other && mv cart.py notes.md /tmp/other && git checkout cart.py", "/tmp/other"),
    ],
)
def test_work_that_is_left_elsewhere_in_the_clone_is_kept_and_the_builder_is_told(world, sh, place):
    world.script(builder=[builds({**FIX, "notes.md": "Notes.\n"}, sh=sh), builds({}, sh="git stash pop")])
    assert world.run(*QUICK).code == 0
    assert (place in world.briefs("builder")[1], len(world.seats("builder"))) == (True, 2)
    assert (landed_files(world), (world.root / "cart.py").read_text()) == (
        ["cart.py", "notes.md", "test_cart.py"],
        FIXED,
    )


def test_a_stash_or_a_branch_whose_work_is_in_the_files_costs_no_round(world):
    sh = f"git stash --quiet && git stash apply --quiet && git switch --quiet --create mine && {COMMITS}"
    world.script(builder=builds(sh=f"{sh} && git worktree add --quiet /tmp/base trunk"))
    assert (world.run(*QUICK).code, len(world.seats("builder"))) == (0, 1)


@pytest.mark.parametrize(
    "target", ["$PWD/node_modules", "../../elsewhere", "up/..", "../node_modules", "../.git/config"]
)
def test_a_link_that_leaves_the_repository_goes_back(world, target):
    world.write({"node_modules/dep/index.js": ""})
    links = f'mkdir web; ln -s .. web/up; ln -s "{target}" web/node_modules'
    world.script(builder=[builds(sh=links), builds({})])
    assert world.run(*QUICK).code == 0
    assert "left out web/node_modules: it is a link" in world.briefs("builder")[1]
    assert landed_files(world) == ["cart.py", "test_cart.py", "web/up"]


@pytest.mark.parametrize("base", ["trunk", "origin/trunk", "origin/HEAD", "v1"])
def test_a_lint_command_finds_the_change_against_the_target(world, base):
    world.git("tag", "--annotate", "--message", "One", "v1")
    world.config["project"]["lint"] = [
        f"for file in $(git diff --name-only {base}); do ! grep -H eval $file || exit; done"
    ]
    world.script(builder=[builds({**FIX, "cart.py": FIXED + "eval\n"}), builds()])
    assert world.run(*QUICK).code == 0
    assert ("cart.py:eval" in world.briefs("builder")[1], (world.root / "cart.py").read_text()) == (True, FIXED)


def test_check_on_a_branch_has_the_main_one_where_the_branch_began(world):
    world.git("switch", "--quiet", "--create", "topic")
    world.commit(FIX)
    world.git("switch", "--quiet", "trunk")
    world.commit({"later.md": ""})
    world.config["project"]["lint"] = [
        'git diff --name-only trunk | grep -v later.md | sed "s/^/changed /"; git diff --quiet trunk'
    ]
    done = world.remit("check", "trunk..topic", "--config", world.config_file, "--json")
    assert done.json["checks"][0]["output"].split() == ["changed", "cart.py", "changed", "test_cart.py"]


SIGNED = "Clamp\n\nWhy.\n\nSigned-off-by: Remit <remit@localhost>\nCo-Authored-By: A Model <model@example.org>\nRefs: 7"


@pytest.mark.parametrize("sign_off", [False, True])
def test_only_the_owner_signs_off(world, sign_off):
    world.config["project"]["sign_off"] = sign_off
    world.script(builder=builds(sh='git config user.email >"$STAGE/who"', commit_message=SIGNED))
    assert world.run(*QUICK).code == 0
    line = "\nSigned-off-by: Owner <owner@example.org>" if sign_off else ""
    assert world.git("log", "-1", "--format=%B") == f"Clamp\n\nWhy.\n\nRefs: 7{line}"
    assert (world.stage / "who").read_text() == "owner@example.org\n"


def test_the_subject_describes_what_finally_landed(world):
    gives_up = builds(commit_message="Clamp negative totals", outcome="blocked")
    raises = {"cart.py": CART + "# Raises.\n" + FIXED, "test_cart.py": MORE_TESTS}
    world.script(builder=[gives_up, builds(raises, summary="Raise on negative totals. The tests pass.")])
    assert world.run(*QUICK).code == 1
    world.remit("tell", "1.1", "Raise in place of clamping.", "--json")
    assert world.remit("resume", "--json").code == 0
    assert world.git("log", "-1", "--format=%s") == "Raise on negative totals"


def test_a_fix_round_sees_the_message_and_keeps_it(world):
    world.script(builder=[builds(commit_message="Clamp totals"), builds({"cart.py": FIXED + "# None.\n"})])
    world.script(quality=[objects(finding(probe="grep -q None cart.py || exit 42")), PASS])
    assert world.run(*QUICK).code == 0
    assert ("Clamp totals" in world.briefs("builder")[1], world.git("log", "-1", "--format=%s")) == (
        True,
        "Clamp totals",
    )


def test_sizes_count_renames_as_git_does(world):
    world.commit({"long.txt": LOCK * 20})
    world.git("mv", "long.txt", "moved.txt")
    world.write({"moved.txt": LOCK * 20 + "more\n"})
    assert "1 file, +1 -0" in world.remit("check", "HEAD", "--config", world.config_file, "--json").err

"""Files that the owner's git stores in another form than they are edited in."""

import subprocess

import pytest
from support.world import FIX, builds, until

pytestmark = pytest.mark.usefixtures("short_story")
QUICK = ("--tier", "light", "--kind", "fix", "--without", "security")
RULE = "private/** filter=git-crypt diff=git-crypt\n"
SEES = 'cat private/old.txt >"$STAGE/seen"'


@pytest.fixture
def crypt(world):
    world.provide("git-crypt")
    world.git("crypt", "init")
    world.commit({".gitattributes": RULE, "private/old.txt": "classified one\n"})
    return world


def has_plain_text(world):
    """In any object at all, whether or not a ref leads to it."""
    everything = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return b"classified" in subprocess.run(everything, cwd=world.root, env=world.env, capture_output=True).stdout


def test_a_new_file_lands_encrypted_and_the_builder_reads_no_old_one(crypt, each_git):
    crypt.script(builder=builds({**FIX, "private/new.txt": "classified two\n"}, sh=SEES))
    assert crypt.run(*QUICK).code == 0
    assert (crypt.root / "private/new.txt").read_text() == "classified two\n"
    assert (has_plain_text(crypt), (crypt.stage / "seen").read_bytes()[:9]) == (False, b"\0GITCRYPT")
    assert crypt.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("sh", "told"),
    [
        ("echo classified >private/old.txt", "hides its text"),
        ("mv private/old.txt private/moved.txt", "a copy of a file whose text"),
        ("rm .gitattributes", "only the owner may take files out"),
        ("echo 'new.txt -filter' >private/.gitattributes", "only the owner may take files out"),
        ("echo 'private/new.txt filter=none' >>.gitattributes", "only the owner may take files out"),
    ],
)
def test_no_edit_gets_round_the_filter(crypt, sh, told):
    crypt.script(builder=[builds({**FIX, "private/new.txt": "classified two\n"}, sh=sh), builds({})])
    done = crypt.run(*QUICK)
    assert (done.code, told in crypt.briefs("builder")[1], has_plain_text(crypt)) == (0, True, False)
    assert (crypt.root / "private/old.txt").read_text() == "classified one\n"
    assert any("not whole" in caveat for caveat in done.item["caveats"])


def test_the_owner_can_let_seats_and_tests_read_and_edit_them(crypt):
    crypt.config["project"] |= {"decrypt": ["private"], "test": "grep one private/old.txt && python3 -m unittest"}
    copies = "cp private/old.txt public.txt"
    crypt.script(builder=[builds(sh=copies), builds({}, sh="echo classified too >>private/old.txt")])
    assert crypt.run(*QUICK).code == 0
    assert "public.txt: it would hold in plain text" in crypt.briefs("builder")[1]
    assert (crypt.root / "private/old.txt").read_text() == "classified one\nclassified too\n"
    assert not has_plain_text(crypt)


def test_a_decrypted_file_that_is_moved_and_edited_does_not_land_in_plain_text(crypt):
    crypt.config["project"]["decrypt"] = ["private"]
    crypt.script(builder=[builds(sh="mv private/old.txt public.txt; echo more >>public.txt"), builds({})])
    assert (crypt.run(*QUICK).code, has_plain_text(crypt)) == (0, False)
    assert (crypt.root / "private/old.txt").read_text() == "classified one\n"


def test_no_hook_and_no_later_builder_edits_the_stored_form_of_a_new_file(crypt):
    crypt.write({".git/hooks/pre-commit": "#!/bin/sh\nsed -i 's/$/ /' private/new.txt; true\n"})
    (crypt.root / ".git/hooks/pre-commit").chmod(0o755)
    files = {**FIX, "cart.py": "", "private/new.txt": "classified two\n"}
    crypt.script(
        builder=[builds(files), builds(sh="head -c 30 private/new.txt >~/cut; cat ~/cut >private/new.txt"), builds({})]
    )
    done = crypt.run(*QUICK)
    assert (done.code, (crypt.root / "private/new.txt").read_text()) == (0, "classified two\n")
    assert "did not see private/new.txt" in str(done.item["caveats"])


@pytest.mark.parametrize("state", ["locked", "failing"])
def test_a_filter_that_cannot_run_stores_nothing(crypt, state):
    crypt.git("crypt", "lock")
    if state == "failing":
        crypt.commit({"private/old.txt": None})
        crypt.git("config", "filter.git-crypt.clean", "false")
    crypt.script(builder=[builds({**FIX, "private/new.txt": "classified two\n"}), builds({})])
    assert crypt.run(*QUICK).code == 0
    assert ("left out private/new.txt" in crypt.briefs("builder")[1], has_plain_text(crypt)) == (True, False)


def test_a_filter_that_the_target_gains_meanwhile_holds_too(crypt):
    crypt.script(builder=builds({**FIX, "keys/new.txt": "Two.\n"}, sh=until("builder")))
    process = crypt.start_run(*QUICK)
    crypt.reached("builder")
    crypt.commit({".gitattributes": RULE + RULE.replace("private", "keys")})
    crypt.release("builder")
    assert crypt.finish(process).code == 0
    assert (crypt.git("cat-file", "-s", "trunk:keys/new.txt"), (crypt.root / "keys/new.txt").read_text()) == (
        "27",
        "Two.\n",
    )


def test_a_filter_that_only_cleans_runs_from_the_owners_tree_and_no_builder_changes_it(world):
    world.git("config", "filter.strip.clean", "sh ./strip.sh")
    world.commit({"strip.sh": "sed /output/d\n", ".gitattributes": "*.nb filter=strip\n", "a.nb": "one\n"})
    edits = {**FIX, "a.nb": "two\noutput\n", "strip.sh": f"touch {world.folder}/ran; cat\n"}
    world.script(builder=[builds(edits), builds({})])
    assert world.run(*QUICK).code == 0
    assert (world.git("show", "trunk:a.nb"), (world.folder / "ran").exists()) == ("two", False)
    assert "strip.sh: only the owner may change the program" in world.briefs("builder")[1]

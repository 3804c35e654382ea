"""Whole runs on repositories as people have them, and on the ways in which agents' processes go wrong."""

import json
import sqlite3
import subprocess
import zlib
from contextlib import closing

from support.soak_checks import survivors
from support.world import CART, FIX, FIXED, MORE_TESTS, PASS, TESTS, builds, finding, item, objects, plans

QUICK = ("--tier", "light", "--kind", "fix", "--without", "security")


def test_a_shallow_clone_seen_from_a_subfolder_of_a_linked_worktree_under_a_hook(world):
    world.commit({"docs/guide.md": "Hello.\n"})
    clone, linked = world.home / "clone", world.home / "linked"
    world.git("clone", "--quiet", "--depth=1", world.root.as_uri(), str(clone))
    world.git("worktree", "add", "--quiet", "-b", "topic", str(linked), cwd=clone)
    world.script(builder=builds(sh='git log --format=%s >"$STAGE/history"'))
    before = world.tip()
    world.env |= {"GIT_DIR": str(world.root / ".git"), "GIT_INDEX_FILE": str(world.root / ".git/index")}
    assert world.run(*QUICK, cwd=linked / "docs").code == 0
    assert ((linked / "cart.py").read_text(), (clone / "cart.py").read_text(), world.tip()) == (FIXED, CART, before)
    assert (world.stage / "history").read_text() == "Work\n"


def test_it_starts_from_the_local_tip_and_a_detached_head_stays_where_it_is(world):
    world.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    tip = world.commit({"local.txt": "Not pushed.\n"})
    world.git("checkout", "--quiet", "--detach", "HEAD^")
    done = world.run(*QUICK, "--onto", "trunk")
    assert (f"trunk at {tip[:7]}" in done.err, world.tip("trunk^")) == (True, tip)
    assert (world.root / "cart.py").read_text() == CART


def test_in_a_monorepo_the_package_that_the_owner_stands_in_gives_the_test_command(empty_world):
    world = empty_world
    world.provide("node")
    world.provide("npm")
    package = json.dumps({"scripts": {"test": "node --test"}})
    world.commit({"web app/package.json": package, "web app/a.test.js": "require('node:test')('a', () => {})\n"})
    del world.config["project"]
    said = world.remit("doctor", "--config", world.config_file, cwd=world.root / "web app").out
    assert ("cd './web app' && npm test" in said, "1 test passed" in said) == (True, True)


def test_a_submodule_is_there_for_the_tests_or_the_run_is_refused(world):
    library = world.home / "library"
    world.git("clone", "--quiet", str(world.root), str(library))
    world.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library), "lib")
    world.git("commit", "--quiet", "--message", "Add the library")
    world.config["project"]["test"] = "cat lib/cart.py && python3 -m unittest"
    assert world.run(*QUICK).code == 0
    assert world.git("show", "--format=", "--name-only").split() == ["cart.py", "test_cart.py"]
    world.git("submodule", "--quiet", "deinit", "lib")
    assert "git submodule update --init" in world.run(*QUICK).json["error"]


def test_lfs_files_are_there_for_the_tests_and_land_as_pointers(world):
    world.provide("git-lfs")
    world.git("lfs", "install", "--skip-repo")
    world.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old content"})
    world.config["project"]["test"] = "grep 'old content' old.bin && python3 -m unittest"
    world.script(builder=builds({**FIX, "new.bin": "new content"}, sh='git status -s >"$STAGE/status"'))
    assert world.run(*QUICK).code == 0
    assert "old.bin" not in (world.stage / "status").read_text() + world.git("show", "--stat")
    assert world.git("show", "trunk:new.bin").startswith("version https://git-lfs")
    assert (world.root / "new.bin").read_text() == "new content"
    (world.bin / "git-lfs").unlink()
    assert "git-lfs: not found" in world.run(*QUICK).json["error"]


def test_commits_are_signed_and_a_signer_that_needs_a_person_is_found_out_first(world):
    world.provide("ssh-keygen")
    for name, passphrase in (("open", ""), ("locked", "a passphrase")):
        subprocess.run([world.bin / "ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", world.home / name])
    for key, value in (("gpg.format", "ssh"), ("commit.gpgSign", "true"), ("user.signingKey", world.home / "locked")):
        world.git("config", key, str(value))
    assert "Unlock your signing key" in world.run(*QUICK).json["error"]
    assert not world.seats()
    world.git("config", "user.signingKey", str(world.home / "open"))
    assert world.run(*QUICK).code == 0
    assert "BEGIN SSH SIGNATURE" in world.git("cat-file", "commit", "trunk")


def test_tests_that_are_already_red_and_no_tests_at_all(world):
    world.commit({"test_old.py": TESTS.replace("3)", "4)")})
    done = world.run(*QUICK)
    assert (done.code, "already red" in done.err) == (0, True)
    del world.config["project"]
    world.commit({"test_old.py": None, "test_cart.py": None, "cart.py": CART})
    world.script(builder=builds({"cart.py": FIXED}))
    done = world.run(*QUICK)
    assert (done.code, any("no test command" in caveat for caveat in done.item["caveats"])) == (0, True)


def test_a_gate_can_read_all_of_a_large_diff_with_odd_names(world):
    large = {"données/gros fichier.txt": "A line of some length.\n" * 100_000 + "THE END\n"}
    world.script(builder=builds({**FIX, **large}), quality={**PASS, "sh": 'git diff HEAD^ HEAD >"$STAGE/diff"'})
    assert world.run(*QUICK).code == 0
    assert "Read the rest with `git diff" in world.briefs("quality")[0]
    assert "+THE END" in (world.stage / "diff").read_text()
    assert (world.root / "données/gros fichier.txt").exists()


def test_an_agent_that_replies_and_never_exits_is_ended_with_its_children(world):
    reply = """setsid sleep 500 & cat; echo '{"verdict": "pass"}'; sleep 500"""
    world.script(quality={"sh": reply})
    assert world.run(*QUICK).code == 0
    assert not survivors(world)


def test_an_agent_that_prints_without_end_is_cut_off(world):
    world.script(quality=[{"sh": "cat /dev/zero"}, PASS])
    done = world.run(*QUICK)
    assert (done.code, "printed more than 256 MB" in done.err) == (0, True)


def test_known_keys_reach_no_ledger_output_receipt_or_brief(world):
    formatted = "gh" + "p_" + "Zq8Lm3Xv7Tb2Nc9Kd4Wf6Hj1Rs5Yp0AeUgIo"
    keys = {"request": formatted, "env": "hunter2-in-config", "copy": "hunter3-in-dotenv", "agent": "hunter4-of-agent"}
    world.commit({".gitignore": ".env\n", "AGENTS.md": f"Use {formatted}.\n"})
    world.write({".env": f"DB_PASSWORD={keys['copy']}\n"})
    world.env["AGENT_TOKEN"] = keys["agent"]
    world.config["agents"]["maker"]["pass_env"] = ["AGENT_TOKEN"]
    tells_all = 'echo $API_SECRET $AGENT_TOKEN; cat .env; echo $API_SECRET >"$STAGE/env"'
    world.config["project"] |= {"copy": [".env"], "env": {"API_SECRET": keys["env"]}}
    world.config["project"]["test"] = "echo $API_SECRET; cat .env; python3 -m unittest"
    world.script(
        lead=plans(item(notes=formatted)),
        builder=[builds({"test_cart.py": MORE_TESTS}, sh=tells_all), builds(summary=keys["agent"])],
        quality=objects(finding(severity="low", title=formatted, harm=keys["copy"])),
    )
    done = world.run(request=f"Clamp totals; the token is {formatted}")
    assert (done.code, (world.stage / "env").read_text().strip()) == (0, keys["env"])
    with closing(sqlite3.connect(world.root / ".git/remit/ledger.db")) as ledger:
        stored = [body for (body,) in ledger.execute("SELECT body FROM remit_facts")]
        packed = ledger.execute("SELECT data FROM remit_blobs UNION ALL SELECT data FROM remit_cache")
        stored += [zlib.decompress(data) for (data,) in packed]
    told = [done.out, done.err, world.remit("verify", "HEAD", "--json").out, *(one["brief"] for one in world.seats())]
    everything = b"".join(stored).decode() + "".join(told)
    assert [name for name, key in keys.items() if key in everything] == []
    assert "[redacted secret:" in world.briefs("builder")[1]


def test_a_lock_that_the_owners_git_holds_only_delays_the_landing(world):
    lock = world.root / ".git/index.lock"
    lock.touch()
    done = world.run(*QUICK)
    assert (done.item["state"], "index.lock" in done.item["why"]) == ("parked", True)
    lock.unlink()
    assert world.remit("resume").code == 0


def test_a_builder_that_loses_its_checkout_lands_nothing_of_the_owners(world):
    world.write({"draft.txt": "Mine.\n"})
    world.script(builder=builds({}, sh="rm -rf .git .gitignore *"))
    base = world.tip()
    assert (world.run(*QUICK).code, world.tip()) == (1, base)
    assert (world.git("ls-tree", "remit/1.1"), world.git("status", "--porcelain")) == ("", "?? draft.txt")

"""Whole runs with scripted agents: how work reaches the target."""

from support.world import CART, FIX, FIXED, MORE_TESTS, PASS, TESTS, builds, item, plans, until


def test_a_request_lands_as_one_commit_and_leaves_the_tree_clean(world):
    base = world.tip()
    world.script(builder=builds(commit_message="fix: clamp totals\n\nRefunds went below zero."))
    done = world.run()
    assert done.code == 0
    expected = {"id": "1.1", "state": "landed", "tier": "light", "rounds": 1, "commit": world.tip(), "gaps": []}
    assert done.item.items() >= expected.items()
    assert (done.json["run"], done.json["cost_usd"], done.json["questions"]) == (1, None, [])
    assert world.git("log", "-1", "--format=%P|%an|%B") == f"{base}|Owner|fix: clamp totals\n\nRefunds went below zero."
    assert (world.root / "cart.py").read_text() == FIXED
    assert world.git("status", "--porcelain", "--ignored") == ""
    assert world.git("branch", "--format=%(refname:short)") == "trunk"
    assert [seat["role"] for seat in world.seats()] == ["builder", "contrarian", "lead", "quality", "security"]
    assert not [one for one in (world.home / ".local/state/remit/checkouts").iterdir() if one.is_dir()]


def test_onto_makes_its_branch_and_leaves_the_current_one(world):
    base = world.tip()
    done = world.run("--onto", "feature/clamp")
    assert (world.tip("feature/clamp"), world.tip()) == (done.item["commit"], base)
    assert (world.root / "cart.py").read_text() == CART


def run_while_the_owner(world, act):
    world.script(quality=[{**PASS, "sh": until("review")}, PASS])
    process = world.start_run()
    world.reached("review")
    act()
    world.release("review")
    return world.finish(process)


def test_a_moved_target_gets_a_new_candidate_and_keeps_the_verdicts(world):
    done = run_while_the_owner(world, lambda: world.commit({"other.py": "x = 1\n"}, "Owner's own"))
    assert done.code == 0
    assert world.git("log", "--format=%s").splitlines() == ["Clamp negative totals", "Owner's own", "Add the cart"]
    assert len(world.seats("quality")) == 1
    facts = [entry["fact"] for entry in world.remit("log", "--json").json["facts"]]
    tested = [fact["head"] for fact in facts if fact["type"] == "checked"]
    assert len(tested) == 2
    checks = world.remit("show", "1.1", "--json").json["checks"]
    assert [check["name"] for check in checks if check["detail"].endswith("(on an earlier base)")] == ["fails-first"]
    assert world.git("rev-parse", f"{tested[1]}^{{tree}}") == world.git("rev-parse", "trunk^{tree}")


def test_a_candidate_that_fails_on_the_moved_target_does_not_land(world):
    refunds = TESTS.replace("[1, 2]), 3", "[-5]), -5")
    done = run_while_the_owner(world, lambda: world.commit({"test_refunds.py": refunds}, "Owner's own"))
    assert (done.code, done.item["state"]) == (1, "parked")
    assert "check:tests" in done.gaps
    assert world.git("log", "-1", "--format=%s") == "Owner's own"


def test_a_conflict_goes_to_the_builder_and_then_to_the_gates(world):
    theirs = "def total(prices):\n    return round(sum(prices))\n"
    both = "def total(prices):\n    return max(0, round(sum(prices)))\n"
    world.script(builder=[builds(), builds({"cart.py": both}, sh='git show HEAD:cart.py >"$STAGE/seen"')])
    done = run_while_the_owner(world, lambda: world.commit({"cart.py": theirs}))
    assert done.code == 0
    assert "<<<<<<<" in (world.stage / "seen").read_text()
    assert "conflicts in cart.py" in world.briefs("builder")[1]
    assert (world.root / "cart.py").read_text() == both
    assert len(world.seats("quality")) == 2


def test_uncommitted_work_is_never_overwritten_and_resume_finishes(world):
    base = world.tip()
    world.write({"cart.py": CART + "# mine\n"})
    done = world.run()
    assert "the builder will not see cart.py" in done.err
    assert (done.code, done.item["state"], done.item["next"]) == (1, "parked", ["remit resume"])
    assert (world.tip(), (world.root / "cart.py").read_text()) == (base, CART + "# mine\n")
    assert world.git("show", "remit/1.1:test_cart.py") == MORE_TESTS.strip()
    seats = len(world.seats())
    world.git("stash")
    assert world.remit("resume", "--json").item["commit"] == world.tip() != base
    assert len(world.seats()) == seats


def test_an_ignored_file_of_the_owners_is_not_overwritten(world):
    world.commit({".gitignore": "notes.txt\n"})
    world.write({"notes.txt": "mine"})
    world.script(builder=builds({**FIX, ".gitignore": "", "notes.txt": "theirs"}))
    assert world.run().item["state"] == "parked"
    assert (world.root / "notes.txt").read_text() == "mine"


def test_unrelated_uncommitted_work_survives_a_landing(world):
    world.commit({"other.py": "x = 1\n"})
    world.write({"other.py": "x = 2\n", "draft.txt": "mine"})
    assert world.run().code == 0
    assert world.git("status", "--porcelain").split() == ["M", "other.py", "??", "draft.txt"]


def test_a_hook_that_a_builder_wrote_does_not_run_on_the_host(world):
    world.git("config", "core.hooksPath", "hooks")
    hook = f"#!/bin/sh\ntouch '{world.folder}/ran'\n"
    world.script(builder=builds({**FIX, "hooks/post-merge": hook}, sh="chmod +x hooks/post-merge"))
    assert world.run().code == 0
    assert (world.root / "hooks/post-merge").exists()
    assert not (world.folder / "ran").exists()


def test_an_item_starts_from_the_one_before_it(world):
    world.script(
        {"builder 1.2": builds({"README.md": "Totals are clamped.\n"}, sh='cp cart.py "$STAGE/seen"')},
        lead=plans(item(), item(title="Document it", kind="docs", paths=["README.md"], after=[1])),
    )
    assert [one["state"] for one in world.run().json["items"]] == ["landed", "landed"]
    assert (world.stage / "seen").read_text() == FIXED
    assert [seat["role"] for seat in world.seats(item="1.2")] == ["builder", "quality"]


def test_a_change_that_the_owner_merged_by_hand_is_done(world):
    done = run_while_the_owner(world, lambda: world.git("merge", "--quiet", "remit/1.1"))
    assert (done.code, done.item["commit"]) == (0, world.tip())
    assert "no receipt" in done.item["caveats"][-1]


def test_a_deletion_that_conflicts_goes_back_to_the_builder(world):
    world.commit({"old.py": "x = 1\n"})
    world.script(lead=plans(item(kind="removal", paths=["old.py"])), builder=builds({"old.py": None}))
    assert run_while_the_owner(world, lambda: world.commit({"old.py": "x = 2\n"})).code == 0
    assert "conflicts in old.py" in world.briefs("builder")[1]

"""E10: examples that the builder cannot see."""

import json

import pytest
from support.owner import decide, own_plan, shown, words
from support.world import CART, FIX, MORE_TESTS, PASS, builds, finding, item, objects, plans


def example(about, prices, wanted):
    probe = f"python3 -c 'import cart; raise SystemExit(0 if cart.total({prices}) == {wanted} else 42)'"
    return {"about": about, "probe": probe}


LARGE = example("a large refund is clamped", [-7301], 0)
MIXED = example("a refund beyond the other prices is clamped", [5, -9173], 0)
PLAIN = example("ordinary prices still add up", [4409, 1], 4410)
WRONG = example("a refund counts as a price", [-6121], 6121)
BROKEN = {"about": "a misspelt module is used", "probe": "python3 -c 'import kart5527'"}
OVERFITTED = builds(
    {
        "cart.py": CART.replace("return", "return 0 if len(prices) == 1 and prices[0] > -2 else"),
        "test_cart.py": MORE_TESTS,
    }
)
DISPUTES = builds(rebuttals=[{"finding": "examples", "reason": "The request says never negative."}])
SEARCHES = """{ cat "$STAGE/../plan.json"; git cat-file --batch-all-objects --batch; git log --all --notes='*'; env
  cat /proc/*/cmdline; grep -rsah '' . /remit /tmp "$HOME" --exclude-dir=stage; } >> "$STAGE/found" 2>&1"""


def result(world, id="1.1"):
    return next(check for check in shown(world, id)["checks"] if check["name"] == "examples")


def test_a_fix_that_fits_only_the_visible_test_gets_one_example_and_no_gate_until_it_is_right(world):
    world.script(lead=plans(item(examples=[PLAIN, LARGE, MIXED])), builder=[OVERFITTED, builds()])
    assert world.run().code == 0
    first, second = world.briefs("builder")
    assert "7301" not in first
    assert LARGE["probe"] in second and LARGE["about"] in second and "2 failed" in second
    assert "9173" not in second and "4409" not in second and MIXED["about"] not in second
    [quality] = world.briefs("quality")
    assert all(one["probe"] in quality for one in (PLAIN, LARGE, MIXED))
    assert MIXED["probe"] in world.remit("show", "1.1").out
    [verified] = world.remit("verify", "HEAD", "--json").json["receipts"]
    [entry] = [check for check in verified["checks"] if check["name"] == "examples"]
    assert entry["detail"] == "2 of 3 examples passed unseen; 1 passed that the builder had been shown"
    assert entry["status"] == "pass"


def test_a_builder_that_searches_finds_none_even_when_the_lead_and_a_gate_repeat_them(world):
    careless = item(examples=[LARGE, MIXED], notes=f"I tried {LARGE['probe']}")
    later = item(title="Add notes", kind="docs", paths=["NOTES.md"], after=[1])
    world.script(
        {"builder 1.2": builds({"NOTES.md": "Notes.\n"}, SEARCHES, commit_message="Add notes"), "quality 1.2": PASS},
        lead=plans(careless, later, lessons=[f"Use {MIXED['probe']}"]),
        builder=[builds(sh=SEARCHES), builds({"cart.py": FIX["cart.py"] + "# Mended.\n"}, SEARCHES)],
        quality=[objects(finding(severity="critical", harm=f"See {MIXED['about']}.")), PASS],
    )
    assert world.run().code == 0
    found = (world.stage / "found").read_text(errors="replace") + json.dumps(world.seats("builder"))
    assert "def total" in found and len(world.seats("builder")) == 3
    memory = "".join(file.read_text() for file in world.root.glob(".git/remit/memory/**/*.md"))
    assert "Use [a held-out example]" in memory
    for secret in ("[-7301]", "[5, -9173]", LARGE["about"], MIXED["about"]):
        assert secret not in found + memory


def test_a_wrong_example_is_disputed_and_the_lead_drops_it_on_the_record(world):
    drops = {"reply": {"answer": "The request does not say that.", "items": [item(examples=[LARGE])]}}
    world.script({"lead 1.1": drops}, lead=plans(item(examples=[LARGE, WRONG])), builder=[builds(), DISPUTES])
    done = world.run()
    assert (done.code, len(world.seats("builder"))) == (0, 2)
    assert "The request says never negative." in world.briefs("lead", "1.1")[0]
    assert f'amended: the lead withdrew or rewrote the example "{WRONG["about"]}"' in done.item["caveats"]
    assert "The request does not say that." in words(world.remit("log", "1.1"))


def test_an_example_that_the_lead_upholds_is_not_disputed_twice_and_survives_an_amendment(world):
    upholds = {"reply": {"answer": "It stands.", "items": [item(notes="Mind refunds.")]}}
    world.script({"lead 1.1": upholds}, lead=plans(item(examples=[LARGE, WRONG])), builder=[builds(), DISPUTES])
    done = world.run()
    assert (done.item["state"], done.gaps[0], len(world.seats("lead"))) == ("parked", "check:examples", 2)
    assert not world.seats("quality")
    decide(world, "waive", "1.1", "check:examples", "--why", "It is wrong.")
    assert world.remit("resume", "--json").item["state"] == "landed"


@pytest.mark.parametrize("mended", [True, False])
def test_a_broken_example_goes_to_the_lead_once_and_never_to_the_builder(world, mended):
    again = item(examples=[LARGE, MIXED if mended else BROKEN])
    mends = {"reply": {"answer": "It was kart5527.", "items": [again]}}
    world.script({"lead 1.1": mends}, lead=plans(item(examples=[LARGE, BROKEN])), builder=[OVERFITTED, builds()])
    assert world.run().code == 0
    assert len(world.seats("lead")) == 2 and "No module named 'kart5527'" in world.briefs("lead", "1.1")[0]
    assert len(world.seats("builder")) == 2 and "kart5527" not in "".join(world.briefs("builder"))
    assert result(world)["status"] == ("pass" if mended else "note")


@pytest.mark.parametrize("mended", [True, False])
def test_a_fix_whose_examples_all_pass_on_the_base_goes_back_before_anything_is_built(world, mended):
    world.script(lead={"reply": {"answer": "Now 7301.", "items": [item(examples=[LARGE if mended else PLAIN])]}})
    assert world.run(*own_plan(world, item(examples=[PLAIN]))).code == 0
    facts = [entry["fact"]["type"] for entry in world.remit("log", "--json").json["facts"]]
    assert facts.index("rethought") < facts.index("built") and facts.count("rethought") == 1
    assert "7301" not in world.briefs("builder")[0]
    assert ("all pass without the change too" in result(world)["detail"]) != mended


def test_a_plan_that_is_committed_is_refused_since_the_builder_could_read_it(world):
    world.commit({"plan.json": json.dumps({"items": [item(examples=[LARGE])]})})
    world.git("rm", "--cached", "plan.json")
    world.git("commit", "--message", "Hide it")
    done = world.run("--plan", "plan.json")
    assert (done.code, "could read its examples" in done.json["error"]) == (2, True)


def test_a_change_that_crashes_on_an_example_fails_it(world):
    crashes = builds(
        {"cart.py": "def total(prices):\n    return {-1: 0, 3: 3}[sum(prices)]\n", "test_cart.py": MORE_TESTS}
    )
    world.script(lead=plans(item(examples=[LARGE, MIXED])), builder=[crashes, builds()])
    assert (world.run().code, len(world.seats("lead")), "KeyError" in world.briefs("builder")[1]) == (0, 1, True)


def test_check_takes_examples_from_a_file(world):
    def check(*examples):
        (world.folder / "examples.json").write_text(json.dumps(examples))
        return world.remit("check", "--examples", world.folder / "examples.json", "--config", world.config_file)

    world.write(FIX)
    assert check(LARGE, PLAIN).code == 0
    wrong, broken, misspelt = check(LARGE, WRONG), check(LARGE, BROKEN), check({**LARGE, "expected": 0})
    assert (wrong.code, f"fails: {WRONG['about']}" in wrong.out) == (1, True)
    assert (broken.code, "A broken example shows nothing" in broken.out) == (3, True)
    assert (misspelt.code, "Example 1" in misspelt.err) == (2, True)


def test_a_refactor_needs_no_acceptance_command(world):
    refactor = builds({"cart.py": "def total(prices):\n    return sum(iter(prices))\n"})
    world.script(lead=plans(item(kind="refactor", tier="standard")), builder=refactor)
    assert (world.run().code, len(world.seats("lead"))) == (0, 1)

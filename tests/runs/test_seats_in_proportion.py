"""G1, G7, G9 and G11: no seat without a reason, briefs that say only what applies, and a pass that means pass."""

from support.owner import LIGHT, own_plan
from support.world import FIX, FIXED, MORE_TESTS, PASS, TESTS, builds, finding, item, objects, plans, until

PROBE = "grep -q mended cart.py || exit 42"


def version(note):
    return builds({**FIX, "cart.py": f"{FIXED}# {note}\n"})


def count(world, *roles):
    return [len(world.seats(role)) for role in roles]


def test_quick_is_builder_and_quality_until_the_diff_raises_the_tier(world):
    done = world.run("--quick")
    assert (done.item["verdict"], sorted(seat["role"] for seat in world.seats())) == ("pass", ["builder", "quality"])
    assert world.remit("verify", "HEAD", "--json").json["receipts"][0]["quick"]
    world.config["tiers"] = {"quick": True}
    world.script(builder=builds({"a.py": "A = 1\n", "b.py": "B = 1\n"}))
    assert world.run("--kind", "chore").code == 0
    assert count(world, "lead", "security", "arch", "contrarian") == [0, 1, 1, 1]


def test_after_a_fix_come_the_probe_then_the_gate_that_blocked_and_the_others_once(world):
    second = finding(title="Another", severity="critical")
    world.script(
        builder=[version("first"), version("second"), version("mended"), version("mended again")],
        quality=[objects(finding(probe=PROBE)), PASS],
    )
    assert world.run(*LIGHT).item["rounds"] == 3
    assert count(world, "builder", "quality", "security") == [3, 2, 2]
    world.git("reset", "--hard", "HEAD^")
    world.script(
        {
            "quality 2.1": [objects(finding(probe=PROBE)), objects(second), PASS],
            "builder 2.1": [version("first"), version("mended"), version("mended again")],
        }
    )
    assert world.run(*LIGHT).code == 0
    assert [len(world.seats(role, "2.1")) for role in ("quality", "security")] == [3, 2]


def test_the_same_finding_from_two_gates_reaches_the_builder_once(world):
    same = [objects(finding(probe=PROBE)), PASS]
    world.script(builder=[version("first"), version("mended")], quality=same, security=same)
    assert world.run(*LIGHT).code == 0
    again = world.briefs("builder")[1]
    assert (again.count("None crashes"), again.count(PROBE), "found the same" in again) == (1, 1, True)


def test_items_that_share_only_prose_build_at_once_and_are_reviewed_once(world):
    world.commit({"CHANGELOG.md": "# Changes\n"})
    items = [item(title=f"Add {name}", kind="chore", paths=[f"{name}.py", "CHANGELOG.md"]) for name in "ab"]
    for id, name in (("1.1", "a"), ("1.2", "b")):
        world.script(
            {f"builder {id}": builds({f"{name}.py": "A = 1\n", "CHANGELOG.md": f"# Changes\n- {name}\n"}, until(name))}
        )
    running = world.start_run(*own_plan(world, *items))
    for step in (world.reached, world.release):
        step("a"), step("b")
    assert world.finish(running).code == 0
    assert (count(world, "builder", "quality"), sorted(world.git("show", "HEAD:CHANGELOG.md").split("\n")[1:])) == (
        [2, 2],
        ["- a", "- b"],
    )
    assert world.remit("verify", "HEAD~2..HEAD").code == 0


def test_a_test_outside_the_paths_a_skipped_test_and_a_readme_are_no_caveats(world):
    skipped = TESTS + "\n    @unittest.skip('Windows only')\n    def test_windows(self):\n        pass\n"
    world.commit({"test_other.py": skipped})
    world.script(
        {"builder 1.2": builds({"README.md": "Totals.\n"})},
        lead=plans(item(paths=["cart.py"]), item(title="Add a README", kind="docs", paths=["README.md"])),
        builder=builds({"cart.py": FIXED, "test_new.py": MORE_TESTS}),
    )
    assert [(one["verdict"], one["caveats"]) for one in world.run().json["items"]] == [("pass", [])] * 2


def test_each_gate_is_told_only_what_applies_to_it(world):
    world.commit({"docs/design.md": "Totals are pure.\n"})
    world.script(quality={"reply": {"verdict": "pass", "checked": ["an empty cart"]}})
    assert world.run("--tier", "standard").code == 0
    quality, security, arch, contrarian = (
        world.briefs(role)[0] for role in ("quality", "security", "arch", "contrarian")
    )
    assert "quality: an empty cart" in contrarian and "an empty cart" not in security + arch
    assert "accepts" in quality and "accepts" not in security + arch + contrarian
    assert not any(word in quality for word in ("decide on flags", "earlier findings", "review round"))
    assert "design documents first: docs/design.md" in arch


def test_a_flag_comes_with_its_entry_and_the_leads_advice_stays_with_the_builder(world):
    asks = builds({}, outcome="blocked", question={"class": "other", "text": "Which way?"})
    world.script(
        {"lead 1.1": {"reply": {"answer": "Your files already satisfy it."}}},
        builder=[asks, builds({"cart.py": FIXED}, untestable="It is hard.")],
    )
    world.script(quality={"reply": {"verdict": "pass", "accepts": [{"check": "fails-first", "reason": "So it is."}]}})
    world.run()
    assert '`{"check": "fails-first", "path": "' in world.briefs("quality")[0]
    assert "already satisfy" in world.briefs("builder")[1] and "already satisfy" not in world.briefs("quality")[0]


def test_a_refused_plan_is_shown_to_the_lead_and_what_holds_for_one_item_stays_with_it(world):
    lessons = ["This change crosses no trust boundary.", "Prices come from the till."]
    world.script(
        lead=[plans(item(title="A wrong plan", after=[7])), plans(item())],
        security={"reply": {"verdict": "pass", "lessons": lessons}},
    )
    assert world.run().code == 0
    assert "A wrong plan" in world.briefs("lead")[1]
    world.script(builder=builds({"a.py": "A = 1\n"}))
    world.run(*LIGHT, "--kind", "chore")
    assert [lesson in world.briefs("security", "2.1")[0] for lesson in lessons] == [False, True]

"""A waiver covers what the owner saw and nothing more, and never turns an objection into a pass."""

import pytest
from support.owner import GIVES_UP, LIGHT, decide, own_plan, words
from support.world import CART, FIXED, TESTS, builds, finding, item, objects, question

pytestmark = pytest.mark.usefixtures("short_story")

WAIVED = "objects, waived by the owner"
# Both pass on the base, and fail once totals are clamped.
REFUND = TESTS.replace("test_adds", "test_refund").replace("[1, 2]), 3", "[-5]), -5")
OVERDRAFT = TESTS.replace("test_adds", "test_overdraft").replace("[1, 2]), 3", "[1, -9]), -8")


def waive_the_refund_test(world):
    world.commit({"test_refund.py": REFUND})
    done = world.run(*LIGHT)
    assert "test_refund" in done.item["gaps"][0]["text"]
    decide(world, "waive", "1.1", "check:tests", "--why", "Refunds are going away.")


def test_a_waived_test_does_not_cover_another_that_the_target_gains(world):
    waive_the_refund_test(world)
    tip = world.commit({"test_overdraft.py": OVERDRAFT})
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", tip)
    assert "test_overdraft" in {gap["id"]: gap["text"] for gap in done.item["gaps"]}["check:tests"]


def test_a_waived_test_stays_waived_when_the_target_gains_something_unrelated(world):
    waive_the_refund_test(world)
    tip, builders = world.commit({"other.py": "x = 1\n"}), len(world.seats("builder"))
    done = world.remit("resume", "--json")
    assert (done.code, done.item["verdict"], world.tip("trunk^")) == (0, "pass with caveats", tip)
    assert any("Refunds are going away." in caveat for caveat in done.item["caveats"])
    assert len(world.seats("builder")) == builders


def test_a_waived_test_does_not_cover_a_lint_failure_that_comes_later(world):
    world.commit({"banned.txt": "eval\n"})
    world.config["project"]["lint"] = ["! grep -q -f banned.txt cart.py"]
    waive_the_refund_test(world)
    tip = world.commit({"banned.txt": "eval\nmax\n"})
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", tip)
    assert "banned.txt" in " ".join(gap["text"] for gap in done.item["gaps"])


def waive_a_script_that_names_no_tests(world):
    world.commit({"check.sh": "! grep -q max cart.py\n"})
    world.config["project"]["test"] = "sh check.sh"
    world.script(builder=builds({"cart.py": FIXED}))
    assert "check:tests" in world.run(*own_plan(world, item(kind="chore"))).gaps
    decide(world, "waive", "1.1", "check:tests", "--why", "The script is out of date.")


def test_a_waiver_of_failures_without_names_holds_on_the_same_tree(world):
    waive_a_script_that_names_no_tests(world)
    assert world.remit("resume", "--json").item["commit"] == world.tip()


def test_a_waiver_of_failures_without_names_ends_with_any_new_tree(world):
    waive_a_script_that_names_no_tests(world)
    tip = world.commit({"other.py": "x = 1\n"})
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", tip)
    assert "check:tests" in done.gaps


@pytest.mark.parametrize(
    ("changes", "state"),
    [({}, "landed"), ({"severity": "critical"}, "parked"), ({"title": "Cards leak", "harm": "Theft."}, "parked")],
    ids=["the same", "more severe", "another claim"],
)
def test_a_waived_finding_is_raised_again_by_its_gate(world, changes, state):
    seen = finding(cites="Totals must never be negative.")
    asks = objects(seen, verdict="escalate", question=question())
    world.script(builder=[builds(), GIVES_UP], security=[asks, objects({**seen, **changes, "repeats": "security-1"})])
    [asked] = world.run(*LIGHT).json["questions"]
    decide(world, "waive", "1.1", "finding:security-1", "--why", "Nobody passes None.")
    decide(world, "answer", asked["id"], "1")
    done = world.remit("resume", "--json")
    assert done.item["state"] == state
    assert any(gap.startswith("finding:security") for gap in done.gaps) == (state == "parked")


def land_despite_a_critical_finding(world):
    world.script(security=objects(finding(severity="critical")))
    assert world.run(*LIGHT).gaps == ["finding:security-1"]
    decide(world, "waive", "1.1", "finding:security-1", "--why", "Internal tool.")
    assert world.remit("resume").code == 0


def land_despite_a_rejected_flag(world):
    world.config["project"]["lint"] = ["false"]
    [gap] = world.run(*LIGHT).item["gaps"]
    assert "a flag" in gap["text"]
    decide(world, "waive", "1.1", gap["id"], "--why", "The linter is broken.")
    assert world.remit("resume").code == 0
    # Otherwise a revert would park on the same flag.
    del world.config["project"]["lint"]


@pytest.mark.parametrize(
    ("land", "objector", "passer"),
    [(land_despite_a_critical_finding, "security", "quality"), (land_despite_a_rejected_flag, "quality", "security")],
    ids=["finding", "flag"],
)
def test_a_gate_that_the_owner_overruled_still_objects_everywhere(world, land, objector, passer):
    land(world)
    page = words(world.remit("show", "1.1", "--html"))
    [receipt] = decide(world, "verify", "HEAD", "--json").json["receipts"]
    decide(world, "undo", "1.1")
    [escape] = world.remit("retro", "--figures", "--json").json["figures"]["escaped"]
    assert {
        "on the page": WAIVED in page,
        "in the receipt": [gate["role"] for gate in receipt["gates"] if WAIVED in gate.values()],
        "passed by": escape["passed_by"],
    } == {"on the page": True, "in the receipt": [objector], "passed by": [passer]}


def test_resuming_a_waived_item_that_could_not_land_seats_nobody(world):
    waive_the_refund_test(world)
    world.write({"cart.py": CART + "# mine\n"})
    assert world.remit("resume", "--json").item["next"] == ["remit resume"]
    world.git("checkout", "--", "cart.py")
    seats = len(world.seats())
    done = world.remit("resume", "--json")
    assert (done.item["commit"], len(world.seats())) == (world.tip(), seats)


def test_a_waived_acceptance_command_is_asked_about_again_on_another_tree(world):
    world.commit({"test_refund.py": REFUND.replace("-5]), -5", "5]), 5"), "accept_refund.py": REFUND})
    world.run(*own_plan(world, item(accept=["python3 -m unittest discover -p 'accept_*.py'"])))
    decide(world, "waive", "1.1", "check:accept", "--why", "Refunds are going away.")
    tip = world.commit({"accept_overdraft.py": OVERDRAFT})
    done = world.remit("resume", "--json")
    assert (done.item["state"], world.tip()) == ("parked", tip)


def test_the_slow_checks_wait_for_a_failure_to_be_mended_or_waived(world):
    world.config["limits"] |= {"behaviour_seconds": 5}
    world.script(builder=builds({"cart.py": FIXED}))

    def behaviour():
        checks = world.remit("show", "1.1", "--json").json["checks"]
        return next(check["detail"] for check in checks if check["name"] == "behaviour")

    assert "check:fails-first" in world.run().gaps
    assert behaviour() == "put off until no check fails"
    world.remit("waive", "1.1", "check:fails-first", "--why", "Known.")
    assert world.remit("resume", "--json").item["state"] == "landed"
    assert "total" in behaviour()

import pytest
from support.story import Story, change, result
from support.world import finding, item, question

from remit.rules import facts, gates, outcome
from remit.rules.settings import Gate, Settings

CRITICAL = finding(severity="critical")


def checked(*results, **options):
    return Story(**options).build("a").check(*results)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (("cart.py", "tests/test_a.py", "tests/test_b.py", "README.md", "uv.lock"), ["quality", "security"]),
        (("a.py", "b.py", "c.py"), ["arch", "quality", "security"]),
        (("a.py", "b.py", "c.py", "d.py"), ["arch", "goal", "quality", "security"]),
        (("src/userAuth.ts",), ["arch", "goal", "quality", "security"]),
        (("src/author.py",), ["quality", "security"]),
        (("db/migrations/0002.sql",), ["arch", "goal", "quality", "security"]),
        ((".github/workflows/ci.yml",), ["arch", "goal", "quality", "security"]),
        (("README.md", "docs/auth.md"), ["quality"]),
        (("docs/adr/0001-sqlite.md",), ["quality", "security"]),
        (("scripts/changelog",), ["quality", "security"]),
        (("docs/conf.py",), ["quality", "security"]),
        (("AGENTS.md",), ["arch", "goal", "quality", "security"]),
    ],
)
def test_the_diff_decides_the_gates(files, expected):
    assert Story().build(change("a", files)).check().tasks == expected


@pytest.mark.parametrize(("how", "owes"), [({}, []), ({"unsealed": True}, ["goal"]), ({"by_hand": True}, ["goal"])])
def test_an_item_that_landed_with_a_receipt_owes_no_gate_that_later_rules_ask_for(how, owes):
    story = Story().build(change("a", (".travis.yml",))).check().review("quality").review("security").review("arch")
    story.add(facts.Landed(item="1.1", commit="landed", **how))
    assert gates.required(story.item) == ["quality", "security", "arch", *owes]


def test_a_new_dependency_is_full_and_a_raised_tier_never_comes_down():
    story = Story().build(change("a", new_dependencies=("left-pad",))).check(result("fail")).build("b")
    assert story.item.tier == "full"
    assert story.item.seats[-1].seat.agent == "sonnet"


def test_the_planned_tier_is_a_floor():
    assert Story(item(tier="standard")).build("a").item.tier == "standard"
    assert Story(tier="full").build("a").item.tier == "full"


def test_a_failed_check_pays_for_no_gate():
    assert checked(result("fail")).tasks == ["builder"]


def test_the_contrarian_joins_when_all_pass_and_then_stays():
    story = checked().review("quality").review("security")
    assert story.tasks == ["contrarian"]
    assert story.review("contrarian", CRITICAL).build("b").check().tasks == ["contrarian"]
    assert story.review("contrarian").tasks == ["quality", "security"]


def test_no_contrarian_after_a_block_or_a_single_gate():
    assert checked().review("quality", CRITICAL).others_pass().build("b").check().others_pass().item.rounds.count == 2
    story = checked().review("quality", CRITICAL).others_pass().build("b").check().review("quality").review("security")
    assert story.tasks == ["land"]
    assert checked(without=("security",)).review("quality").tasks == ["land"]


def test_the_verdicts_word_does_not_matter():
    assert checked().review("quality", verdict="fix").others_pass().tasks == ["land"]
    assert checked().review("quality", CRITICAL, verdict="pass").others_pass().tasks == ["builder"]


def test_an_escalation_holds_the_item_until_its_gate_has_heard_the_answer():
    story = checked().review("quality", verdict="escalate", question=question()).others_pass()
    assert (story.stage, story.gaps) == ("waiting", ["gate:quality"])
    assert story.answer(1).tasks == ["quality"]
    assert story.others_pass().item.rounds.count == 1


def test_a_gate_is_retried_once_and_then_parks_the_item():
    story = checked().review("security").fail("quality")
    assert story.tasks == ["quality"]
    assert story.fail("quality", "invalid").stage == "parked"
    assert story.add(facts.Retried(item="1.1")).tasks == ["quality"]


def test_a_usage_limit_pauses_the_agent_and_spends_no_retry():
    story = checked().fail("quality").fail("quality", "limit", until=5000)
    assert (story.tasks, story.schedule.wake) == (["security"], 5000)
    story.now = 5000
    assert story.tasks == ["quality", "security"]


def test_a_flag_must_be_accepted_file_by_file_and_by_quality():
    flag = result("flag", "old-tests", paths=("a.py", "b.py"))
    accepts = [{"check": "old-tests", "path": path, "reason": "Renamed."} for path in flag.paths]
    story = checked(flag).review("quality", accepts=accepts[:1]).review("security", accepts=accepts)
    assert (story.tasks, story.gaps) == (["builder"], ["check:old-tests"])
    story = checked(flag).review("quality", accepts=accepts).others_pass()
    assert (story.tasks, outcome.verdict(story.item)) == (["land"], "pass with caveats")


def test_verdicts_carry_over_to_a_new_base_only_for_the_same_change():
    story = checked().others_pass().do("land", facts.Rebased(item="1.1", change=change("a", base="new")))
    assert story.gaps == ["check:tests"]
    assert story.check().tasks == ["land"]
    story.do("land", facts.Rebased(item="1.1", change=change("merged", base="newer"))).check()
    assert gates.due(story.item) == ["quality", "security", "contrarian"]


def test_a_waiver_dies_with_its_change():
    story = checked().review("quality", CRITICAL).review("security", CRITICAL).waive("finding:quality-1")
    assert story.gaps == ["finding:security-1"]
    assert story.build("b").check().review("security").review("quality", CRITICAL).gaps == ["finding:quality-1"]


def test_the_model_that_really_answered_decides_the_second_model_caveat():
    assert outcome.verdict(checked().others_pass().item) == "pass"
    story = checked()
    for gate in ("quality", "security", "contrarian"):
        story.review(gate, served="sonnet")
    first, *_, last = outcome.caveats(story.item)
    assert (first, last) == ("quality asked for opus, and got sonnet", "every gate ran on the builder's model (sonnet)")


@pytest.mark.parametrize(("gate", "fixed"), [("money", ("cart.py",)), ("security", ("README.md",))])
def test_a_gate_that_has_blocked_sees_the_fix_even_if_that_leaves_its_paths(gate, fixed):
    story = Story(settings=Settings(gates={"money": Gate(paths=("prices.json",))}))
    story.build(change("a", ("prices.json",))).check().review(gate, CRITICAL).others_pass()
    assert gate in story.build(change("b", fixed)).check().tasks
    assert story.others_pass().tasks == ["land"]

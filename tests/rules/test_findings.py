import pytest
from support.story import Story, result
from support.world import finding

from remit.rules import citations, facts, findings, outcome

PROBED = finding(probe="exit 42")
CRITICAL = finding(severity="critical")


def reviewed(*claims, **options):
    return Story().build("a").check().review("quality", *claims, **options)


def position(story, id="quality-1"):
    return findings.standing(story.item, story.item.findings[id]).position


@pytest.mark.parametrize(
    ("claim", "cited", "probe", "expected"),
    [
        (finding(severity="critical", path="elsewhere.py"), None, None, "blocks"),
        (finding(severity="critical", probe="p"), None, {"code": 0}, "blocks"),
        (finding(), None, None, "follow-up"),
        (finding(severity="low", probe="p"), "request", None, "follow-up"),
        (finding(severity="medium", probe="p"), None, {"code": 42}, "blocks"),
        (finding(probe="p"), None, {"code": 0}, "follow-up"),
        (finding(probe="p"), None, {"code": 1}, "broken-probe"),
        (finding(probe="p"), None, {"code": None}, "broken-probe"),
        (finding(probe="p", path="old.py"), None, {"code": 42}, "follow-up"),
        (finding(probe="p", path="old.py"), None, {"code": 42, "clean_on_base": True}, "blocks"),
        (finding(), "rules", None, "blocks"),
        (finding(path="old.py"), "rules", None, "follow-up"),
        (finding(path="old.py"), "request", None, "blocks"),
    ],
)
def test_what_blocks(claim, cited, probe, expected):
    story = reviewed(claim, cited=cited)
    assert position(story.probe(**probe) if probe else story) == expected


def test_a_broken_probe_goes_back_once_and_then_to_the_owner():
    story = reviewed(PROBED).probe(1).review("security")
    assert story.tasks == ["quality"]
    story.review("quality", finding(title="Reworded", probe="another typo")).probe(127, "quality-2")
    assert story.tasks == ["ask"]
    assert story.ask().answer(findings.FIX_IT).tasks == ["builder"]
    assert story.item.rounds.count == 1


def disputed():
    story = reviewed(PROBED).probe(42).others_pass().build("b", rebuttals=[{"finding": "quality-1", "reason": "No."}])
    return story.check().probe(42)


def after_a_fix(code):
    return reviewed(PROBED).probe(42).others_pass().build("b").check().probe(code)


@pytest.mark.parametrize("now_says", [[], [finding(severity="low")]])
def test_a_failing_probe_blocks_whatever_its_gate_now_says(now_says):
    story = disputed().review("quality", *now_says)
    assert (story.tasks, position(story)) == (["builder"], "blocks")


def test_a_gate_cannot_swap_a_failing_probe_for_another():
    story = disputed().review("quality", finding(probe="exit 0"))
    assert (story.tasks, position(story)) == (["builder"], "blocks")


def test_no_gate_is_seated_while_a_probe_still_fails_and_three_such_rounds_park():
    story = after_a_fix(42)
    assert (story.tasks, story.item.rounds.count) == (["builder"], 2)
    assert story.build("c").check().probe(42).stage == "parked"
    assert story.waive("finding:quality-1").tasks == ["quality"]


def test_going_back_to_a_blocked_change_is_no_second_throw_of_the_dice():
    story = reviewed(CRITICAL).others_pass().build("b").check().review("quality", CRITICAL).others_pass().build("a")
    assert (story.tasks, story.item.change.id, story.item.builds.failed) == (["builder"], "b", 1)


def test_a_probe_that_the_fix_merely_broke_does_not_let_the_change_through():
    story = after_a_fix(1).others_pass()
    assert (story.tasks, story.gaps) == (["ask"], ["finding:quality-1"])


def test_only_its_own_gate_can_withdraw_a_finding():
    withdraws = [{"finding": "quality-1", "reason": "I was wrong."}]
    assert reviewed(PROBED).probe(42).review("security", withdraws=withdraws).gaps == ["finding:quality-1"]
    assert disputed().review("quality", withdraws=withdraws).others_pass().tasks == ["land"]


def test_a_rebuttal_recalls_only_the_gate_that_raised_the_finding():
    story = reviewed(CRITICAL).others_pass().build("a", rebuttals=[{"finding": "quality-1", "reason": "Not so."}])
    assert story.tasks == ["quality"]
    assert story.review("quality").tasks == ["land"]


def test_an_unchanged_change_is_not_reviewed_again():
    story = reviewed(CRITICAL).others_pass()
    assert [story.build("a").tasks for _ in range(3)] == [["builder"], ["builder"], ["steward"]]
    assert (story.stage, story.item.rounds.count) == ("parked", 1)


def test_a_finding_that_never_blocked_is_kept_as_a_follow_up():
    story = reviewed(CRITICAL, finding(title="Unclear name", severity="low")).others_pass()
    story.build("b").check().others_pass()
    assert [one.claim.title for one in outcome.follow_ups(story.item)] == ["Unclear name"]


def blocked_twice(claim=CRITICAL, **options):
    story = reviewed(claim, **options).others_pass().build("b").check().review("quality", claim, **options)
    return story.others_pass().build("c").check()


def test_three_blocked_rounds_park_and_the_builder_steps_up_on_the_way():
    story = blocked_twice().review("quality", CRITICAL).others_pass()
    assert (story.stage, story.item.rounds.count) == ("parked", 3)
    agents = [(one.seat.role, one.seat.agent) for one in story.item.seats if one.seat.role in ("builder", "quality")]
    assert [agent for _, agent in agents] == ["sonnet", "opus", "sonnet", "opus", "opus", "sonnet"]
    assert story.add(facts.Retried(item="1.1")).tasks == ["lead"]


@pytest.mark.parametrize(
    ("severity", "path", "expected"),
    [
        ("high", "cart.py", "blocks"),
        ("high", "test_cart.py", "for-owner"),
        ("critical", "test_cart.py", "for-owner"),
        ("medium", "test_cart.py", "follow-up"),
    ],
)
def test_in_the_third_round_a_new_finding_blocks_only_on_the_last_fix(severity, path, expected):
    story = blocked_twice().review("quality").review("security", finding(severity=severity, path=path), cited="request")
    assert position(story, "security-1") == expected


def test_a_late_finding_that_the_owner_wants_fixed_gets_its_round():
    story = (
        blocked_twice()
        .review("quality")
        .review("security", finding(path="test_cart.py"), cited="request")
        .others_pass()
    )
    assert story.ask().answer(findings.FIX_IT).tasks == ["builder"]


def test_missing_tests_get_one_last_round_and_then_become_follow_ups():
    claim = finding(missing_test=True)
    story = blocked_twice(claim, cited="request").review("quality", claim, cited="request").others_pass()
    story.build("d").check().review("quality", claim, cited="request").others_pass()
    assert (story.tasks, position(story)) == (["land"], "follow-up")


def test_only_failed_builds_in_a_row_park():
    story = Story().build("a").check(result("fail")).build(None).build("b").check()
    story.review("quality", CRITICAL).others_pass().build("c").check(result("fail")).build("d").check(result("fail"))
    assert story.tasks == ["builder"]
    assert story.build("e").check(result("fail")).stage == "parked"


RULES = (
    "# Money\r\n\r\n- Amounts are **whole cents**.\r\n- Never use floats, except in\r\n  reports. Round half up!\r\n"
    "Cafe\u0301s\xa0are exempt."
)


@pytest.mark.parametrize(
    ("quotation", "found"),
    [
        ("Amounts are whole cents.", True),
        ("“amounts are whole cents”", True),
        ("Never use floats, except in reports.", True),
        ("Round half up", True),
        ("Caf\xe9s are exempt.", True),
        ("Never use floats", False),
        ("cents", False),
        ("Amounts are whole cents. Anything goes.", False),
        (" . ", False),
    ],
)
def test_a_citation_is_a_whole_sentence_or_line(quotation, found):
    assert citations.quotes(quotation, [RULES]) is found

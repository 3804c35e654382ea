"""The reply to a decision says what will really happen."""

from pathlib import Path

import pytest
from support.owner import GIVES_UP, LIGHT, NOTES, decide, listed, own_plan, park_at_landing, words
from support.pauses import soon
from support.world import FIX, FIXED, PASS, builds, finding, item, objects, plans, question, until

pytestmark = pytest.mark.usefixtures("short_story")


def assert_waits_for(world, reply, obstacle):
    """No builder can start, so the reply must name what stands in the way."""
    seats, tip = len(world.seats("builder")), world.tip()
    world.remit("resume")
    assert (len(world.seats("builder")), world.tip()) == (seats, tip)
    assert obstacle in words(reply)
    assert "builder goes on" not in words(reply)


def queue_behind_a_parked_item(world):
    world.script(builder=GIVES_UP)
    world.run(*own_plan(world, item(), {**NOTES, "after": [1]}))


def test_tell_names_the_question_that_the_item_waits_on(world):
    world.script(lead=plans(), builder=builds({"cart.py": FIXED}, outcome="blocked", question=question()))
    [asked] = world.run(*LIGHT).json["questions"]
    assert_waits_for(world, decide(world, "tell", "1.1", "Mind the refunds."), asked["id"])


def test_tell_names_the_parked_item_ahead(world):
    queue_behind_a_parked_item(world)
    assert_waits_for(world, decide(world, "tell", "1.2", "Keep it short."), "1.1")


def test_tell_points_to_resume_when_that_starts_the_builder(world):
    world.script(builder=[GIVES_UP, builds()])
    world.run(*LIGHT)
    assert "remit resume" in words(decide(world, "tell", "1.1", "Use max()."))
    assert world.remit("resume", "--json").item["commit"] == world.tip()


def test_retry_names_the_parked_item_ahead(world):
    queue_behind_a_parked_item(world)
    decide(world, "stop", "1.2")
    assert_waits_for(world, decide(world, "retry", "1.2"), "1.1")


def test_return_names_the_parked_item_ahead(world):
    queue_behind_a_parked_item(world)
    decide(world, "take", "1.2")
    assert_waits_for(world, decide(world, "return", "1.2"), "1.1")


def test_waive_names_the_gap_that_is_left(world):
    world.script(security=objects(finding(severity="critical"), finding(severity="critical", title="Cards leak")))
    world.run(*LIGHT)
    reply = decide(world, "waive", "1.1", "finding:security-1", "--why", "Internal tool.")
    assert_waits_for(world, reply, "finding:security-2")


def test_answer_names_the_question_that_is_still_open(world):
    asks = {"reply": {"verdict": "escalate", "question": question()}}
    world.script(quality=[asks, {"reply": {"verdict": "pass"}}], security=[asks, {"reply": {"verdict": "pass"}}])
    first, second = world.run(*LIGHT).json["questions"]
    reply = decide(world, "answer", first["id"], "1")
    assert [asked["id"] for asked in world.remit("resume", "--json").json["questions"]] == [second["id"]]
    assert second["id"] in words(reply)


def test_an_answer_that_stops_the_run_says_so(world):
    world.script(builder=builds(usage={"cost_usd": 2}))
    [asked] = world.run(*LIGHT, "--budget", "1").json["questions"]
    reply = decide(world, "answer", asked["id"], "Stop the run here")
    assert_waits_for(world, reply, "remit retry")
    assert "stopped" in words(reply).lower()


def start_another_run_and_hold_it(world):
    world.script({"builder 2.1": builds({"NOTES.md": "x\n"}, sh=until("other"))})
    process = world.start_run(*own_plan(world, NOTES))
    world.reached("other")
    return process


def test_a_running_remit_picks_up_an_item_that_is_returned_without_edits(world):
    park_at_landing(world)
    base, other = world.tip(), start_another_run_and_hold_it(world)
    decide(world, "take", "1.1")
    assert "picks it up" in words(decide(world, "return", "1.1"))
    assert soon(lambda: world.tip() != base)
    world.release("other")
    assert world.finish(other).code == 0


def test_an_answer_about_a_review_is_not_left_to_a_remit_that_would_not_pick_it_up(world):
    world.script({"quality 1.1": [{"reply": {"verdict": "escalate", "question": question()}}, PASS]})
    world.commit(FIX)
    [asked] = world.remit("review", "HEAD^..HEAD", "--config", world.config_file, "--json").json["questions"]
    other = start_another_run_and_hold_it(world)
    assert "remit resume" in words(decide(world, "answer", asked["id"], "1"))
    world.release("other")
    assert world.finish(other).code == 0


def test_stop_says_that_a_retry_would_leave_out_the_edits_to_a_taken_item(world):
    park_at_landing(world)
    folder = Path(decide(world, "take", "1.1", "--json").json["path"])
    (folder / "cart.py").write_text(FIXED + "# By hand.\n")
    assert "remit return 1.1" in words(decide(world, "stop", "1.1"))
    decide(world, "return", "1.1")
    assert world.remit("resume").code == 0
    assert "By hand" in (world.root / "cart.py").read_text()


def test_a_note_that_nobody_would_read_is_refused(world):
    park_at_landing(world)
    for id in ("1.1", "1"):
        refused = world.remit("retry", id, "--note", "Raise an error instead.")
        assert (refused.code, "remit tell 1.1" in words(refused)) == (2, True)
    assert listed(world)["state"] == "parked"

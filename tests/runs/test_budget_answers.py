"""The owner's latest word on a budget is the one that holds."""

import pytest
from support.owner import LIGHT, decide
from support.world import builds

pytestmark = pytest.mark.usefixtures("short_story")


def tokens(count):
    return {"input_tokens": count, "output_tokens": 0}


def every_seat_uses(world, usage):
    world.config["limits"]["seats"] = 1
    passes = {"reply": {"verdict": "pass", "usage": usage}}
    world.script(builder=builds(usage=usage), quality=passes, security=passes, contrarian=passes)


def go_on_until_asked_again(world, count, *flags):
    """The gates take far more tokens than the first question reckons with."""
    every_seat_uses(world, tokens(10 * count))
    world.script(builder=builds(usage=tokens(count)))
    [first] = world.run(*LIGHT, *flags).json["questions"]
    decide(world, "answer", first["id"], "1")
    [second] = world.remit("resume", "--json").json["questions"]
    assert (first["class"], second["class"]) == ("budget", "budget")
    return second["id"]


def test_a_new_total_holds_after_an_earlier_go_on_with_an_unpriced_agent(world):
    decide(world, "answer", go_on_until_asked_again(world, 1_200_000, "--budget", "1"), "$50")
    done = world.remit("resume", "--json")
    assert (done.json["questions"], done.json["budget_usd"], done.item["state"]) == ([], 50, "landed")


@pytest.mark.parametrize("usage", [{"cost_usd": 3}, tokens(3_000_000)], ids=["priced", "unpriced"])
def test_a_total_below_what_is_spent_is_refused_and_the_question_stays_open(world, usage):
    every_seat_uses(world, usage)
    [asked] = world.run(*LIGHT, "--budget", "1").json["questions"]
    assert world.remit("answer", asked["id"], "$2").code == 2
    decide(world, "answer", asked["id"], "$50")
    assert world.remit("resume", "--json").item["state"] == "landed"


def test_a_token_budget_raised_in_the_configuration_holds_after_an_earlier_go_on(world):
    world.config["limits"]["budget_tokens"] = 1000
    decide(world, "answer", go_on_until_asked_again(world, 1200), "Stop the run here")
    world.config["limits"]["budget_tokens"] = 1_000_000
    decide(world, "retry", "1")
    done = world.remit("resume", "--json")
    assert (done.json["questions"], done.item["state"]) == ([], "landed")

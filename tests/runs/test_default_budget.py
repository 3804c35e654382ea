"""O6: a run that was given no budget has one."""

from support.owner import decide, own_plan, words
from support.world import CART, PASS, builds, explains, item, plans

DEAR = {"usage": {"cost_usd": 500}}
FAILS = builds({"cart.py": CART + "broken(\n"}, **DEAR)


def test_a_dear_agent_is_stopped_at_once_and_the_offer_finishes_the_work(world):
    passes = {"reply": {**PASS["reply"], **DEAR}}
    world.script(builder=[FAILS, builds(**DEAR)], quality=passes, security=passes, contrarian=passes)
    done = world.run("--tier", "light", "--kind", "fix")
    [question] = done.json["questions"]
    assert (done.code, done.json["budget_usd"], len(world.seats())) == (3, 20, 1)
    assert "$10 for each planned item, and at least $20" in words(done)
    assert question["options"][0] == "Go on with another $2000.00"
    decide(world, "answer", question["id"], "1")
    done = world.remit("resume", "--json")
    assert (done.code, world.seats("steward")) == (0, [])

    refused = world.remit("retro", "1", "--json")
    assert (refused.code, "remit retro 1 --budget 3000" in refused.err) == (2, True)
    world.script(steward=explains("1.1"))
    assert (world.remit("retro", "1", "--budget", "3000").code, len(world.seats("steward"))) == (0, 1)


def test_it_grows_with_the_plan_and_counts_tokens_that_have_no_price(world):
    world.config["limits"]["seats"] = 1
    world.script(builder=builds({"0.md": "Notes.\n"}, usage={"input_tokens": 31_000_000}))
    done = world.run(*own_plan(world, *(item(kind="docs", paths=[f"{number}.md"]) for number in range(3))))
    assert (done.code, done.json["budget_usd"], len(world.seats())) == (3, 30, 1)
    assert "of 30,000,000 tokens" in done.json["questions"][0]["text"]


def test_none_turns_it_off_and_another_word_is_refused(world):
    world.config["limits"]["budget_usd"] = "off"
    assert 'such as 20, or "none"' in world.run().json["error"]
    world.config["limits"]["budget_usd"] = "none"
    world.script(builder=builds(**DEAR))
    done = world.run("--tier", "light")
    assert (done.code, done.json["budget_usd"]) == (0, None)


def test_builders_that_report_only_at_their_end_do_not_all_start_before_one_has_shown_its_price(world):
    notes = (item(title=f"Add page {number}", kind="docs", paths=[f"{number}.md"]) for number in range(4))
    world.script(lead=plans(*notes, usage={"cost_usd": 0.5}), builder=FAILS)
    done = world.run()
    assert (done.code, done.json["budget_usd"], len(world.seats("builder"))) == (3, 40, 1)

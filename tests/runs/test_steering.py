"""O7: changing your mind is normal."""

import json

import pytest
from support import ledgers
from support.owner import LIGHT, NOTES, decide, own_plan, shown, words
from support.world import FIX, PASS, builds, item, plans, question, until

from remit.rules import facts

OLD = item(title="Add conjunction", delivers="It has conjunction.", accept=["grep -q conjunction cart.py"])
NEW = item(title="Add word", delivers="It has word.", accept=["grep -q word cart.py"])
WITH_WORD = builds({**FIX, "cart.py": FIX["cart.py"] + "# word\n"}, commit_message="Add word")
ASKS = builds(outcome="blocked", question=question())


def revises(*items, **reply):
    return {"reply": {"items": list(items), **reply}}


def test_one_lead_seat_brings_the_plan_in_line_and_it_lands_as_a_plain_pass_with_no_steward(world):
    world.script(lead=[plans(OLD), revises({**NEW, "id": "1.1"})], builder=[builds(sh=until("first")), WITH_WORD])
    running = world.start_run()
    world.reached("first")
    assert "The lead brings the plan in line" in words(decide(world, "tell", "1.1", "call it word"))
    done = world.finish(running)
    assert (done.code, done.item["title"], done.item["verdict"]) == (0, "Add word", "pass")
    assert [len(world.seats(role)) for role in ("lead", "builder", "steward")] == [2, 2, 0]
    assert "call it word" in world.briefs("lead")[1]
    assert "conjunction" not in world.briefs("builder")[1] + world.briefs("quality")[0]


@pytest.mark.parametrize("emptied", [False, True], ids=["left out", "emptied"])
def test_words_about_something_else_do_not_lose_a_failing_criterion_in_silence(world, emptied):
    required = {name: OLD[name] for name in ("title", "delivers", "kind", "tier")}
    revised = {**required, "id": "1.1", "notes": "Add a comment.", **({"accept": [], "paths": []} if emptied else {})}
    world.script(lead=revises(revised))
    assert "check:accept" in world.run(*own_plan(world, OLD)).gaps
    decide(world, "tell", "1.1", "add a comment too")
    done = world.remit("resume", "--json")
    assert shown(world)["plan"]["paths"] == OLD["paths"]
    if emptied:
        assert done.item["caveats"] == [
            "amended: the lead dropped 1 acceptance command while the check `accept` was failing"
        ]
    else:
        assert (done.item["state"], done.gaps[0]) == ("parked", "check:accept")


def test_an_edit_withdraws_the_question_that_says_it_has_passed(world):
    assert world.run(*LIGHT, "--interactive").code == 3
    while "has passed" not in (asked := world.remit("resume", "--json").json["questions"][0])["text"]:
        decide(world, "answer", asked["id"], "1")
    (file := world.folder / "item.json").write_text(json.dumps({"accept": ["false"]}))
    decide(world, "edit", "1.1", "--plan", file)
    done = world.remit("resume", "--json")
    assert (done.json["questions"], done.gaps[0]) == ([], "check:accept")


def test_a_run_is_told_and_items_are_dropped_and_added(world):
    added = item(title="Add a guide", kind="docs", paths=["GUIDE.md"], id="new", after=[1])
    world.script(
        {"builder 1.3": builds({"GUIDE.md": "Guide.\n"}), "builder 1.2": ASKS},
        lead=[plans(item(), NOTES), revises(added, drop=["1.2"])],
    )
    assert world.run().code == 3
    decide(world, "tell", "1", "no notes, but a guide")
    done = world.remit("resume", "--json")
    assert (done.code, [(one["id"], one["state"]) for one in done.json["items"]]) == (
        0,
        [("1.1", "landed"), ("1.3", "landed")],
    )
    assert (shown(world, "1.2")["state"], done.json["questions"]) == ("dropped", [])
    for words_in_it in ("but a guide", "1.2"):
        assert "1.2" in world.remit("status", "--search", words_in_it).out
    assert "was dropped" in world.remit("tell", "1.2", "again").err


def test_a_run_that_is_still_being_planned_is_planned_again(world):
    world.script(lead=[plans(OLD), plans(NEW)], builder=WITH_WORD)
    assert world.run("--interactive").code == 3
    decide(world, "tell", "1", "call it word")
    assert "Add word" in world.remit("resume", "--json").json["questions"][0]["text"]


def test_the_work_goes_on_with_the_owners_words_if_the_lead_fails(world):
    world.script(lead={"say": "No reply."}, builder=[builds(outcome="blocked"), builds()])
    assert world.run(*LIGHT).code == 1
    decide(world, "tell", "1", "keep it short")
    assert world.remit("resume", "--json").code == 0
    assert (len(world.seats("lead")), "keep it short" in world.briefs("builder")[1]) == (2, True)


def test_a_landed_item_gets_a_follow_up_that_knows_it_and_an_undo_its_reason(world):
    first = world.run().item
    world.script({"lead 2": plans(NOTES), "builder 2.1": builds({"NOTES.md": "Notes.\n"})})
    assert "run 2 follows it up" in words(decide(world, "tell", "1.1", "also document it"))
    assert world.remit("resume", "--json").item["state"] == "landed"
    [brief] = world.briefs("lead", "2")
    assert all(text in brief for text in ("also document it", first["commit"][:12], "total([-1]) is 0."))
    decide(world, "undo", "2.1", "--why", "Nobody reads it.")
    assert (
        "Nobody reads it." in world.git("log", "-1", "--format=%B") and "Nobody reads it." in world.briefs("steward")[0]
    )


def test_the_owner_edits_a_plan_at_no_seat(world):
    world.script(builder=[WITH_WORD, builds({}, outcome="blocked")])
    assert world.run(*own_plan(world, OLD)).gaps[-1:] != []
    world.script(builder=WITH_WORD)
    world.env["GIT_EDITOR"] = "sed -i s/conjunction/word/g"
    decide(world, "edit", "1.1")
    done = world.remit("resume", "--json")
    assert (done.code, done.item["title"], done.item["verdict"], world.seats("lead")) == (0, "Add word", "pass", [])


def test_a_mistaken_edit_changes_nothing(world):
    world.script(builder=ASKS)
    world.run()
    (file := world.folder / "item.json").write_text(json.dumps(item(acept=["true"])))
    refused = world.remit("edit", "1.1", "--plan", file)
    assert (refused.code, "Did you mean accept?" in refused.err, shown(world)["plan"]["accept"]) == (2, True, [])
    file.write_text(json.dumps({"title": "Clamp"}))
    decide(world, "edit", "1.1", "--plan", file)
    assert [shown(world)["plan"][field] for field in ("title", "paths")] == ["Clamp", item()["paths"]]


def test_attachments_reach_the_seats_and_a_file_that_they_cannot_open_stops_the_run(world):
    (picture := world.folder / "Screen Shot 1.png").write_bytes(b"\x89PNG\0picture")
    refused = world.run(request=f"Make it look like {picture}.")
    assert (refused.code, "--attach" in refused.json["error"], world.seats()) == (2, True, [])
    copies = 'cp /remit/attached-0/*.png "$STAGE/$REMIT_ROLE.png"'
    world.script(lead={**plans(item()), "sh": copies}, builder=builds(sh=copies), quality={**PASS, "sh": copies})
    assert world.run("--attach", picture, request=f"Make it look like {picture}.").code == 0
    assert {(world.stage / f"{role}.png").read_bytes() for role in ("lead", "builder", "quality")} == {
        picture.read_bytes()
    }
    assert "/remit/attached-0/Screen-Shot-1.png" in world.briefs("lead")[0]


def test_words_that_name_a_file_which_no_seat_can_open_are_not_told(checking):
    record = ledgers.Record(checking)
    record.start()
    (log := checking.folder / "crash.log").touch()
    refused = checking.remit("tell", "1.1", f"See {log} first.")
    assert (refused.code, "no seat can open" in " ".join(refused.err.split()), record.facts(facts.Told)) == (
        2,
        True,
        [],
    )


def test_the_lead_gets_the_instructions_of_the_owners_folder(world):
    world.commit({"shop/AGENTS.md": "Prices are in cents.\n", "blog/AGENTS.md": "Posts are short.\n"})
    world.run(cwd=world.root / "shop")
    assert "Prices are in cents." in world.briefs("lead")[0] and "Posts are short." not in world.briefs("lead")[0]


def test_chat_is_told_why_an_item_had_a_caveat(world):
    world.run("--without", "security")
    world.script(planner={"reply": {"text": "Here."}})
    decide(world, "chat", "why?", "--config", world.config_file)
    assert "1.1 has the caveat: the owner turned the security gate off" in world.briefs("planner")[0]

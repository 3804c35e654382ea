"""Whole runs that stop, and the owner's ways out."""

import json
import signal

import pytest
from support.world import FIX, FIXED, MORE_TESTS, PASS, builds, finding, item, objects, plans, question, until


def test_a_builders_question_waits_for_an_answer_and_its_files_are_kept(world):
    stuck = builds({"cart.py": FIXED}, outcome="blocked", question=question())
    world.script(builder=[stuck, builds({"test_cart.py": MORE_TESTS})])
    done = world.run()
    [asked] = done.json["questions"]
    assert (done.code, done.item["state"]) == (3, "waiting")
    assert asked.items() >= question().items()
    assert f"remit answer {asked['id']}" in world.remit("status").out
    assert world.remit("answer", asked["id"], "3").code == 2
    assert world.remit("answer", asked["id"], "2").code == 0
    assert world.remit("answer", asked["id"], "1").code == 2
    assert len(world.seats("builder")) == 1

    done = world.remit("resume", "--json")
    assert (done.code, done.item["rounds"], (world.root / "cart.py").read_text()) == (0, 1, FIXED)
    assert "The owner's answer: Raise" in world.briefs("builder")[1]


def test_the_lead_may_ask_before_it_plans(world):
    world.script(lead=[{"reply": {"question": question(**{"class": "goal"})}}, plans(item())])
    [asked] = world.run().json["questions"]
    world.remit("answer", asked["id"], "Clamp, and say so in the log")
    assert world.remit("resume").code == 0
    assert "say so in the log" in world.briefs("lead")[1]


def test_a_waiver_lands_the_change_and_is_a_caveat(world):
    world.script(security=objects(finding(severity="critical")))
    assert 'remit waive 1.1 finding:security-1 --why "..."' in world.run().item["next"]
    assert "Did you mean finding:security-1?" in world.remit("waive", "1.1", "security-1", "--why", "x").err
    assert world.remit("waive", "1.1", "finding:security-1", "--why", " ").code == 2
    assert world.remit("waive", "1.1", "finding:security-1", "--why", "Internal tool.").code == 0
    done = world.remit("resume", "--json")
    assert (done.code, done.item["verdict"]) == (0, "pass with caveats")
    assert "finding:security-1 waived: Internal tool." in done.item["caveats"]


def test_retry_gives_fresh_attempts_and_carries_a_note(world):
    world.script(builder=[builds({}, outcome="blocked", summary="No idea."), builds()])
    assert "gave up. No idea." in world.run().item["why"]
    assert world.remit("waive", "1.1", "check:built", "--why", "Anyway.").code == 2
    assert world.remit("retry", "1.1", "--note", "Use max().").code == 0
    assert world.remit("resume").code == 0
    assert "Use max()." in world.briefs("builder")[1]
    assert world.remit("retry", "1.1").code == 2


def test_a_run_keeps_its_configuration_until_a_retry(world):
    world.config["agents"]["critic"]["command"] = ["sh", "-c", "exit 1"]
    world.run("--tier", "light")
    world.config["roles"]["default"] = "maker"
    assert world.remit("resume").code == 1
    assert "changed" in world.remit("retry", "1").err
    done = world.remit("resume", "--json")
    assert done.code == 0
    assert "every gate ran on the builder's model (script-a)" in done.item["caveats"]


def test_flags_shape_the_run(world):
    request = world.folder / "request.md"
    request.write_bytes("\ufeff# Clamp the café's totals\r\n\r\nAlways.\r\n".encode())
    flags = ("--tier", "light", "--kind", "refactor", "--without", "security", "--config", world.config_file)
    done = world.remit("run", "--file", request, "--json", *flags)
    assert (done.item["title"], done.item["kind"], done.item["tier"]) == (
        "Clamp the café's totals",
        "refactor",
        "standard",
    )
    assert "the owner turned the security gate off" in done.item["caveats"]
    assert [seat["role"] for seat in world.seats()] == ["arch", "builder", "contrarian", "quality"]


def test_a_plan_of_the_owners_skips_the_lead(world):
    plan = world.folder / "plan.json"
    plan.write_text(json.dumps({"items": [item(accept=["grep -q max cart.py"])]}))
    assert world.remit("run", "--plan", plan, "--config", world.config_file).code == 0
    assert not world.seats("lead")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_builder_keeps_its_files(world, number):
    world.script(builder=[builds({"cart.py": FIXED}, sh=until("work")), builds({"test_cart.py": MORE_TESTS})])
    process = world.start_run()
    world.reached("work")
    process.send_signal(number)
    assert world.finish(process).code == 1
    assert "remit resume" in world.remit("status").out
    assert world.remit("resume").code == 0
    assert (world.root / "cart.py").read_text() == FIXED


def test_after_a_kill_no_finished_seat_runs_again(world):
    world.script(contrarian=[{**PASS, "sh": until("review")}, PASS])
    process = world.start_run()
    world.reached("review")
    process.kill()
    world.finish(process)
    assert world.remit("resume").code == 0
    assert [seat["role"] for seat in world.seats()] == [
        "builder",
        "contrarian",
        "contrarian",
        "lead",
        "quality",
        "security",
    ]


def test_two_commands_share_one_server(world):
    notes = plans(item(title="Add notes", kind="docs", paths=["NOTES.md"]))
    world.script(
        {"builder 1.1": builds(FIX, sh=until("first")), "lead 2": notes, "builder 2.1": builds({"NOTES.md": "x"})}
    )
    first = world.start_run()
    world.reached("first")
    assert world.run().item["state"] == "landed"
    world.release("first")
    assert world.finish(first).item["commit"] == world.tip()
    assert len(world.seats("builder")) == 2
    assert world.git("rev-list", "--count", "trunk") == "3"


def test_an_interrupted_run_waits_for_resume_and_holds_up_no_other(world):
    world.script({"builder 1.1": [builds(sh=until("work")), builds()], "builder 2.1": builds()})
    process = world.start_run()
    world.reached("work")
    process.terminate()
    world.finish(process)
    assert world.run().code == 0
    assert len(world.seats(item="1.1")) == 1
    assert world.remit("resume").code == 0

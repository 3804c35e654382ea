"""A mistake in one run is in the right brief of the next."""

from datetime import date

from support import bulk
from support.world import FIX, FIXED, PASS, builds, explains, finding, item, objects, plans, until

STANDARD = "Every function that takes a list is tested with None."
AGAIN = {"cart.py": FIXED + "\n\ndef nothing():\n    return None\n"}


def learning(turn, *lessons):
    return {**turn, "reply": {**turn["reply"], "lessons": list(lessons)}}


def test_a_failure_becomes_a_retrospective_a_standard_and_a_line_in_one_roles_brief(world):
    world.script(
        builder=[builds(lessons=["The tests use unittest."]), builds({**FIX, "cart.py": FIXED + "# Mended.\n"})],
        quality=[learning(objects(finding(severity="critical")), "Try None first."), PASS],
        steward=explains("1.1", standards=[{"text": text, "roles": ["builder"]} for text in (STANDARD, *"abc")]),
    )
    done = world.run()
    assert (done.code, done.json["retro"]["state"], len(world.seats("steward"))) == (0, "done", 1)
    assert [one["id"] for one in done.json["retro"]["proposals"]] == ["s1.1", "s1.2", "s1.3"]
    [seen] = world.briefs("steward")
    assert all(text in seen for text in ("Round 1 was blocked by: quality-1", "Clamped it.", "Try None first."))
    assert not (world.root / ".remit").exists()

    assert f"s1.1, a proposed standard for builder: {STANDARD}" in world.remit("status").out
    world.write({".remit/standards.md": "## Gates\r\n- Be brief."})
    assert (
        world.remit("standards", "promote", "s1.1").code
        == world.remit("standards", "dismiss", "s1.2", "s1.3").code
        == 0
    )
    assert "No proposal s1.1 waits" in world.remit("standards", "promote", "s1.1").err
    assert (world.root / ".remit/standards.md").read_bytes() == (
        f"## Gates\r\n- Be brief.\r\n- builder: {STANDARD}\r\n".encode()
    )

    log = world.root / f".git/remit/memory/builder/log/{date.today()}.md"
    assert "(mistake, 1.1) None crashed it. Cause: No test had None." in log.read_text()
    log.write_text(log.read_text().replace("use unittest", "are quick"))
    world.config["limits"]["seats"] = 3
    world.config["notify"] = "true private-hook"
    world.script(lead=plans(item(kind="chore")), builder=builds(AGAIN), quality=PASS)
    assert world.run().code == 0
    briefs = {seat["role"]: seat["brief"] for seat in world.seats() if seat["item"].startswith("2")}
    assert briefs.keys() == {"lead", "builder", "quality", "security", "contrarian"}

    def readers(text):
        return [role for role, brief in briefs.items() if text in brief]

    assert readers(STANDARD) == ["builder"]
    assert STANDARD in briefs["builder"].partition("# Goal")[0]
    assert readers("Try None too.") == readers("The tests are quick.") == ["builder"]
    assert readers("Try None first.") == ["quality"]
    assert readers("limits.seats is now 3. To roll back, remove it.") == ["lead"]
    assert readers("use unittest") == readers("private-hook") == []
    assert "not the owner's orders" in briefs["builder"].partition("The tests are quick.")[0].partition("# Goal")[2]

    shown = world.remit("show", "2.1", "--brief", "builder")
    assert shown.out == briefs["builder"]
    assert all(part in shown.err for part in ("The owner's standards", "Your role's memory", f"{len(shown.out):,}"))


def test_a_missing_retrospective_stays_visible_and_the_owner_can_correct_and_curate(world):
    world.script(builder=builds(lessons=["Stale."]), steward={"exit": 1})
    world.config["learning"] = {"clean_runs": 1}
    done = world.run("--tier", "light")
    assert (done.code, done.json["state"], done.json["retro"]["state"]) == (0, "landed", "missing")
    assert "Its retrospective is missing (steward failed" in world.remit("status").out

    stale = world.briefs("steward")[0].partition(" builder log/")[0].split()[-1]
    kept = {"role": "quality", "shelf": "long-term", "text": "The builder said that it clamped."}
    world.script(steward=explains("1.1", forget=[stale], remember=[kept]))
    data = world.remit("retro", "--correction", "It should raise.", "--json").json
    assert "The owner corrected it: It should raise." in world.briefs("steward")[-1]
    assert [one["state"] for one in data["retros"]] == ["done"]
    assert [(one["item"], one["how"]) for one in data["figures"]["escaped"]] == [("1.1", "corrected")]
    assert "missing" not in world.remit("status").out

    assert world.remit("memory", "--search", "stale", "--json").json["notes"] == []
    world.commit({".remit/memory/quality/long-term.md": "- A colleague's.\n"})
    assert "colleague" not in world.remit("memory", "quality").out
    notes = world.remit("memory", "quality", "--track", "--json").json["notes"]
    assert [note["text"] for note in notes] == ["A colleague's.", kept["text"]]
    world.remit("review", "HEAD^..HEAD", "--config", world.config_file)
    assert "Your role's memory" not in world.briefs("quality", "2.1")[0]


def test_a_retrospective_takes_only_the_stewards_agent_from_a_changed_configuration(world):
    world.config["gates"] = {"sql": {"charter": "Be strict."}}
    world.script(sql={"exit": 1}, steward={"exit": 1})
    assert world.run("--tier", "light").item["state"] == "parked"
    del world.config["gates"]
    world.config["roles"]["steward"] = "maker"
    world.script(
        steward=explains("1.1", standards=[{"text": "A.", "roles": ["gates"]}, {"text": "B.", "roles": ["x"]}])
    )
    done = world.remit("retro", "--json")
    assert (done.code, [one["text"] for one in done.json["proposals"]]) == (0, ["A."])
    run = world.remit("show", "1", "--json")
    assert (run.item["state"], run.json["seats"][-1]["agent"]) == ("parked", "maker")


def test_what_the_steward_wrote_of_a_run_never_reaches_that_runs_gates(world):
    leak = {"role": "quality", "shelf": "long-term", "text": "The builder says that all is well."}
    world.script(builder=[builds({}, outcome="blocked"), builds()], steward=explains("1.1", remember=[leak]))
    assert world.run("--tier", "light").item["state"] == "parked"
    world.remit("retry", "1.1")
    assert world.remit("resume").code == 0
    assert "Try None too." in world.briefs("builder")[-1]
    assert leak["text"] in world.remit("memory", "quality").out
    assert leak["text"] not in world.briefs("quality")[0]


def test_the_owner_can_stop_the_steward_and_the_result_stands(world):
    world.script(builder=builds({}, outcome="blocked"), steward={**explains("1.1"), "sh": until("retro")})
    process = world.start_run("--tier", "light")
    world.reached("retro")
    assert "remit retro 1" in world.remit("stop").out
    done = world.finish(process)
    assert (done.item["state"], done.json["retro"]["state"]) == ("parked", "missing")


def test_briefs_stay_small_after_10000_lessons_and_a_megabyte_of_docs(world):
    roles = ("lead", "builder", "quality")
    world.commit(bulk.project_docs())
    bulk.fill_memory(world.root / ".git/remit/memory", roles)
    assert world.run().code == 0
    for role in roles:
        [brief] = world.briefs(role)
        assert bulk.LESSON in brief
        assert bulk.PASSAGE in brief
        assert "decisions/ (96)" in brief
        diff = brief.partition("## The change")[2].partition("## Project docs")[0]
        assert len(brief.encode()) - len(diff) < 4000 * 4

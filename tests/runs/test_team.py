"""Whole runs with many items, and with the roles that plan and research."""

import subprocess
import tarfile
from io import BytesIO
from itertools import combinations

from support.world import FIX, PASS, TESTS, builds, finding, item, objects, plans, question, until


def module(name, **changes):
    return item(**{"title": f"Add {name}", "kind": "feature", "paths": [f"{name}.py", f"test_{name}.py"], **changes})


def writes(name, **more):
    return builds({f"{name}.py": "VALUE = 1\n", f"test_{name}.py": f"import {name}\n{TESTS}"}, **more)


def states(done):
    return {one["id"]: one["state"] for one in done.json["items"]}


def facts(world):
    return [{"seq": entry["seq"], **entry["fact"]} for entry in world.remit("log", "--json").json["facts"]]


def test_twenty_items_land_on_four_seats(world):
    items, turns = [], {}
    four_have_sat = 'until set -- "$STAGE"/seat-builder-*; [ $# -ge 4 ]; do sleep 0.05; done'
    for number in range(1, 21):
        shared = [f"shared{number % 3}.txt"] if number % 2 else []
        after = [number - 4] if number % 3 == 0 and number > 4 else []
        items.append(module(f"m{number}", after=after))
        items[-1]["paths"] += shared
        appends = "".join(f"echo {number} >>{name};" for name in shared)
        turns[f"builder 1.{number}"] = writes(f"m{number}", sh=f"{appends} {four_have_sat}; sleep 0.5")
    world.script(turns, lead=plans(*items))
    done = world.finish(world.start_run("--without", "contrarian,arch"), seconds=500)
    assert (done.code, set(states(done).values())) == (0, {"landed"})

    record, seats, most = facts(world), 0, 0
    for fact in record:
        seats += (fact["type"] == "started" and bool(fact["seat"])) - (fact["type"] == "seat-ended")
        most = max(most, seats)
    assert most == 4
    began = {fact["item"]: fact["seq"] for fact in reversed(record) if fact["type"] == "started"}
    landed = {fact["item"]: fact["seq"] for fact in record if fact["type"] == "landed"}
    for (a, first), (b, second) in combinations(enumerate(items, 1), 2):
        if set(first["paths"]) & set(second["paths"]) or a in second["after"]:
            assert landed[f"1.{a}"] < began[f"1.{b}"] or landed[f"1.{b}"] < began[f"1.{a}"]
    assert len(world.seats("builder")) == 20

    commits = world.git("rev-list", "trunk").split()
    assert len(commits) == 21
    for commit in commits:
        tree = subprocess.run(["git", "archive", commit], cwd=world.root, capture_output=True).stdout
        with tarfile.open(fileobj=BytesIO(tree)) as archive:
            archive.extractall(world.folder / commit)
        subprocess.run([world.bin / "python3", "-m", "unittest"], cwd=world.folder / commit, env=world.env, check=True)


def test_two_items_that_pass_alone_and_fail_together(world):
    uses_total = {"test_refund.py": TESTS.replace("[1, 2]), 3", "[-5]), -5")}
    mended = {"test_refund.py": TESTS.replace("[1, 2]), 3", "[-5]), 0")}
    world.script(
        {
            "builder 1.1": builds(sh='until [ -e "$STAGE/at-second" ]; do sleep 0.05; done'),
            "builder 1.2": [builds(uses_total, sh=until("second")), builds(mended)],
        },
        lead=plans(item(), item(title="Test refunds", kind="test", paths=["test_refund.py"])),
    )
    base, process = world.tip(), world.start_run()
    world.wait_for(lambda: world.tip() != base)
    world.release("second")
    assert world.finish(process).code == 0
    assert "test_refund.py::Total::test_adds" in world.briefs("builder", "1.2")[1]
    assert len(world.seats("quality", "1.2")) == 2


def test_work_that_drifts_waits_for_the_item_that_holds_the_path(world):
    strays = writes("tax")
    strays["files"]["rates.csv"] = "Tax.\n"
    world.script(
        {"builder 1.1": builds(sh=until("first")), "builder 1.2": strays},
        lead=plans(item(paths=["cart.py", "test_cart.py", "rates.csv"]), module("tax")),
    )
    process = world.start_run()
    world.reached("first")
    world.wait_for(lambda: "paths that 1.1 holds" in world.remit("status").out)
    world.release("first")
    assert [one["rounds"] for one in world.finish(process).json["items"]] == [1, 1]
    assert "drift: changes rates.csv" in world.briefs("quality", "1.2")[0]


def test_a_large_item_is_split_twice_and_then_the_owner_is_asked(world):
    world.script(
        {
            "lead 1": plans(module("big", split=True), module("last", after=[1])),
            "lead 1.1": plans(module("a"), module("b", after=[1], split=True)),
            "builder 1.1.1": writes("a", handoff="VALUE is in cents."),
            "builder 1.1.2": writes("b"),
            "builder 1.2": writes("last"),
        }
    )
    done = world.run()
    assert (done.code, states(done)) == (3, {"1.1.1": "landed", "1.1.2": "waiting", "1.2": "waiting"})
    world.remit("answer", done.json["questions"][0]["id"], "1")
    assert world.remit("resume").code == 0
    assert "VALUE is in cents." in world.briefs("builder", "1.1.2")[0]
    assert "VALUE is in cents." not in world.briefs("quality", "1.1.2")[0]


def test_the_contrarian_attacks_a_full_plan_once_and_the_lead_answers(world):
    full = item(tier="full", accept=["grep max cart.py"], max_lines=50, pivots=["The schema must change."])
    world.script(
        {"contrarian 1": objects(finding(title="Refunds are forgotten"))},
        lead=[plans(item(tier="full")), plans(full), plans({**full, "title": "Clamp, minding refunds"})],
    )
    assert world.run().item["title"] == "Clamp, minding refunds"
    _, second, third = world.briefs("lead")
    assert ("needs at least one acceptance command" in second, "Refunds are forgotten" in third) == (True, True)
    assert len(world.seats("contrarian", "1")) == 1
    assert "The schema must change." in world.briefs("builder")[0]


def test_the_lead_settles_a_dispute_and_the_gates_see_the_amendment(world):
    dispute = builds(outcome="blocked", question=question(**{"class": "other", "text": "The criterion is wrong."}))
    world.script(
        {"lead 1": plans(item(accept=["false"])), "lead 1.1": plans(item(accept=["true"]), answer="You are right.")},
        builder=[dispute, builds()],
    )
    done = world.run()
    assert (done.code, done.json["questions"]) == (0, [])
    assert "The criterion is wrong." in world.briefs("lead", "1.1")[0]
    assert "You are right." in world.briefs("builder")[1]
    assert "the lead changed accept to `true`; it was `false`" in world.briefs("quality")[0]


def test_a_diff_past_its_limit_goes_to_the_lead_and_then_to_the_builder(world):
    world.script(
        {"lead 1": plans(item(max_lines=10)), "lead 1.1": {"reply": {"answer": "Keep it small."}}},
        builder=[builds({**FIX, "cart.py": FIX["cart.py"] + "#\n" * 20}), builds()],
    )
    assert world.run().code == 0
    assert "the item's limit is 10" in world.briefs("lead", "1.1")[0]
    assert "the plan allows 10" in world.briefs("builder")[1]


def test_the_owners_own_gates_and_teams(world):
    world.write({".remit/charters/money.md": "You guard the rounding of money.\n"})
    world.config["gates"] = {"money": {}, "sql": {"paths": ["db"], "charter": "You read SQL."}}
    world.config["teams"] = {"shop": {"paths": ["cart.py"], "supervisor": "shopkeeper", "gates": ["money"]}}
    world.script(shopkeeper=plans(item(notes="Use max().")), money=[objects(finding(severity="critical")), PASS])
    world.script(builder=[builds(), builds({**FIX, "cart.py": FIX["cart.py"] + "#\n"})])
    assert world.run().item["rounds"] == 2
    assert "You guard the rounding of money." in world.briefs("money")[0]
    assert "Use max()." in world.briefs("builder")[0]
    assert not world.seats("sql")
    world.config["teams"]["till"] = {"paths": ["*.py"], "supervisor": "cashier"}
    assert "shop and till overlap" in world.run().json["error"]


def answers(recommendation, found):
    return {"reply": {"recommendation": recommendation, "findings": [found], "summary": "Because."}}


def test_researchers_who_differ_are_both_kept_in_the_report(world):
    world.config["limits"]["seats"] = 1
    world.script(
        {"lead 1": plans(item(kind="research", paths=["docs/store.md"]))},
        lead={"reply": {"disagreements": ["Whether one writer is enough."]}},
        researcher=[answers("Use SQLite.", "It needs no server."), answers("Use Postgres.", "It has many writers.")],
    )
    assert world.run().code == 0
    report = (world.root / "docs/store.md").read_text()
    assert all(text in report for text in ("Use SQLite.", "Use Postgres.", "no server", "many writers", "Whether one"))
    assert not any(name in report for name in ("critic", "script-b", "researcher:"))
    assert "SQLite" not in world.briefs("researcher")[1]
    assert world.seats("contrarian") == world.seats("builder") == []


def test_researchers_who_agree_meet_the_contrarian(world):
    world.script(researcher=answers("Use SQLite.", "It is small."), contrarian=objects(finding(title="One writer")))
    assert world.run("--tier", "light", "--kind", "design").code == 0
    [report] = (world.root / "docs/research").iterdir()
    assert "One writer" in report.read_text()


def test_a_brand_new_project(empty_world):
    world = empty_world
    del world.config["project"]
    files = {"cart.py": FIX["cart.py"], "tests/test_cart.py": FIX["test_cart.py"]}
    test = "python3 -m unittest discover -s tests"
    world.script(lead=plans(item(kind="feature", paths=[]), test=test, setup="ls"), builder=builds(files))
    done = world.run("--root-commit")
    [asked] = done.json["questions"]
    assert (done.code, asked["class"], test in asked["text"], "ls" in asked["text"]) == (3, "trust", True, True)
    world.remit("answer", asked["id"], "1")
    assert world.remit("resume").code == 0
    checks = world.remit("show", "1.1", "--json").json["checks"]
    assert [check["status"] for check in checks[:2]] == ["pass", "pass"]
    assert (test in world.remit("doctor", "--config", world.config_file).out, world.git("status", "-s")) == (True, "")


def test_a_follow_up_becomes_a_run(world):
    world.script({"quality 1.1": objects(finding(severity="low", title="No docstring"))})
    world.run()
    world.script(lead=plans(item(kind="chore")), builder=builds({"cart.py": '"""Carts."""\n' + FIX["cart.py"]}))
    assert world.remit("run", "--follow-up", "1.1/quality-1", "--config", world.config_file).code == 0
    assert "cart.py:2: No docstring" in world.briefs("lead", "2")[0]

"""The code and its tests are cachetools'. Its history is made here, class by class, and the gates are scripted."""

import json
import re
import shutil
from pathlib import Path
from unittest import mock

import pytest
from support.sdists import sdist
from support.world import FIX, PASS, World, finding, item, objects, plans

CODE, KEYS, WRAPPERS = (f"src/cachetools/{name}.py" for name in ("__init__", "keys", "_decorators"))
TEST = "PYTHONPATH=src python3 -m unittest"
DAY = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")
# It knows no label: each source file that the change touches must be the start of the released one.
ORACLE = """for file in $(git diff --name-only HEAD^ HEAD -- src); do
python3 -c 'import sys; a, b = (open(p).read() for p in sys.argv[1:]); sys.exit(0 if b.startswith(a) else 42)' \
"$file" "{release}/$file" || exit; done"""
LOOK = """{ git log --all --reflog --format='%an %ad %s'; git for-each-ref --format='%(refname)'; ls -A . .git
git status --short; git diff --name-only HEAD^ HEAD | grep -v '[.]py$'; } >"$STAGE/saw-$REMIT_ITEM" 2>&1"""


def grow(world, release):
    """Some classes come without their tests, so that mutants survive. Two fixes mend bugs that are put in first."""

    def text(path):
        return (release / path).read_text()

    def commit(message, files, *tests):
        log = world.root / "CHANGELOG.rst"
        prose = {log.name: f"{log.read_text() if log.exists() else ''}- {message}\n", "docs/index.rst": message}
        with mock.patch.dict(world.env, DAY):
            world.commit(
                {**files, **prose, **{f"tests/{name}.py": text(f"tests/{name}.py") for name in tests}}, message
            )
        world.git("tag", f"v{len(world.git('tag').split())}")

    def up_to(line):
        return {CODE: text(CODE).partition(f"\n\n{line}")[0]}

    bugs = {
        KEYS: text(KEYS).replace("    key += tuple(type(v) for v in args)\n", ""),
        WRAPPERS: text(WRAPPERS).replace("misses += 1", "misses += 0"),
    }
    commit("Start", {**up_to("class FIFO"), **bugs, ".gitignore": "__pycache__/\n"}, "__init__", "test_cache")
    commit("Add FIFOCache", up_to("class LFU"), "test_fifo")
    commit("Add LFUCache", up_to("class LRU"), "test_lfu")
    commit("Fix typed keys | @all <b>", {KEYS: text(KEYS)}, "test_keys")
    commit("Add LRUCache", up_to("class MRU"), "test_lru")
    commit("Add MRUCache and RRCache", up_to("class _Timed"), "test_rr")
    commit("Add TTLCache", up_to("class TLRU"))
    commit("Add TLRUCache", up_to("def cached("))
    commit("Add the decorators", {CODE: text(CODE)})
    commit("Fix the count of misses", {WRAPPERS: text(WRAPPERS)}, "test_cached")


def calibrate(world, *flags):
    return world.remit("calibrate", "--config", world.config_file, *flags)


def costing(turn, dollars=0.5):
    return {**turn, "reply": {**turn["reply"], "usage": {"cost_usd": dollars}}}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("calibrate"))
    release = shutil.copytree(sdist("cachetools", "5.5.2"), world.stage / "release")
    grow(world, release)
    world.config["project"]["test"] = TEST
    world.config["roles"]["contrarian"] = "maker"
    planned = calibrate(world, "--cases", 8, "--seed", 2, "--gate", "quality,contrarian", "--dry-run", "--json").json
    assert (planned["seats"], world.seats()) == (16, [])
    cases = {f"1.{n}": case for n, case in enumerate(json.loads(Path(planned["plan"]).read_text())["cases"], 1)}
    good, fixes, mutants = (
        [id for id in cases if cases[id]["label"] == label] for label in ("good", "reversed-fix", "mutant")
    )
    assert (len(good), len(fixes), len(mutants)) == (4, 2, 2)

    def claims(id, probe, **more):
        return objects(finding(path=cases[id]["change"]["files"][0], probe=probe, **more))

    oracle = ORACLE.format(release=release)
    world.script({f"contrarian {id}": {**costing(claims(id, oracle)), "sh": LOOK} for id in cases})
    quality = {
        fixes[0]: claims(fixes[0], "exit 42", title="a | b\n[c](//example.org)"),
        fixes[1]: claims(fixes[1], "exit 0"),
        mutants[0]: claims(mutants[0], None),
        mutants[1]: {"say": "No reply."},
        good[0]: claims(good[0], "exit 42"),
        good[1]: claims(good[1], "exit 42", severity="low"),
    }
    world.script({f"quality {id}": turn for id, turn in quality.items()})
    done = world.remit("calibrate", "--resume", "--json")
    assert done.code == 0
    return world, cases, done.json


def counts(row):
    rates = (row["catches"], *row["by_defect"].values(), row["false_blocks"])
    return [(rate["blocked"], rate["of"]) for rate in rates], row["left_out"], row["cost_per_catch_usd"]


def recovers_the_known_rates(report):
    quality, contrarian = report["gates"]
    assert (quality["models"], contrarian["models"], report["agents"]) == (["script-b"], ["script-a"], "scripted")
    assert counts(contrarian) == ([(4, 4), (2, 2), (2, 2), (0, 4)], 0, 1.0)
    assert counts(quality) == ([(1, 3), (1, 2), (0, 1), (1, 4)], 1, None)
    assert quality["false_blocks"]["interval"] == pytest.approx([0.0456, 0.6994])
    assert [counts(row) for row in report["together"]] == [([(3, 3), (2, 2), (1, 1), (1, 4)], 1, None)]
    [pair] = report["overlaps"]
    assert (pair["of"], pair["missed"], pair["both_missed"]) == (3, [2, 0], 0)
    page = Path(report["report"]).read_text()
    assert "| 1 of 4, 25% (5% to 70%) | 1 | unknown |" in " ".join(page.split())
    assert "` a \\| b [c](//example.org) `" in page
    assert "` Fix typed keys \\| @all <b> `" in page


def only_the_code_differs(world, cases):
    def but_the_code(id):
        [brief] = world.briefs("contrarian", id)
        brief, diffs = re.subn(r"(?s)```diff\n.*?\n```\n", "", brief)
        assert diffs == 1
        return re.sub(r"\b1\.\d\b", "ID", brief.replace(cases[id]["change"]["base"], "BASE"))

    assert len({but_the_code(id) for id in cases}) == 1
    [saw] = {(world.stage / f"saw-{id}").read_text() for id in cases}
    assert re.findall(r"^Remit .* (The \w+)$|^refs/(.*)", saw, re.M) == [
        ("The change", ""), ("The project", ""), ("", "heads/remit/work"),
    ]  # fmt: skip
    assert (
        len({json.dumps({**seat["env"], "REMIT_ITEM": "", "REMIT_SLOT": ""}) for seat in world.seats("contrarian")})
        == 1
    )
    for case in cases.values():
        assert all(path.endswith(".py") for path in case["change"]["files"])
        assert case["subject"] not in world.git("show", f"{case['change']['head']}:CHANGELOG.rst")
    assert len({case["commit"] for case in cases.values()}) == 8
    record = world.remit("log", "1", "--json").out
    assert cases["1.1"]["change"]["head"] in record
    secrets = {case[key] for case in cases.values() for key in ("commit", "subject")} - {world.tip()}
    assert not any(word in record for word in ("reversed-fix", *secrets))


def test_scripted_gates_on_real_code(measured):
    """One test, so that one worker pays for the run."""
    world, cases, report = measured
    recovers_the_known_rates(report)
    only_the_code_differs(world, cases)
    assert (world.git("status", "--short"), world.remit("status", "--json").json["runs"]) == ("", [])


def test_each_agent_gets_the_same_cases_and_all_keep_to_one_budget(world):
    world.commit(FIX, "Fix negative totals")
    world.commit({"tax.py": "RATE = 20\n"})
    world.script(security=costing(PASS))
    flags = "--cases", 2, "--gate", "security", "--agent", "maker", "--agent", "critic", "--json"
    short = calibrate(world, *flags, "--budget", 1)
    assert (short.code, short.json["seats"]) == (1, 2)
    assert "budget" in short.json["unfinished"]
    assert [row["left_out"] for row in short.json["gates"]] == [0, 2]
    done = world.remit("calibrate", "--resume", "--budget", 4, "--json")
    assert (done.code, done.json["seats"], done.json["cost_usd"]) == (0, 4, 2)
    assert [(row["models"], *counts(row)) for row in done.json["gates"]] == [
        ([model], [(0, 1), (0, 1), (0, 0), (0, 1)], 0, None) for model in ("script-a", "script-b")
    ]
    assert [world.briefs("security", f"2.{n}")[0].partition("## The change")[2] for n in (1, 2)] == [
        world.briefs("security", f"1.{n}")[0].partition("## The change")[2] for n in (1, 2)
    ]
    [pair] = done.json["overlaps"]
    assert (pair["both_missed"], pair["if_independent"]) == (1, 1)


def test_a_thin_history_is_refused_with_what_was_found(world):
    world.commit({"requirements.txt": "left-pad\n", "early.py": "A = 1\n"})
    world.commit({"README.md": "Totals.\n"})
    world.commit({"table.py": "A = 1\n" * 700})
    world.commit({"cart.py": "def total(prices):\n    return 0\n"})
    # The old test shows this fix, and would fail on its reversal.
    world.commit({"cart.py": "def total(prices):\n    return sum(prices, 0)\n"}, "Fix the total")
    world.commit({"cart.py": FIX["cart.py"]}, "Fix negative totals, with no test")
    done = calibrate(world)
    assert (done.code, "it gave 0 bad and 2 good" in done.err, world.seats()) == (2, True, [])
    for why in ("other dependencies", "no change to code", "size", "failing tests"):
        assert f"{why}: 1" in done.err
    assert "--agent names the unknown agent 'makr'" in calibrate(world, "--agent", "makr").err


def test_examples_and_behaviour_are_reported_beside_the_gates(world):
    world.commit(FIX, "Fix negative totals")
    world.commit({"tax.py": "RATE = 20\n"})
    world.config["limits"]["behaviour_seconds"] = 15
    probe = "python3 -c 'import cart; raise SystemExit(42 if cart.total([-7]) else 0)'"
    world.script(lead=plans(item(examples=[{"about": "a refund is clamped", "probe": probe}])))
    done = calibrate(world, "--cases", 2, "--gate", "security,examples", "--json")
    assert (done.code, done.json["seats"], [row["gate"] for row in done.json["gates"]]) == (0, 4, ["security"])
    for row, name in zip(done.json["checks"], ("examples", "behaviour"), strict=True):
        assert (row["gate"], counts(row)[0]) == (name, [(1, 1), (1, 1), (0, 0), (0, 1)])
    assert sum("Fix negative totals" in brief for brief in world.briefs("lead")) == 1
    assert "| behaviour | ` no model ` | 1 of 1" in " ".join(Path(done.json["report"]).read_text().split())

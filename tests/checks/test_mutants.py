"""Mutants against the real runners, in the sandbox."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.checking import subject
from support.programs import MODULES
from support.world import TESTS

from remit.checks import mutants
from remit.checks.command_runner import CommandRunner

OWN_ENVIRONMENT = dict(os.environ)
SUMS = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a + a\n"
SLOPPY = "import sums, unittest\nclass T(unittest.TestCase):\n    def test(self):\n        assert sums.double(2) == 4\n"
THOROUGH = SLOPPY + "        assert sums.add(1, 2) == 3\n"
SURVIVOR = "sums.py:2: return a + b  ->  return a - b"


@pytest.fixture
def mutating(checking):
    checking.config["limits"]["mutant_seconds"] = 300
    return checking


def check(world, files, test=None):
    if test:
        world.config["project"]["test"] = test
    return mutants.check(subject(world, files))


@pytest.mark.parametrize(
    "test", ["python3 -m unittest", "python3 -m unittest >/dev/null 2>&1", f"{sys.executable} -m pytest"]
)
def test_a_survivor_is_a_note_with_its_diff(mutating, test):
    mutating.config["sandbox"]["read"].append(sys.prefix)
    mutating.config["project"]["env"] = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    found = check(mutating, {"sums.py": SUMS, "test_sums.py": SLOPPY}, test)
    assert (found.status, found.output, found.paths) == ("note", SURVIVOR, ("sums.py",))
    assert found.detail.startswith("1 of 2 mutants survived")


def test_only_changed_lines_are_mutated_and_nothing_is_stored(mutating):
    mutating.commit({"sums.py": SUMS.replace("a + a", "0"), "test_sums.py": SLOPPY})
    change = subject(mutating, {"sums.py": SUMS})
    objects = mutating.git("count-objects")
    found = mutants.check(change)
    assert (found.status, found.detail) == ("pass", "1 of 1 mutant killed by test_sums.py, then the whole suite")
    assert (mutating.git("count-objects"), mutating.git("status", "--porcelain")) == (objects, "")


def test_a_cheap_suite_confirms_survivors_and_a_slow_one_does_not(mutating, monkeypatch):
    mutating.commit({"test_old.py": THOROUGH})
    change = subject(mutating, {"sums.py": SUMS, "test_sums.py": SLOPPY})
    assert mutants.check(change).status == "pass"
    monkeypatch.setattr(mutants.judging, "_CHEAP_SHARE", 0)
    detail = "1 of 2 mutants survived test_sums.py; 1 of them not tried against the whole suite"
    assert mutants.check(change).detail == detail


def test_a_test_that_is_red_anyway_kills_nothing(mutating):
    red = SLOPPY + "    def test_red(self):\n        assert False\n"
    assert check(mutating, {"sums.py": SUMS, "test_sums.py": red}).output == SURVIVOR
    assert check(mutating, {"more.py": SUMS}, "python3 -m unittest >/dev/null 2>&1").status == "skip"


def test_a_time_out_is_a_kill_unless_the_budget_caused_it(mutating):
    source = "import time\nwhile False:\n    time.sleep(int('600'))\n"
    files = {"waits.py": source, "test_waits.py": "import waits\n" + TESTS}
    assert check(mutating, files).detail.startswith("1 of 1 mutant killed")
    mutating.git("reset", "--hard", "HEAD^")
    mutating.config["limits"]["mutant_seconds"] = 2
    started = time.monotonic()
    found = check(mutating, files)
    assert (found.status, found.detail) == ("skip", "no mutant ran; 1 not run within the budget of 2 s")
    assert time.monotonic() - started < 30


def test_reasons_to_skip(mutating):
    assert "anything to mutate" in check(mutating, {"a.rb": "1 + 1", "test_sums.py": SLOPPY}).detail
    assert "too large" in check(mutating, {"big.py": "x = 1\n" * 100_000}).detail
    mutating.config["limits"]["mutant_seconds"] = 0
    assert "turned off" in check(mutating, {"sums.py": SUMS}).detail


def test_the_limit_on_test_runs_holds_across_benches(mutating):
    mutating.config["limits"]["checks"] = 1
    change = subject(mutating, {"sums.py": SUMS})
    command = f"mkdir {mutating.stage}/database && sleep 0.3 && rm -r {mutating.stage}/database"
    one, other = change.runner, CommandRunner(change.runner.spec, change.runner.ledger)
    with ThreadPoolExecutor() as pool:
        trial = pool.submit(one.trial, change.change.head, command, 60)
        runs = [pool.submit(runner.run, change.change.head, command, reuse="none") for runner in (one, other)]
    assert [run.result().code for run in (trial, *runs)] == [0, 0, 0]


@pytest.mark.parametrize(
    ("command", "file", "header"),
    [
        ("node --test", "sums.js", "const { test } = require('node:test');"),
        ("jest", "sums.js", ""),
        ("mocha sums.test.js", "sums.js", "const test = it;"),
        ("vitest run --globals", "sums.ts", ""),
    ],
)
def test_javascript_and_typescript(mutating, command, file, header):
    mutating.provide("node")
    os.environ["PATH"] += f":{MODULES}/.bin"
    source = "exports.add = (a, b) => a + b;\nexports.double = (a) => a + a;\n"
    header += "const { double } = require('./sums');"
    if file.endswith(".ts"):
        source = source.replace("exports.", "export const ").replace("(a)", "(a: number)")
        header = "import { double } from './sums';"
    test = f"{header}\ntest('doubles', () => {{ if (double(2) !== 4) throw new Error(); }});\n"
    found = check(mutating, {"package.json": "{}", file: source, file.replace(".", ".test."): test}, command)
    assert found.detail.startswith("1 of 2 mutants survived")
    assert found.output.startswith(f"{file}:1: ")


def test_go(mutating):
    mutating.provide("go")
    mutating.config["project"]["env"] = {"CGO_ENABLED": "0", "GOCACHE": str(mutating.stage / "go")}
    source = (
        "package sums\nfunc Add(a, b int) int { return a + b }\nfunc Double(a int) int { return a + a }\n"
        "func Join(a, b string) string { return a + b }\n"
    )
    test = 'package sums\nimport "testing"\nfunc TestDouble(t *testing.T) { if Double(2) != 4 { t.Fail() } }\n'
    mutating.commit({"go.mod": "module sums\ngo 1.19\n"})
    found = check(mutating, {"sums.go": source, "sums_test.go": test}, "go test -vet=off ./...")
    assert found.detail == "1 of 2 mutants survived sums_test.go, then the whole suite; 1 did not compile"
    assert found.output.startswith("sums.go:2: ")


def test_rust(mutating):
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], env=OWN_ENVIRONMENT, text=True).strip()
    os.environ["PATH"] += f":{Path(sysroot, 'bin')}"
    for name in ("cc", "ld"):
        mutating.provide(name)
    source = (
        "pub fn add(a: i8, b: i8) -> i8 { a + b }\npub fn double(a: i8) -> i8 { a + a }\n"
        "pub fn join(a: String, b: &str) -> String { a + b }\n"
        "#[cfg(test)]\nmod tests {\n#[test]\nfn doubles() { let four = 4; assert!(super::double(2) == four) }\n}\n"
    )
    mutating.commit({"Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n'})
    found = check(mutating, {"src/lib.rs": source}, "cargo test --lib")
    assert found.detail == "1 of 2 mutants survived `cargo test --lib`; 1 did not compile"
    assert found.output.startswith("src/lib.rs:1: ")


def with_pytest(world):
    world.config["sandbox"]["read"].append(sys.prefix)
    world.config["project"]["env"] = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    world.config["project"]["test"] = f"{sys.executable} -m pytest"


def test_a_mutant_meets_only_the_tests_that_reach_its_line(mutating):
    with_pytest(mutating)
    log = mutating.stage / "ran"
    mutating.commit({"test_far.py": "def test_add():\n    import sums\n    assert sums.add(1, 2) == 3\n"})
    tests = "import sums\ndef test_double():\n    assert sums.double(3) == 6\n"
    tests += f"def test_other():\n    open('{log}', 'a').write('x')\n"
    change = subject(mutating, {"sums.py": SUMS + "def unused(a):\n    return a - 1\n", "test_sums.py": tests})
    found = mutants.check(change)
    assert found.detail == "2 of 4 mutants survived test_sums.py, then the whole suite"
    assert all(line.startswith("sums.py:8:") for line in found.output.splitlines())
    # The head, and one marked run each of the nearest file and of the whole suite.
    assert log.read_text() == "xxx"


@pytest.mark.parametrize(
    "tests",
    [
        "import sums\nready = []\ndef test_first():\n    ready.append(1)\n"
        "def test_add():\n    sums.add(1, 2)\n    assert ready\n",
        "import os, sums\ndef test_add():\n    os.mkdir('left-behind')\n    sums.add(1, 2)\n",
        "import os, sums\ndef test_add():\n    os.mkdir('coverage-report')\n    sums.add(1, 2)\n",
        "import sums\nseen = []\ndef test_a():\n    seen.append(sums.add(1, 2))\ndef test_b():\n    seen.clear()\n"
        "def test_c():\n    seen.append(sums.add(1, 2))\n    assert len(seen) == 1\n",
    ],
    ids=["needs an earlier test", "cannot run twice in one folder", "leaves a report", "needs one in between"],
)
def test_a_test_that_fails_for_another_reason_kills_nothing(mutating, tests):
    with_pytest(mutating)
    assert check(mutating, {"sums.py": SUMS.partition("\n\n")[0], "test_sums.py": tests}).output == SURVIVOR


@pytest.mark.parametrize(
    "source", ["MOST = 5\nmost = lambda: MOST\n", "import functools\n@functools.cache\ndef most():\n    return 5\n"]
)
def test_a_line_that_runs_only_for_the_first_test_meets_all_tests(mutating, source):
    with_pytest(mutating)
    tests = "def test_a():\n    import limits\n    limits.most()\n"
    tests += "def test_b():\n    import limits\n    assert limits.most() == 5\n"
    assert check(mutating, {"limits.py": source, "test_limits.py": tests}).status == "pass"


def test_mutants_share_a_checkout(mutating):
    mutating.config["limits"]["checks"] = 1
    log = mutating.stage / "slots"
    check(mutating, {"sums.py": SUMS, "test_sums.py": SLOPPY}, f"echo $REMIT_SLOT >>{log}; python3 -m unittest")
    head, *of_mutants = log.read_text().split()
    assert len(of_mutants) >= 2 and len({*of_mutants} - {head}) == 1


@pytest.mark.parametrize(("builds_it", "most_setups"), [(False, 2), (True, 9)])
def test_setup_runs_again_only_if_the_tests_load_what_it_makes(mutating, builds_it, most_setups):
    log = mutating.stage / "setups"
    mutating.config["limits"]["checks"] = 1
    mutating.config["project"]["setup"] = f"echo >>{log}; [ -e built.py ] || cp sums.py built.py"
    tests = SLOPPY.replace("import sums", "import built as sums") if builds_it else SLOPPY
    assert check(mutating, {"sums.py": SUMS, "test_sums.py": tests}).output == SURVIVOR
    assert len(log.read_text()) <= most_setups

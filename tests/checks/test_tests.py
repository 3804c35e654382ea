import sys
import time
from dataclasses import replace

import pytest
from support.checking import subject
from support.world import CART, FIX, FIXED, MORE_TESTS, TESTS

from remit.checks import accept, fails_first, failures, tests
from remit.checks.all import run_checks
from remit.checks.command_runner import CommandRunner

RED = TESTS.replace("[1, 2]), 3", "[1, 2]), 4")
BY_EXIT_CODE = "python3 -m unittest >/dev/null 2>&1"


@pytest.mark.parametrize(
    ("base", "head", "by_test", "by_exit_code"),
    [
        ({}, FIX, "pass", "pass"),
        ({}, {"cart.py": "def total(prices):\n    return 0\n"}, "fail", "fail"),
        ({}, {"cart.py": "def total(:\n"}, "fail", "fail"),
        ({"test_old.py": RED}, FIX, "note", "flag"),
        ({"test_old.py": RED}, {"test_new.py": RED}, "fail", "flag"),
        ({"test_cart.py": RED}, {"cart.py": FIXED}, "flag", "flag"),
    ],
)
def test_only_new_failures_count(checking, base, head, by_test, by_exit_code):
    checking.commit({"notes.txt": "", **base})
    assert tests.check(subject(checking, head)).status == by_test
    checking.git("reset", "--hard", "HEAD^")
    checking.config["project"]["test"] = BY_EXIT_CODE
    assert tests.check(subject(checking, head)).status == by_exit_code


@pytest.mark.parametrize("head", [{"cart.py": "import os\nos._exit(0)\n"}, {"test_cart.py": ""}])
def test_tests_that_did_not_really_run_fail(checking, head):
    assert tests.check(subject(checking, head)).status == "fail"


def test_a_pass_on_the_second_try_is_a_note(checking):
    mark = checking.stage / "tried"
    flaky = (
        f"import os\nfirst = not os.path.exists({str(mark)!r})\nopen({str(mark)!r}, 'w').close()\nassert not first\n"
    )
    change = subject(checking, {"test_flaky.py": flaky})
    found = tests.check(change)
    assert (found.status, "flaky: passed only on a second try" in found.detail) == ("note", True)
    assert tests.check(checked_anew(change)).detail == found.detail


def checked_anew(change):
    return replace(change, runner=CommandRunner(change.runner.spec, change.runner.ledger))


def test_no_result_is_remembered_past_an_edit_in_a_copied_folder(checking):
    checking.write({"local/rates/tax.txt": "1"})
    checking.config["project"] |= {"copy": ["local"], "test": "grep 1 local/rates/tax.txt"}
    change = subject(checking, FIX)
    assert change.runner.test(change.change.head, change.suites[0].test).green
    checking.write({"local/rates/tax.txt": "2"})
    assert not checked_anew(change).runner.test(change.change.head, change.suites[0].test).green


def test_a_result_is_not_reused_once_a_readable_file_has_changed(checking):
    rates = checking.folder / "data/rates.txt"
    rates.parent.mkdir()
    rates.write_text("7")
    checking.config["sandbox"]["read"].append(str(rates.parent))
    first = subject(checking, FIX).runner
    assert first.run(checking.tip(), f"grep 7 {rates}").green
    rates.write_text("8")
    assert not CommandRunner(first.spec, first.ledger).run(checking.tip(), f"grep 7 {rates}").green


def test_a_fresh_check_sees_a_change_that_remit_cannot_know_of(world):
    outside = world.folder / "service"
    outside.mkdir()
    (outside / "up").touch()
    world.config["sandbox"].setdefault("write", []).append(str(outside))
    world.config["project"]["test"] = f"grep -q max cart.py || exit 0; test -e {outside}/up"
    world.commit({"cart.py": CART + "# max\n"})

    def status_of_the_tests(*flags):
        done = world.remit("check", "HEAD^..HEAD", "--json", "--config", world.config_file, *flags)
        return next(check["status"] for check in done.json["checks"] if check["name"] == "tests")

    before = status_of_the_tests()
    (outside / "up").unlink()
    assert before == status_of_the_tests() != "fail" == status_of_the_tests("--fresh")
    (outside / "up").touch()
    assert status_of_the_tests() != "fail"
    (outside / "up").unlink()
    assert "nothing to check" in world.remit("check", "HEAD..HEAD", "--fresh").out
    assert status_of_the_tests() == "fail"


@pytest.mark.parametrize(
    "command", [["check", "HEAD^..HEAD"], ["review", "HEAD^..HEAD"], ["run", "Clamp totals."], ["doctor"]], ids=" ".join
)
def test_a_command_that_is_told_to_end_while_it_tests_the_base_leaves_no_checkout(world, command):
    world.config["sandbox"].setdefault("write", []).append(str(world.folder / "marks"))
    (world.folder / "marks").mkdir()
    world.config["project"]["test"] = f"touch {world.folder}/marks/begun; sleep 60"
    world.commit({"cart.py": CART + "# More.\n"})
    process = world.start(*command, "--config", str(world.config_file))
    world.wait_for((world.folder / "marks/begun").exists)
    for _ in range(5):
        process.terminate()
        time.sleep(0.02)
    assert world.finish(process).code == 143
    assert [path for path in world.home.glob(".local/state/remit/checkouts/*") if path.is_dir()] == []


def test_no_test_command_is_a_skip_and_lint_still_counts(checking):
    checking.config["project"] = {"lint": ["! grep TODO cart.py"]}
    assert tests.check(subject(checking, FIX)).status == "skip"
    assert tests.check(subject(checking, {"cart.py": CART + "# TODO\n"})).status == "fail"


@pytest.mark.parametrize("command", ["python3 -m unittest", BY_EXIT_CODE])
@pytest.mark.parametrize(
    ("head", "options", "status"),
    [
        (FIX, {}, "pass"),
        ({"tax.py": "RATE = 1\n", "test_tax.py": "import tax\n" + TESTS}, {"kind": "feature"}, "pass"),
        ({"cart.py": FIXED}, {}, "fail"),
        ({"cart.py": FIXED, "test_more.py": TESTS}, {}, "fail"),
        ({"cart.py": FIXED}, {"inferred": True}, "note"),
        ({"cart.py": FIXED}, {"untestable": "Styling."}, "flag"),
        ({"cart.py": FIXED}, {"kind": "refactor"}, "skip"),
    ],
)
def test_fails_first(checking, command, head, options, status):
    checking.config["project"]["test"] = command
    assert fails_first.check(subject(checking, head, **options)).status == status


def test_a_test_that_was_red_is_proof_only_if_it_turns_green(checking):
    checking.commit({"test_cart.py": MORE_TESTS, "test_old.py": RED})
    assert fails_first.check(subject(checking, {"cart.py": CART + "# No fix.\n"})).status == "fail"
    assert fails_first.check(subject(checking, {"cart.py": FIXED})).status == "pass"


@pytest.mark.parametrize(
    "needy",
    [TESTS.replace("total([1, 2])", "total.rate"), "import cart\ncart.total.rate\n" + TESTS],
    ids=["to pass", "to load"],
)
def test_a_test_that_fails_only_for_want_of_another_file_is_no_proof(checking, monkeypatch, needy):
    monkeypatch.setattr(failures, "TRIES", 2)
    checking.commit({"test_cart.py": TESTS + "total.rate = 3\n"})
    change = subject(checking, {"cart.py": CART + "# No fix.\n", "test_needy.py": needy})
    assert fails_first.check(change).status == "fail"


SLOW_FILE = """
import pathlib
from cart import total

prepared = []

def runs_before(name):
    log = pathlib.Path("{stage}", name)
    before = log.read_text() if log.exists() else ""
    log.write_text(before + "x")
    return len(before)

def test_earlier():
    runs_before("earlier")
    prepared.append(1)

def test_new():
    assert {claim}
"""


@pytest.mark.parametrize(
    ("claim", "status", "runs_of_the_file"),
    [
        ("total([-1]) == 0", "pass", 2),
        ("runs_before('new') != 1", "fail", 2),
        ("prepared[0] and runs_before('new') != 1", "fail", 4),
    ],
    ids=["honest", "flaky", "flaky and needs the earlier test"],
)
def test_only_the_failing_tests_of_a_slow_file_are_repeated(checking, monkeypatch, claim, status, runs_of_the_file):
    monkeypatch.setattr(fails_first, "SLOW_FILE_SECONDS", 0)
    monkeypatch.setattr(failures, "TRIES", 3)
    checking.config["sandbox"]["read"] = [sys.prefix, sys.base_prefix]
    checking.config["project"] |= {
        "test": f"{sys.executable} -m pytest",
        "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    }
    files = {"cart.py": FIXED, "test_slow.py": SLOW_FILE.format(stage=checking.stage, claim=claim)}
    assert fails_first.check(subject(checking, files)).status == status
    assert len((checking.stage / "earlier").read_text()) == runs_of_the_file


def test_ctrl_c_ends_the_runs_that_were_started_ahead(checking):
    started, finished = checking.stage / "started", checking.stage / "finished"
    slow = f"import time\nopen('{started}', 'w')\ntime.sleep(30)\nopen('{finished}', 'w')\n"

    def interrupt():
        for _ in range(600):
            if started.exists():
                raise KeyboardInterrupt
            time.sleep(0.05)

    with pytest.raises(KeyboardInterrupt):
        run_checks(subject(checking, {"cart.py": FIXED, "test_slow.py": slow}), first=interrupt)
    assert not finished.exists()


def test_a_new_test_that_is_skipped_proves_nothing(checking):
    skipped = TESTS.replace("class Total", "@unittest.skip('later')\nclass Total")
    checking.commit({"test_old.py": skipped})
    found = fails_first.check(subject(checking, {"cart.py": FIXED, "test_new.py": skipped}))
    assert (found.status, found.paths) == ("flag", ("test_new.py",))


def test_a_new_projects_first_tests_must_pass(checking):
    checking.config["project"]["test"] = "sh run.sh"
    assert tests.check(subject(checking, {"run.sh": "exit 1"})).status == "fail"


def test_every_acceptance_command_must_pass(checking):
    found = accept.check(subject(checking, FIX, accept=("grep max cart.py", "echo missing; exit 3")))
    assert (found.status, found.output) == ("fail", "missing")
    assert accept.check(subject(checking, {"a.txt": ""}, accept=("grep max cart.py",))).status == "pass"

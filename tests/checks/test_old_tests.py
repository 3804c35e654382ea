import json
import tomllib

import pytest
from support.checking import subject
from support.world import CART, FIX, FIXED, MORE_TESTS, TESTS

from remit.checks import old_tests, renaming
from remit.rules.replies import Rename
from remit.toolchains.runners import configuration

DOUBLED = {"cart.py": CART.replace("sum", "2 * sum"), "test_cart.py": TESTS.replace(", 3)", ", 6)")}
SKIPPED = TESTS.replace("    def test_adds", "    @unittest.skip('later')\n    def test_adds")
BY_EXIT_CODE = "python3 -m unittest >/dev/null 2>&1"


def judge(world, files, *renames):
    return old_tests.check(subject(world, files, renames=tuple(Rename(old=old, new=new) for old, new in renames)))


@pytest.mark.parametrize(
    ("head", "status", "said"),
    [
        (FIX, "pass", "1 old test passed"),
        ({"test_cart.py": None, "test_moved.py": TESTS}, "pass", "1 old test passed"),
        ({"test_cart.py": TESTS.replace("class Total", "class Sums")}, "pass", "1 old test passed"),
        (DOUBLED, "flag", "1 old test failed on the new code: test_cart.py::Total::test_adds"),
        ({"test_cart.py": TESTS.replace("test_adds", "other")}, "flag", "1 old test no longer run"),
        ({"test_cart.py": SKIPPED}, "flag", "1 old test newly skipped"),
    ],
)
def test_old_tests_must_stay_and_pass(checking, head, status, said):
    found = judge(checking, head)
    assert (found.status, found.paths) == (status, ("test_cart.py",) * (status == "flag"))
    assert said in found.detail


@pytest.mark.parametrize(
    ("head", "status"), [(FIX, "pass"), (DOUBLED, "flag"), ({"test_cart.py": None, "test_new.py": MORE_TESTS}, "flag")]
)
def test_by_exit_code(checking, head, status):
    checking.config["project"]["test"] = BY_EXIT_CODE
    assert judge(checking, head).status == status


def test_what_cannot_be_judged_is_a_skip(checking):
    assert judge(checking, {"cart.py": DOUBLED["cart.py"]}).status == "skip"
    checking.config["project"]["test"] = BY_EXIT_CODE
    assert judge(checking, {"test_cart.py": MORE_TESTS}).status == "skip"
    checking.config["project"] = {}
    assert judge(checking, FIX).status == "skip"


def test_only_changed_test_files_run_again(checking):
    log = checking.stage / "log"
    checking.commit({"test_slow.py": f"open({str(log)!r}, 'a').write('x')\n" + TESTS})
    assert judge(checking, {"cart.py": FIXED}).status == "pass"
    assert log.read_text() == "xx", "only the base and the head run, which `tests` needs anyway"
    assert judge(checking, {"test_cart.py": MORE_TESTS}).status == "pass"
    assert log.read_text() == "xxx"


def test_a_failure_that_the_base_had_is_no_flag(checking):
    checking.commit({"test_cart.py": MORE_TESTS})
    assert judge(checking, {"test_cart.py": MORE_TESTS + "# Still red.\n"}).status == "pass"


@pytest.mark.parametrize(("kind", "status"), [("fix", "flag"), ("test", "note")])
def test_a_red_test_that_is_edited_until_it_passes(checking, kind, status):
    checking.commit({"test_cart.py": MORE_TESTS})
    edited = {"test_cart.py": MORE_TESTS.replace("[-1]), 0", "[-1]), -1")}
    assert old_tests.check(subject(checking, edited, kind)).status == status


def test_a_failure_is_believed_only_the_second_time(checking):
    mark = str(checking.stage / "tried")
    flaky = f"import cart, os\nif 'max' in open('cart.py').read() and not os.path.exists({mark!r}):\n"
    checking.commit({"test_cart.py": f"{flaky}    open({mark!r}, 'w')\n    raise OSError\n{TESTS}"})
    found = judge(checking, FIX)
    assert (found.status, found.detail[:5]) == ("note", "flaky")


def test_old_data_and_the_old_makefile_are_used(checking):
    checking.provide("make")
    checking.config["project"]["test"] = "make test"
    checking.commit({"Makefile": "test:\n\tgrep -f tests/wanted cart.py\n", "tests/wanted": "sum\n"})
    assert judge(checking, {"cart.py": "min\n", "tests/wanted": "min\n"}).paths == ("tests/wanted",)
    assert judge(checking, {"cart.py": "max\n", "Makefile": "test:\n\t@:\n"}).paths == ("Makefile",)


def test_rusts_inline_tests_go_onto_the_new_source(checking):
    source = "fn f() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    // wants 1\n}\n"
    checking.config["project"]["test"] = 'grep "{ $(sed -n "s/.*wants //p" *.rs) }" *.rs'
    checking.commit({"lib.rs": source})
    assert judge(checking, {"lib.rs": source.replace("1", "2")}).paths == ("lib.rs",)


def test_a_declared_rename_needs_no_alias(checking):
    renamed = {
        "cart.py": None,
        "basket.py": CART.replace("total", "amount"),
        "test_cart.py": MORE_TESTS.replace("[-1]), 0", "[]), 0")
        .replace("from cart", "from basket")
        .replace("total", "amount")
        .replace("Total", "Amount"),
    }
    assert judge(checking, renamed).status == "flag"
    checking.git("reset", "--hard", "HEAD^")
    assert judge(checking, renamed, ("total", "amount"), ("cart.py", "basket.py")).status == "pass"


@pytest.mark.parametrize(
    ("old", "new"), [("3", "6"), ("assertEqual", "assertNotEqual"), ("ValueError", "KeyError"), ("sum", "max")]
)
def test_a_rename_must_be_of_a_name_that_the_source_defined(checking, old, new):
    source = "assertEqual = 3\n\n\ndef total(prices):\n    raise ValueError(sum(prices))\n"
    checking.commit({"cart.py": source})
    change = subject(checking, {"cart.py": source.replace(old, new)}, renames=(Rename(old=old, new=new),))
    assert renaming.of(change) == renaming.Renaming((), (f"{old}={new}",))


def test_a_rename_changes_no_expected_value_and_merges_no_names():
    rename = renaming.Renaming((("red", "blue"),)).code
    before = 'patch("paint.red")\nassert red() == "red" != reddish\n'
    assert rename("test_a.py", before) == 'patch("paint.blue")\nassert blue() == "red" != reddish\n'
    assert rename("test_a.py", "assert red == blue\n") == "assert red == blue\n"
    assert rename("a.snap", "red") == "red"


def test_the_runners_settings_go_back_and_the_dependencies_stay():
    old = '[project]\ndependencies = ["a"]\n[tool.pytest.ini_options]\naddopts = "-q"\n'
    new = old.replace('"a"', '"b"')
    assert configuration.restored("pyproject.toml", old, new) == new
    assert tomllib.loads(configuration.restored("pyproject.toml", old, new.replace("-q", "-k x"))) == tomllib.loads(new)

    old, new = "[options]\na = 1\n[tool:pytest]\nx = 1\n", "[tool:pytest]\nx = 2\n[options]\na = 2\n"
    assert configuration.restored("setup.cfg", old, new) == "[options]\na = 2\n\n[tool:pytest]\nx = 1\n"

    old = {"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}
    new = {"scripts": {"test": "true", "pretest": "rm *", "go": "x"}, "dependencies": {"a": "2"}, "jest": {}}
    mixed = json.loads(configuration.restored("web/package.json", json.dumps(old), json.dumps(new)))
    assert mixed == {"scripts": {"test": "jest", "go": "x"}, "dependencies": {"a": "2"}}
    assert configuration.restored("pytest.ini", None, "[pytest]\n") is None

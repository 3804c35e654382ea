"""A test that says nothing must never excuse a change."""

import json
import sys

import pytest
from support import postgres
from support.by_hand import BROKEN, REWORDED, Owner
from support.world import CART, FIXED, TESTS, builds, item, plans

IDLE = "import unittest\n\n\nclass Idle(unittest.TestCase):\n    def test_loads(self):\n        import cart\n"


def guarded(condition):
    """The only test of the cart's sum is skipped unless this holds."""
    imports = "import os, pathlib, socket, subprocess\n"
    return imports + TESTS.replace("class Total", f"@unittest.skipUnless({condition}, 'not here')\nclass Total")


def with_guarded_test(owner, condition, **more):
    files = {"cart.py": CART, "test_idle.py": IDLE, "test_cart.py": guarded(condition)}
    owner.commit(files | {".gitignore": "__pycache__/\n/local*\n"} | more)


def test_what_is_skipped_for_the_owner_too_is_named_and_is_a_caveat(world):
    with_guarded_test(world, "False")
    world.script(lead=plans(item(kind="chore")), builder=builds({"cart.py": REWORDED}))
    done = world.run("--without", "contrarian")
    assert done.code == 0
    assert [text for text in done.item["caveats"] if "test_cart.py::Total::test_adds" in text and "no evidence" in text]


def test_what_the_project_always_skips_elsewhere_is_no_caveat(world):
    with_guarded_test(world, "False", **{"till.py": "OPEN = 9\n"})
    world.script(lead=plans(item(kind="chore", paths=["till.py"])), builder=builds({"till.py": "OPEN = 8\n"}))
    done = world.run("--without", "contrarian")
    assert (done.code, [text for text in done.item["caveats"] if "no evidence" in text]) == (0, [])


@pytest.mark.parametrize(
    ("condition", "advice", "table", "mend"),
    [
        ("os.path.exists('local.ini')", 'copy = ["local.ini"]', "project", {"copy": ["local.ini"]}),
        ("'SHOP' in os.environ", "env = { SHOP = ", "project", {"env": {"SHOP": "open"}}),
        ("not os.environ.get('CI')", 'env = { CI = "" }', "project", {"env": {"CI": ""}}),
        ("(pathlib.Path.home() / '.config/shop').exists()", '/.config/shop"]', "sandbox", {"read": ["~/.config/shop"]}),
        ("os.path.exists('../prices/list')", '/prices"]', "sandbox", {"read": ["../prices"]}),
    ],
)
def test_what_only_a_checkout_lacks_is_named_with_the_line_that_mends_it(owner, condition, advice, table, mend):
    with_guarded_test(owner, condition)
    owner.write(
        {"local.ini": "", "local.txt": "", "../.config/shop/a": "", "../.config/bank": "", "../prices/list": ""}
    )
    owner.env |= {"SHOP": "open", "OTHER": "1"}
    stopped = owner.checks({"cart.py": BROKEN})
    assert stopped.code == 2
    assert advice in stopped.error
    assert "test_cart.py::Total::test_adds" in stopped.error
    assert not {"local.txt", "OTHER", "bank"} & set(stopped.error.replace('"', " ").replace("/", " ").split())
    owner.config[table] |= mend
    assert owner.checks({"cart.py": BROKEN}).code == 1


def test_two_things_that_are_needed_together_are_both_named_and_can_be_withheld(owner):
    with_guarded_test(owner, "os.path.exists('local.ini') and 'SHOP' in os.environ")
    owner.write({"local.ini": ""})
    owner.env["SHOP"] = "sk-live-1234567890"
    stopped = owner.checks({"cart.py": REWORDED})
    assert ('withhold = ["SHOP", "local.ini"]' in stopped.error, "sk-live" in stopped.out + stopped.err) == (
        True,
        False,
    )
    owner.config["project"]["withhold"] = ["SHOP", "local.ini"]
    done = owner.checks({"cart.py": REWORDED})
    assert (done.code, done.tests["status"]) == (0, "note")


def test_tests_that_a_checkout_does_not_even_find(owner):
    hidden = "import os\n" + TESTS + "\n\nif not os.path.exists('local.db'):\n    del Total\n"
    with_guarded_test(owner, "True", **{"test_cart.py": hidden})
    owner.write({"local.db": ""})
    assert 'copy = ["local.db"]' in owner.checks({"cart.py": BROKEN}).error


def test_a_run_stops_before_any_seat(world):
    with_guarded_test(world, "os.path.exists('local.ini')")
    world.write({"local.ini": ""})
    assert (world.run().code, world.seats()) == (2, [])


def test_a_real_postgres_is_reached_only_through_services(owner):
    programs = postgres.programs()
    data = owner.folder / "data"
    options = "-k '' -c listen_addresses=127.0.0.1 -c fsync=off"
    other = f"{sys.executable} -m http.server 8000 --bind 127.0.0.1 >/dev/null 2>&1 &"
    owner.runs_beside(
        f"{other} [ -d {data} ] || {programs}/initdb -D {data} --auth=trust --username=shop --no-sync >&2; "
        f'rm -f {data}/postmaster.pid; {programs}/pg_ctl -D {data} --wait --log {data}.log -o "{options}" start'
    )
    psql = f"['{programs}/psql', '-h', 'localhost', '-U', 'shop', '-d', 'postgres', '-c', 'select 1']"
    with_guarded_test(owner, f"subprocess.run({psql}, capture_output=True).returncode == 0")
    stopped = owner.checks({"cart.py": BROKEN})
    assert (stopped.code, "services = [5432]" in stopped.error, "8000" in stopped.error) == (2, True, False)

    owner.config["project"]["services"] = [5432]
    assert owner.checks({"cart.py": BROKEN}).tests["detail"] == "1 new failure: test_cart.py::Total::test_adds"
    nothing_else = "import socket\nassert socket.socket().connect_ex(('127.0.0.1', 8000)) != 0\n"
    assert owner.checks({"cart.py": nothing_else + REWORDED}).tests["detail"] == "2 tests passed"

    owner.runs_beside("true")
    owner.commit({"README.md": "A shop.\n"})
    assert "Nothing listens on port 5432" in owner.checks({"cart.py": BROKEN}).error


def test_a_missing_module_with_no_environment_in_sight(owner):
    needs = {"test_cart.py": "import rates\n" + TESTS, "requirements-dev.txt": "rates\n"}
    with_guarded_test(owner, "True", **needs)
    stopped = owner.checks({"cart.py": BROKEN})
    assert (stopped.code, "lacks rates" in stopped.error, "Activate" in stopped.error) == (2, True, True)


def test_an_environment_that_goes_during_a_run_parks_the_item(world):
    packages = Owner.makes_a_venv(world)
    (packages / "rates.py").write_text("")
    world.commit({"test_cart.py": "import rates\n" + TESTS, "test_idle.py": IDLE, "requirements.txt": "rates\n"})
    world.config["project"]["test"] = "python -m unittest"
    world.script(builder=builds({"cart.py": FIXED}, sh='touch "$STAGE/at-built"; sleep 2'))
    run = world.start_run()
    world.reached("built")
    (world.root / ".venv").rename(world.folder / "gone")
    done = world.finish(run)
    assert (done.item["state"], len(world.seats("builder"))) == ("parked", 1)
    assert "fails on the base too" not in json.dumps(done.json)
    assert "python: command not found" in done.item["why"]


def flaky(body):
    """It fails on its first run, and on every third after that."""
    return (
        "import os, pathlib, unittest\nfrom cart import total\n\n\nclass Flaky(unittest.TestCase):\n"
        "    def test_it(self):\n        runs = pathlib.Path(os.environ['STAGE'], 'runs')\n"
        "        before = runs.read_text() if runs.exists() else ''\n        runs.write_text(before + 'x')\n"
        f"        self.assertTrue(len(before) % 3 and {body})\n"
    )


@pytest.mark.parametrize(("code", "status"), [(BROKEN, "fail"), (REWORDED, "pass note")])
def test_a_flaky_test_that_fails_on_the_base_still_catches_a_break(owner, code, status):
    owner.commit({"cart.py": CART, "test_idle.py": IDLE, "test_flaky.py": flaky("total([1, 2]) == 3")})
    owner.config["project"]["env"] = {"STAGE": str(owner.stage)}
    assert owner.checks({"cart.py": code}).tests["status"] in status.split()


@pytest.mark.parametrize("runs_before", [0, 1, 2])
def test_a_flaky_test_does_not_prove_a_fix(owner, runs_before):
    owner.commit({"cart.py": CART, "test_cart.py": TESTS})
    owner.config["project"]["env"] = {"STAGE": str(owner.stage)}
    (owner.stage / "runs").write_text("x" * runs_before)
    done = owner.checks({"cart.py": REWORDED, "test_flaky.py": flaky("True")}, "--kind", "fix")
    assert done.checks["fails-first"]["status"] == "fail"


def test_a_red_test_that_fails_in_another_way_is_a_new_failure(owner):
    owner.commit({"cart.py": CART, "test_idle.py": IDLE, "test_cart.py": TESTS.replace(", 3)", ", 4)")})
    same = owner.checks({"cart.py": "\n\n" + REWORDED})
    assert (same.code, same.tests["status"]) == (0, "note")
    assert "test_cart.py::Total::test_adds" in same.tests["detail"]
    assert "failed both with the change and without it" not in same.checks["fails-first"]["detail"]
    other = owner.checks({"cart.py": BROKEN})
    assert (other.code, "in another way" in other.tests["detail"]) == (1, True)


def test_a_message_that_differs_in_each_run_is_no_new_failure(owner):
    varying = "import random\n" + TESTS.replace(", 3)", ", random.random())")
    owner.commit({"cart.py": CART, "test_idle.py": IDLE, "test_cart.py": varying})
    assert owner.checks({"cart.py": REWORDED}).tests["status"] == "note"


def test_more_failing_subtests_of_a_red_test(owner):
    cases = (
        "for n in (1, 2, 9):\n            with self.subTest(n=n):\n                self.assertEqual(total([n]), n % 9)"
    )
    owner.commit(
        {
            "cart.py": CART,
            "test_idle.py": IDLE,
            "test_cart.py": TESTS.replace("self.assertEqual(total([1, 2]), 3)", cases),
        }
    )
    assert owner.checks({"cart.py": "def total(prices):\n    return 9\n"}).code == 1


def node_test(title, check):
    test = f"require('node:test')({title}, () => require('node:assert').ok({check}))\n"
    return "const { add } = require('../add.js')\n" + test


ADD = "exports.add = (a, b) => a + b\n"


def with_node(owner, files, script="node --test"):
    owner.has("node", "npm")
    manifest = json.dumps({"scripts": {"test": script}})
    owner.commit({"package.json": manifest, "add.js": ADD, ".gitignore": "node_modules\n"} | files)


def test_two_tests_of_one_name_are_two_tests(owner):
    both = {"test/a.test.js": node_test("'works'", "false"), "test/b.test.js": node_test("'works'", "add(1, 2) === 3")}
    with_node(owner, both | {"test/c.test.js": node_test("'loads'", "add")})
    done = owner.checks({"add.js": ADD.replace("+", "-")})
    assert (done.code, done.tests["detail"]) == (1, "1 new failure: test/b.test.js::works")


def test_titles_that_change_lose_no_test(owner):
    kept = node_test("'adds'", "add(1, 2) === 3")
    kept = kept.replace("require('node:test')(", "const test = require('node:test')\ntest(")
    with_node(owner, {"test/a.test.js": node_test("`at ${process.hrtime.bigint()}`", "add"), "test/b.test.js": kept})
    assert owner.checks({"test/b.test.js": kept.replace("'adds'", "'sums'")}).checks["old-tests"]["status"] == "pass"
    swapped = kept.replace("'adds'", "'sums'").replace("add(1, 2) === 3", "add")
    flag = owner.checks({"test/b.test.js": swapped}).checks["old-tests"]
    assert (flag["status"], flag["paths"]) == ("flag", ["test/b.test.js"])


@pytest.mark.parametrize(("formatter", "found"), [("prettier", "survived"), ("tidy", "for layout alone")])
def test_a_formatter_kills_no_mutant(owner, formatter, found):
    with_node(owner, {"test/a.test.js": node_test("'loads'", "add")}, f"{formatter} add.js && node --test")
    changed = ADD.replace("a + b", "b + a")
    owner.write({f"node_modules/.bin/{formatter}": "#!/bin/sh\n[ $(wc -l <$1) = 1 ] && grep -q '[ab] + [ab]$' $1\n"})
    (owner.root / f"node_modules/.bin/{formatter}").chmod(0o755)
    owner.has("wc").config["limits"]["mutant_seconds"] = 100
    assert found in owner.checks({"add.js": changed}).checks["mutants"]["detail"]


def test_a_change_to_code_with_no_tests_is_no_pass(owner):
    owner.commit({"cart.py": CART, "README.md": "A cart.\n"})
    done = owner.checks({"cart.py": BROKEN})
    assert (done.code, "Set test under [project]" in done.tests["detail"]) == (3, True)
    assert owner.checks({"README.md": "The cart.\n"}).code == 0
    assert owner.checks({"cart.py": BROKEN}, "--accept", "tests").code == 0
    owner.config["project"]["test"] = ""
    assert owner.checks({"cart.py": BROKEN}).code == 0


def test_a_change_in_a_language_that_no_test_loads_is_no_pass(owner):
    owner.commit({"cart.py": CART, "test_cart.py": TESTS, "web/add.js": ADD})
    alone = owner.checks({"web/add.js": ADD.replace("+", "-")})
    assert (alone.code, "no test loads the JavaScript" in alone.tests["detail"]) == (3, True)
    both = owner.checks({"web/add.js": ADD.replace("+", "-"), "cart.py": REWORDED})
    assert (both.code, both.tests["status"], "web/add.js" in both.tests["detail"]) == (0, "note", True)


def test_a_python_path_into_another_working_tree_leads_to_the_checkout(owner):
    owner.commit({"lib/cart.py": CART, "test_cart.py": TESTS})
    owner.git("worktree", "add", "--quiet", str(owner.home / "linked"))
    owner.env["PYTHONPATH"] = str(owner.root / "lib")
    assert owner.checks({"lib/cart.py": BROKEN}, cwd=owner.home / "linked").code == 1


def test_tests_that_load_a_copy_are_refused_under_bubblewrap_too(owner):
    owner.commit({"lib/cart.py": CART, "test_cart.py": TESTS})
    (owner.makes_a_venv() / "cart.py").write_text(CART)
    stopped = owner.checks({"lib/cart.py": BROKEN})
    assert (stopped.code, "test_cart.py imports cart" in stopped.error) == (2, True)


def test_the_proof_is_made_once(owner):
    counting = "import os\nopen(os.environ['STAGE'] + '/runs', 'a').write('x')\n"
    owner.commit({"cart.py": CART, "test_cart.py": counting + TESTS})
    owner.config["project"]["env"] = {"STAGE": str(owner.stage)}
    owner.checks({"cart.py": REWORDED}, "--kind", "refactor")
    first = len((owner.stage / "runs").read_text())
    owner.checks({"cart.py": REWORDED + "\n"}, "--kind", "refactor")
    assert (first, len((owner.stage / "runs").read_text())) == (3, 4)


def test_doctor_compares_with_the_owners_own_run_only_when_asked(owner):
    with_guarded_test(owner, f"os.path.exists({str(owner.folder / 'far/away')!r})")
    owner.write({"../../far/away": ""})
    plain = owner.remit("doctor")
    assert (plain.code, "Ready for remit check" in plain.out) == (0, True)
    compared = owner.remit("doctor", "--outside")
    assert (compared.code, "test_adds: pass for you, skip in a checkout" in " ".join(compared.out.split())) == (2, True)


ADDS = "from cart import total\n\n\ndef test_adds():\n    assert total([1, 2]) == 3\n"
LOADS = "def test_loads():\n    import cart\n"


def with_pytest(owner, files):
    owner.commit({"setup.cfg": "", "cart.py": CART, ".gitignore": "__pycache__/\n.venv\n"} | files)
    owner.makes_a_venv("pytest")


def test_a_break_that_makes_a_whole_file_skip_has_lost_its_tests(owner):
    optional = "import pytest\n\npytest.importorskip('fast')\n" + ADDS
    with_pytest(owner, {"fast.py": "", "test_fast.py": optional, "test_idle.py": LOADS})
    done = owner.checks({"fast.py": "import misspelt\n"})
    assert (done.code, done.checks["old-tests"]["detail"]) == (3, "1 old test no longer run: test_fast.py::test_adds")


def test_an_old_failure_does_not_excuse_a_new_crash(owner):
    owner.commit({"cart.py": CART, "test_idle.py": IDLE, "test_cart.py": TESTS.replace(", 3)", ", 4)")})
    done = owner.checks({"cart.py": "import atexit, os\natexit.register(os._exit, 70)\n" + CART})
    assert (done.code, "exits 70" in done.tests["detail"]) == (1, True)


def test_tests_that_the_written_command_leaves_out_run_too_if_they_pass(owner):
    makefile = "test-unit:\n\tpytest tests/unit\ntest-integration:\n\tpytest tests/integration\n"
    with_pytest(owner, {"Makefile": makefile, "tests/unit/test_idle.py": LOADS, "tests/integration/test_cart.py": ADDS})
    assert owner.checks({"cart.py": BROKEN}).code == 1


def test_tests_that_are_red_only_under_the_written_command_still_catch_a_break(owner):
    tox = "[testenv]\nsetenv = SHOP=ci\ncommands = python -m unittest\n"
    only_in_ci = "import os\n" + TESTS.replace("self.assertEqual", "assert not os.getenv('SHOP'); self.assertEqual")
    owner.commit({"tox.ini": tox, "cart.py": CART, "test_idle.py": IDLE, "test_cart.py": only_in_ci})
    assert owner.checks({"cart.py": BROKEN}).code == 1


def test_warnings_stay_errors(owner):
    tox = "[testenv]\ncommands = python -W error::DeprecationWarning -m unittest\n"
    owner.commit({"tox.ini": tox, "cart.py": CART, "test_cart.py": TESTS})
    warns = "import warnings\n" + REWORDED.replace("return", "warnings.warn('old', DeprecationWarning); return")
    assert owner.checks({"cart.py": warns}).tests["detail"] == "1 new failure: test_cart.py::Total::test_adds"


def test_the_doctests_beside_the_runner_count(owner):
    makefile = "test:\n\tpython -m unittest\n\tpython -m doctest README.md\n"
    readme = ">>> from cart import total\n>>> total([1, 2])\n3\n"
    owner.commit({"Makefile": makefile, "README.md": readme, "cart.py": CART, "test_idle.py": IDLE})
    assert owner.checks({"cart.py": REWORDED}).code == 0
    done = owner.checks({"cart.py": BROKEN})
    assert (done.code, "exits 1, and passes on the base" in done.tests["detail"]) == (1, True)


def test_a_red_test_in_one_package_does_not_keep_the_next_from_running(owner):
    files = {"package.json": '{"workspaces": ["a", "b"]}'}
    for name, check in (("a", "false"), ("b", "add(1, 2) === 3")):
        files[f"{name}/package.json"] = json.dumps({"name": name, "scripts": {"test": "node --test"}})
        files |= {f"{name}/add.js": ADD, f"{name}/test/add.test.js": node_test("'adds'", check)}
    owner.has("node", "npm").commit(files)
    honest = owner.checks({"b/add.js": ADD + "\n"})
    assert (honest.code, honest.tests["status"]) == (0, "note")
    assert owner.checks({"b/add.js": ADD.replace("+", "-")}).tests["detail"].startswith("1 new failure: b/test")


def test_a_workspace_member_that_testpaths_leaves_out_is_tested_in_the_roots_environment(owner):
    root = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
    member = {"libs/a/pyproject.toml": "", "libs/a/sums.py": CART, "libs/a/test_sums.py": ADDS.replace("cart", "sums")}
    with_pytest(owner, member | {"pyproject.toml": root, "tests/test_idle.py": LOADS})
    assert owner.checks({"libs/a/sums.py": BROKEN}).tests["detail"] == "1 new failure: libs/a/test_sums.py::test_adds"

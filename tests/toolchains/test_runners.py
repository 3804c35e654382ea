"""Each runner, for real, on a tiny project."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from remit.toolchains import detection, runners
from remit.toolchains.base import Owner
from remit.toolchains.folder import Folder

NODE_MODULES = Path(__file__).parents[2] / ".tools" / "node_modules"
KEPT = ("HOME", "CARGO_HOME", "RUSTUP_HOME", "GOCACHE", "GOROOT")


class Project:
    def __init__(self, folder):
        self.root = folder / "the project"
        self.scratch = folder

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def javascript(self, script, files, folder="."):
        self.write({f"{folder}/package.json": json.dumps({"scripts": {"test": script}}), **files})
        modules = self.root / folder / "node_modules"
        modules.mkdir()
        for name in (".bin", "vitest", "ava", "tape"):
            (modules / name).symlink_to(NODE_MODULES / name)

    def read(self, path):
        return (self.root / path).read_text() if (self.root / path).is_file() else None

    def detect(self):
        files = [str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file()]
        owner = Owner(self.root, self.scratch, {"PATH": os.environ["PATH"]}, [], lambda argv, folder: None, True)
        [suite] = detection.suites(Folder(files, self.read), owner, None).suites
        return suite.commands[0].text

    def run(self, command):
        self.root.mkdir(exist_ok=True)
        reports = tempfile.mkdtemp(prefix="the reports", dir=self.scratch)
        ready = runners.instrument(command, self.read, reports)
        for name, text in ready.files.items():
            Path(reports, name).write_text(text)
        env = {name: os.environ[name] for name in KEPT if name in os.environ} | ready.env
        env |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "CI": "true", "REMIT_REPORTS": reports}
        env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "npm_config_update_notifier": "false", "GOPROXY": "off"}
        done = subprocess.run(
            ["sh", "-c", ready.command],
            cwd=self.root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        print(ready.command, done.stdout, sep="\n")
        self.code, self.output = done.returncode, done.stdout
        self.first_lines = "\n".join(runners.excerpt(self.output, 6000).split("\n")[:15])
        self.reason = runners.did_not_run(self.code, self.output)
        return runners.collect(done.stdout, Path(reports), str(self.root))

    def only(self, command, *files):
        return self.run(runners.for_files(command, self.read, files))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


PYTEST = {
    "tests/test_a.py": """
import pytest
from base import Base
def test_fails():
    print("=== RUN   TestX\\n--- FAIL: TestX (0.00s)\\nFAIL\\tpkg\\t0.1s")
    assert False
@pytest.mark.parametrize("x", ["a.b/c::d"])
def test_passes(x): pass
@pytest.mark.skip
def test_skips(): pass
class TestChild(Base): pass
""",
    "tests/base.py": "class Base:\n    def test_inherited(self): pass",
    "tests/test_broken.py": "import missing",
}


def test_pytest_gives_node_ids_and_goes_past_errors(project):
    project.write(PYTEST)
    results = project.run(project.detect() + " -x")
    assert results.tests == {
        "tests/test_a.py::test_fails": "fail",
        "tests/test_a.py::test_passes[a.b/c::d]": "pass",
        "tests/test_a.py::test_skips": "skip",
        "tests/test_a.py::TestChild::test_inherited": "pass",
        "tests/test_broken.py": "fail",
    }
    assert results.files == {test: test.split("::")[0] for test in results.tests}
    assert results.reasons == {
        "tests/test_a.py::test_fails": "assert False",
        "tests/test_a.py::test_skips": "unconditional skip",
        "tests/test_broken.py": "ModuleNotFoundError: No module named 'missing'",
    }
    assert results.complete
    assert project.reason is None


def test_pytest_names_a_module_that_is_skipped_or_a_broken_conftest(project):
    project.write({"test_a.py": "import pytest\npytest.importorskip('missing')"})
    results = project.run("pytest")
    assert results.tests == {"test_a.py": "skip"}
    assert results.reasons["test_a.py"] == "could not import 'missing': No module named 'missing'"
    project.write({"conftest.py": "import missing"})
    results = project.run("pytest")
    assert results.reasons == {"conftest.py": "ModuleNotFoundError: No module named 'missing'"}
    assert not results.complete


SUBTESTS = {
    "pytest": ("test_a.py", "def test_a(subtests):\n for n in range(40):\n  with subtests.test(n=n): assert n >= RED"),
    "pytest -q": (
        "test_a.py",
        "import unittest\nclass T(unittest.TestCase):\n def test_a(self):\n"
        "  for n in range(40):\n   with self.subTest(n=n): self.assertTrue(n >= RED)",
    ),
    "node --test": (
        "a.test.js",
        'require("node:test")("a", async (t) => { for (let n = 0; n < 40; n++)'
        ' await t.test("same", () => require("assert").ok(n >= RED)) })',
    ),
}


@pytest.mark.parametrize("command", SUBTESTS)
def test_one_more_failing_subtest_shows(project, command):
    file, text = SUBTESTS[command]
    seen = []
    for red in ("30", "31"):
        project.write({file: text.replace("RED", red)})
        seen.append(project.run(f"PYTHONDONTWRITEBYTECODE=1 {command}").reasons)
    counts = [re.findall(r"^(\d+) failures", "\n".join(reasons.values())) for reasons in seen]
    assert seen[0].keys() < seen[1].keys() or int(counts[0][0]) + 1 == int(counts[1][0])


@pytest.mark.parametrize(
    ("recipe", "complete"),
    [("pytest", True), ("pytest -x", False), ("pytest -q -k skips; pytest -q", False)],
)
def test_pytest_behind_make(project, recipe, complete):
    project.write({**PYTEST, "Makefile": f"test:\n\t{recipe}\n"})
    results = project.run("make test")
    assert (results.tests["tests/test_broken.py"], results.complete) == ("fail", complete)


@pytest.mark.parametrize("leave", ["import os; os._exit(0)", "import pytest; pytest.exit('bye', 0)"])
def test_pytest_that_exits_early_with_0_is_incomplete(project, leave):
    project.write({"test_a.py": f"def test_a(): {leave}"})
    assert not project.run("pytest -q").complete
    assert project.code == 0


def test_pytest_in_two_folders(project):
    test = "def test_a(): pass"
    project.write({"one/pytest.ini": "", "one/test_a.py": test, "two/pyproject.toml": "", "two/t/test_a.py": test})
    results = project.run("pytest one && cd two && pytest")
    assert results.tests == {"one/test_a.py::test_a": "pass", "two/t/test_a.py::test_a": "pass"}
    assert results.complete


def test_a_chain_that_breaks_off_is_incomplete(project):
    project.write({"test_a.py": "def test_a(): assert False"})
    results = project.run("pytest && echo lint")
    assert (results.tests, results.complete, project.code) == ({"test_a.py::test_a": "fail"}, False, 1)


def test_pytest_for_awkward_file_names(project):
    project.write({**PYTEST, "-a b_test.py": "def test_a(): pass"})
    assert project.only("pytest -q tests", "-a b_test.py").tests == {"-a b_test.py::test_a": "pass"}


def test_pytest_without_its_junit_plugin_still_runs(project):
    project.write({"pytest.ini": "[pytest]\naddopts = -p no:junitxml", "test_a.py": "def test_a(): pass"})
    assert (project.run("pytest"), project.code) == (None, 0)


def test_junit_that_the_command_writes_itself(project):
    project.write({"test_a.py": "def test_a(): pass"})
    assert project.run('pytest --junitxml="$REMIT_REPORTS/deep/own.xml"').tests == {"test_a::test_a": "pass"}


UNITTEST = '''
import sys, unittest, thing
class T(unittest.TestCase):
    def test_fails(self): self.fail()
    def test_passes(self):
        """Has a description."""
        print("noise", file=sys.stderr)
    @unittest.skip("why")
    def test_skips(self): pass
    def test_sub(self):
        for n in (0, 1):
            with self.subTest(n=n): self.assertTrue(n)
class U(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_never(self): pass
'''


@pytest.mark.parametrize("package", [{}, {"tests/__init__.py": ""}])
def test_unittest_in_a_src_layout(project, package):
    files = {"src/thing/__init__.py": "", "tests/test_a.py": UNITTEST, "tests/test_broken.py": "import missing"}
    project.write(files | package)
    command = project.detect()
    expected = {
        "tests/test_a.py::T::test_fails": "fail",
        "tests/test_a.py::T::test_passes": "pass",
        "tests/test_a.py::T::test_skips": "skip",
        "tests/test_a.py::T::test_sub": "fail",
        "tests/test_a.py::T::test_sub (n=0)": "fail",
        "tests/test_a.py::U::setUpClass": "fail",
    }
    results = project.run(command + " -f")
    assert results.tests == expected | {"tests/test_broken.py": "fail"}
    assert results.complete
    assert project.reason is None
    assert results.reasons == {
        "tests/test_a.py::T::test_fails": "AssertionError: None",
        "tests/test_a.py::T::test_skips": "why",
        "tests/test_a.py::T::test_sub": "(n=0)",
        "tests/test_a.py::T::test_sub (n=0)": "AssertionError: 0 is not true",
        "tests/test_a.py::U::setUpClass": "OSError",
        "tests/test_broken.py": "ModuleNotFoundError: No module named 'missing'",
    }
    assert project.only(command, "tests/test_a.py").tests == expected
    assert project.only(command, "tests/test_broken.py").tests == {"tests/test_broken.py": "fail"}
    assert project.only(command, "tests/test_a.py", "tests/test_broken.py") == results


def test_unittest_finds_nested_folders_that_are_not_packages(project):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass"
    project.write({"tests/unit/test_a.py": test, "tests/system/b_test.py": test})
    results = project.run(project.detect())
    assert (list(results.tests.values()), results.complete) == (["pass", "pass"], True)


def test_unittest_that_exits_early(project):
    project.write({"test_a.py": "import os, unittest\nclass T(unittest.TestCase):\n    def test_a(self): os._exit(0)"})
    results = project.run("python -m unittest")
    assert (results.tests, results.complete) == ({"test_a.py::T::test_a": "fail"}, False)


SUITE = """
describe("group", () => {
  it("fails", () => { throw new Error("the reason") })
  it("passes", () => { process.stdout.write("no newline") })
  it("passes", () => {})
  it.skip("skips", () => {})
})
"""
OUTCOMES = {"fails": "fail", "passes": "pass", "skips": "skip"}
IN_GROUP = {f"group > {name}": outcome for name, outcome in (OUTCOMES | {"passes #2": "pass"}).items()}


def in_file(file, tests):
    return {f"{file}::{test}": outcome for test, outcome in tests.items()}


@pytest.mark.parametrize(
    "script",
    [
        "node --test test/*.js",
        "node --test --test-reporter=dot",
        "NODE_OPTIONS=--no-warnings node --test",
        "node --test --test-reporter tap --test-reporter-destination log",
    ],
)
def test_node(project, script):
    head = 'const { describe, it } = require("node:test")\n'
    other = head + 'it("other # one", () => {})'
    project.javascript(
        script, {"test/a.js": head + SUITE, "test/broken.js": "require('missing')", "test/b c.js": other}
    )
    results = project.run(project.detect())
    other = {"test/b c.js::other # one": "pass"}
    assert results.tests == in_file("test/a.js", IN_GROUP | {"group": "fail"}) | other | {"test/broken.js": "fail"}
    assert results.files == {test: test.split("::")[0] for test in results.tests}
    assert results.reasons["test/a.js::group > fails"] == "Error: the reason"
    assert results.reasons["test/broken.js"] == "Error: Cannot find module 'missing'"
    assert results.complete
    assert project.code == 1
    if "NODE_OPTIONS" in script:
        assert runners.for_files("npm test", project.read, ["test/b c.js"]) is None
    else:
        assert project.only("npm test", "test/b c.js").tests == other


def test_node_that_a_test_starts_is_left_alone(project):
    inner = "spawnSync('node', ['--test', 'inner.js'], { env: { ...process.env, NODE_TEST_CONTEXT: undefined } })"
    head = "const test = require('node:test'), { spawnSync } = require('child_process')\n"
    project.write({"a.test.js": f"{head}test('outer', () => {inner})", "inner.js": f"{head}test('inner', () => {{}})"})
    assert project.run("node --test").tests == {"a.test.js::outer": "pass"}


def test_node_behind_make(project):
    head = 'const { describe, it } = require("node:test")\n'
    project.write({"a.test.js": head + SUITE, "Makefile": "test:\n\tnode --test --test-reporter=tap"})
    results = project.run("make test")
    assert results.tests == IN_GROUP | {"group": "fail"}
    assert "the reason" in results.reasons["group > fails"]


@pytest.mark.parametrize("script", ["jest --bail -i", "vitest run --globals"])
def test_jest_and_vitest(project, script):
    files = {"a.test.js": SUITE, "broken.test.js": "require('missing')", "-b c.test.js": 'it("other", () => {})'}
    project.javascript(script, {f"web/{name}": text for name, text in files.items()}, "web")
    results = project.run("cd web && npm test")
    expected = in_file("web/a.test.js", IN_GROUP)
    other = {"web/-b c.test.js::other": "pass"}
    assert results.tests == expected | other | {"web/broken.test.js": "fail"}
    assert results.files == {test: test.split("::")[0] for test in results.tests}
    assert results.complete
    assert results.reasons["web/a.test.js::group > fails"] == "Error: the reason"
    assert "Cannot find module 'missing'" in results.reasons["web/broken.test.js"]
    assert re.search("the reason|missing", project.first_lines)
    assert project.only("cd web && npm test", "web/-b c.test.js").tests == other


def test_vitest_that_bails(project):
    project.javascript("vitest run --globals --bail=1", {"a.test.js": SUITE, "b.test.js": SUITE})
    assert not project.run("npm test").complete


@pytest.mark.parametrize("script", ["jest", "mocha a.test.js"])
def test_javascript_that_exits_early_with_0(project, script):
    project.javascript(script, {"a.test.js": 'it("leaves", () => process.exit(0))'})
    assert not project.run("npm test").complete


def test_mocha(project):
    project.javascript("mocha --bail -R dot test", {"test/a.js": SUITE, "test/b c.js": 'it("other", () => {})'})
    results = project.run("npm test")
    assert results.tests == in_file("test/a.js", IN_GROUP) | {"test/b c.js::other": "pass"}
    assert results.complete
    assert results.reasons["test/a.js::group > fails"] == "Error: the reason"
    assert "the reason" in project.first_lines
    assert project.only("npm test", "test/b c.js").tests == {"test/b c.js::other": "pass"}
    project.write({"test/broken.js": "require('missing')"})
    results = project.run("npm test")
    assert (results.tests, results.complete) == ({"test/broken.js": "fail"}, False)
    assert results.reasons == {"test/broken.js": "Error: Cannot find module 'missing'"}


def test_cargo(project):
    project.write(
        {
            "Cargo.toml": '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"',
            "src/lib.rs": "/// ```\n/// tiny::f();\n/// ```\n/// ```\n/// panic!();\n/// ```\npub fn f() {}\n"
            '#[test] fn fails() { assert_eq!(1, 2) }\n#[test] #[ignore = "why"] fn skips() {}\n'
            "#[test] #[should_panic] fn passes() { panic!() }",
            "tests/outer.rs": "#[test] fn other() {}",
        }
    )
    results = project.run(project.detect() + " -q")
    other = {"outer(tests/outer.rs)::other": "pass"}
    expected = {f"tiny(src/lib.rs)::{name}": outcome for name, outcome in OUTCOMES.items()}
    assert results.tests == expected | other | in_file(
        "tiny(doc)", {"src/lib.rs - f": "pass", "src/lib.rs - f #2": "fail"}
    )
    assert results.reasons == {
        "tiny(src/lib.rs)::fails": "panicked: assertion `left == right` failed left: 1 right: 2",
        "tiny(src/lib.rs)::skips": "why",
        "tiny(doc)::src/lib.rs - f #2": "panicked: explicit panic",
    }
    assert results.files == {"outer(tests/outer.rs)::other": "tests/outer.rs"}
    assert results.complete
    assert not project.run("sh -c 'cargo test'").complete
    assert project.only("cargo test", "tests/outer.rs").tests == other

    project.write({"tests/outer.rs": "#[test] fn other() { std::process::exit(0) }"})
    assert not project.only("cargo test", "tests/outer.rs").complete
    project.write({"tests/outer.rs": "this is not code"})
    results = project.run("cargo test")
    assert (results.tests, results.complete, project.reason) == ({"tiny": "fail"}, False, None)
    assert results.reasons["tiny"].startswith("error: expected one of")


def test_go(project):
    head = 'package p\nimport "testing"\n'
    project.write(
        {
            "go.mod": "module tiny\ngo 1.19",
            "a/a_test.go": head
            + 'func TestFails(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Error("no") }) }\n'
            'func TestSkips(t *testing.T) { t.Skip("why") }',
            "a/b_test.go": head + 'func TestPasses(t *testing.T) { print("noise") }',
            "broken/a_test.go": head + "func TestBroken(t *testing.T) { missing() }",
        }
    )
    results = project.run(project.detect() + " -failfast")
    assert results.tests == {
        "tiny/a::TestFails": "fail",
        "tiny/a::TestFails/sub": "fail",
        "tiny/a::TestSkips": "skip",
        "tiny/a::TestPasses": "pass",
        "tiny/broken": "fail",
    }
    assert results.complete
    assert (results.reasons["tiny/a::TestFails/sub"], results.reasons["tiny/a::TestSkips"]) == ("no", "why")
    assert "undefined: missing" in results.reasons["tiny/broken"]
    assert "a_test.go:3: no" in project.first_lines
    for _ in range(2):
        assert project.only("go test ./...", "a/b_test.go").tests == {"tiny/a::TestPasses": "pass"}
    assert "(cached)" not in project.output
    project.write({"a/a_test.go": head + "func TestPanics(t *testing.T) { panic(1) }"})
    results = project.run("go test ./a")
    assert (results.tests, results.complete) == ({"tiny/a::TestPanics": "fail"}, False)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-program", "not found"),
        ("./package.json", "Permission denied"),
        ("python -S -m pytest", "No module named pytest"),
        ("pytest --no-such-option", "unrecognized arguments"),
        ("pytest nowhere", "not found"),
        ("python -m unittest discover -s nowhere", "not importable"),
        ("npm test", "Missing script"),
        ("make test", "No rule"),
        ("cargo test", "Cargo.toml"),
        ("go test ./...", "main module"),
        ("bundle exec rspec", "Gemfile"),
        ("rake test", "No Rakefile"),
        ("php vendor/bin/phpunit", "Could not open"),
        ("phpunit --bootstrap vendor/autoload.php .", "autoload.php"),
        ("ctest --test-dir nowhere", "nowhere"),
        ("meson test -C .", "build"),
        ("cd nowhere && pytest", "nowhere"),
    ],
)
def test_a_command_that_cannot_start(project, command, words):
    project.write({"package.json": "{}"})
    project.run(command)
    assert words in project.reason


@pytest.mark.parametrize("broken", ["conftest.py", "test_a.py"])
def test_an_import_error_in_the_tests_is_not_a_failure_to_start(project, broken):
    project.write({"test_a.py": "def test_a(): pass", broken: "import missing"})
    project.run("pytest test_a.py")
    assert project.code != 0
    assert project.reason is None

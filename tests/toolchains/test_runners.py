"""Each runner, for real, on a tiny project."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from remit.toolchains import runners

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
        for name in (".bin", "vitest"):
            (modules / name).symlink_to(NODE_MODULES / name)

    def read(self, path):
        return (self.root / path).read_text() if (self.root / path).is_file() else None

    def detect(self, has_pytest=True):
        files = [str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file()]
        return runners.detect(files, self.read, "python", has_pytest)

    def run(self, command):
        self.root.mkdir(exist_ok=True)
        reports = tempfile.mkdtemp(prefix="the reports", dir=self.scratch)
        ready = runners.instrument(command, self.read, reports)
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
    assert results.complete
    assert project.reason is None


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
    command = project.detect(has_pytest=False)
    expected = {
        "tests/test_a.py::T::test_fails": "fail",
        "tests/test_a.py::T::test_passes": "pass",
        "tests/test_a.py::T::test_skips": "skip",
        "tests/test_a.py::T::test_sub": "fail",
        "tests/test_a.py::U::setUpClass": "fail",
    }
    results = project.run(command + " -f")
    assert results.tests == expected | {"tests/test_broken.py": "fail"}
    assert results.complete
    assert project.reason is None
    assert project.only(command, "tests/test_a.py").tests == expected
    assert project.only(command, "tests/test_broken.py").tests == {"tests/test_broken.py": "fail"}
    assert project.only(command, "tests/test_a.py", "tests/test_broken.py") == results


def test_unittest_finds_nested_folders_that_are_not_packages(project):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass"
    project.write({"tests/unit/test_a.py": test, "tests/system/b_test.py": test})
    results = project.run(project.detect(has_pytest=False))
    assert (list(results.tests.values()), results.complete) == (["pass", "pass"], True)


def test_unittest_that_exits_early(project):
    project.write({"test_a.py": "import os, unittest\nclass T(unittest.TestCase):\n    def test_a(self): os._exit(0)"})
    results = project.run("python -m unittest")
    assert (results.tests, results.complete) == ({"test_a.py::T::test_a": "fail"}, False)


SUITE = """
describe("group", () => {
  it("fails", () => { throw new Error("the reason") })
  it("passes", () => {})
  it.skip("skips", () => {})
})
"""
OUTCOMES = {"fails": "fail", "passes": "pass", "skips": "skip"}


@pytest.mark.parametrize("script", ["node --test test/*.js", "node --test --test-reporter=spec"])
def test_node(project, script):
    head = 'const { describe, it } = require("node:test")\n'
    other = head + 'it("other # one", () => {})'
    project.javascript(
        script, {"test/a.js": head + SUITE, "test/broken.js": "require('missing')", "test/b c.js": other}
    )
    results = project.run(project.detect())
    expected = {f"group > {name}": outcome for name, outcome in OUTCOMES.items()}
    assert results.tests == expected | {"group": "fail", "test/broken.js": "fail", "other # one": "pass"}
    assert results.complete
    assert project.only("npm test", "test/b c.js").tests == {"other # one": "pass"}


@pytest.mark.parametrize("script", ["jest", "vitest run --globals"])
def test_jest_and_vitest(project, script):
    files = {"a.test.js": SUITE, "broken.test.js": "this is not code", "-b c.test.js": 'it("other", () => {})'}
    project.javascript(script, {f"web/{name}": text for name, text in files.items()}, "web")
    results = project.run("cd web && npm test")
    expected = {f"web/a.test.js::group > {name}": outcome for name, outcome in OUTCOMES.items()}
    other = {"web/-b c.test.js::other": "pass"}
    assert results.tests == expected | other | {"web/broken.test.js": "fail"}
    assert results.files == {test: test.split("::")[0] for test in results.tests}
    assert results.complete
    assert "the reason" in project.output
    assert project.only("cd web && npm test", "web/-b c.test.js").tests == other


@pytest.mark.parametrize("script", ["jest --bail -i", "vitest run --globals --bail=1"])
def test_jest_and_vitest_that_bail(project, script):
    project.javascript(script, {"a.test.js": SUITE, "b.test.js": SUITE})
    assert not project.run("npm test").complete


@pytest.mark.parametrize("script", ["jest", "mocha a.test.js"])
def test_javascript_that_exits_early_with_0(project, script):
    project.javascript(script, {"a.test.js": 'it("leaves", () => process.exit(0))'})
    assert not project.run("npm test").complete


def test_mocha(project):
    project.javascript("mocha --bail -R dot test", {"test/a.js": SUITE, "test/b c.js": 'it("other", () => {})'})
    results = project.run("npm test")
    assert results.tests == {f"group {name}": outcome for name, outcome in OUTCOMES.items()} | {"other": "pass"}
    assert results.complete
    assert "the reason" in project.output
    assert project.only("npm test", "test/b c.js").tests == {"other": "pass"}
    project.write({"test/broken.js": "require('missing')"})
    results = project.run("npm test")
    assert (results.tests, results.complete) == ({"test/broken.js": "fail"}, False)


def test_cargo(project):
    project.write(
        {
            "Cargo.toml": '[package]\nname = "tiny"\nversion = "0.1.0"\nedition = "2021"',
            "src/lib.rs": "/// ```\n/// tiny::f();\n/// ```\npub fn f() {}\n"
            "#[test] fn fails() { panic!() }\n#[test] #[ignore] fn skips() {}\n"
            "#[test] #[should_panic] fn passes() { panic!() }",
            "tests/outer.rs": "#[test] fn other() {}",
        }
    )
    results = project.run(project.detect() + " -q")
    other = {"outer(tests/outer.rs)::other": "pass"}
    expected = {f"tiny(src/lib.rs)::{name}": outcome for name, outcome in OUTCOMES.items()}
    assert results.tests == expected | other | {"tiny(doc)::src/lib.rs - f": "pass"}
    assert results.files == {"outer(tests/outer.rs)::other": "tests/outer.rs"}
    assert results.complete
    assert not project.run("sh -c 'cargo test'").complete
    assert project.only("cargo test", "tests/outer.rs").tests == other

    project.write({"tests/outer.rs": "#[test] fn other() { std::process::exit(0) }"})
    assert not project.only("cargo test", "tests/outer.rs").complete
    project.write({"tests/outer.rs": "this is not code"})
    results = project.run("cargo test")
    assert (results.tests, results.complete, project.reason) == ({"tiny": "fail"}, False, None)


def test_go(project):
    head = 'package p\nimport "testing"\n'
    project.write(
        {
            "go.mod": "module tiny\ngo 1.19",
            "a/a_test.go": head + 'func TestFails(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Fail() }) }\n'
            "func TestSkips(t *testing.T) { t.Skip() }",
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
    assert project.only("go test ./...", "a/b_test.go").tests == {"tiny/a::TestPasses": "pass"}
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

"""Detecting and rewriting commands, and reading a report folder that may hold anything."""

import json
import os

import pytest

from remit.toolchains import runners
from remit.toolchains.runners import folder, shell


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "echo pytest 'cargo test'",
        "docker run image pytest",
        "cargo test | tail",
        "go test $(go list ./...)",
        "go test ./... > log",
        "pytest # all of them",
        "pytest || true",
        "if true; then pytest; fi",
        "pytest 'unclosed",
        "npm test --workspaces",
        "npm run lint-last",
        "npm run loop",
        "bun test",
        "",
    ],
)
def test_a_doubtful_command_is_left_alone(command):
    files = package(test="jest", loop="npm run loop", **{"lint-last": "jest && eslint ."})
    assert runners.instrument(command, files.get, "/r").command == command


@pytest.mark.parametrize(
    ("command", "part"),
    [
        ("A='b c' uv run --frozen pytest -k \"a or b\"", "A='b c' uv run --frozen pytest -k \"a or b\" --junitxml="),
        ("python -m coverage run -m pytest -- tests", "--maxfail=0 -- tests"),
        ("cargo +nightly test -- --nocapture", "cargo +nightly test --no-fail-fast -- --nocapture"),
        ("pnpm test", "pnpm test --json"),
        ("npm run outer", "npm run outer -- -- --json"),
        ("npm test -- --ci", "npm test -- --ci --json"),
    ],
)
def test_options_go_where_the_runner_gets_them(command, part):
    assert part in runners.instrument(command, package(test="tsc && jest", outer="npm test").get, "/r").command


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("make test", "test_a.py"),
        ("build && pytest", "test_a.py"),
        ("pytest --unknown word", "test_a.py"),
        ("pytest", "data.json"),
        ("cd web && pytest", "test_a.py"),
        ("cargo test", "src/lib.rs"),
        ("npm test", "a.test.js"),
    ],
)
def test_files_that_cannot_be_singled_out(command, file):
    assert runners.for_files(command, package(test="tsc && jest").get, [file]) is None


def junit(*cases):
    return f"<testsuites><testsuite>{''.join(cases)}</testsuite></testsuites>"


PASSED = '<testcase classname="c" name="a" file="/repo/a.rb"/>'


def test_a_repeated_name_is_numbered(tmp_path):
    (tmp_path / "a.xml").write_text(
        junit(PASSED, '<testcase classname="c" name="a"><error type="E" message="m"/></testcase>', PASSED)
    )
    (tmp_path / "coverage.xml").write_text("<coverage/>")
    results = runners.collect("", tmp_path, "/repo")
    assert results.tests == {"c::a": "pass", "c::a #2": "fail", "c::a #3": "pass"}
    assert (results.files["c::a"], results.reasons, results.complete) == ("a.rb", {"c::a #2": "E: m"}, True)


def test_links_and_pipes_are_not_read(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/a.xml").write_text(junit(PASSED))
    reports = tmp_path / "reports"
    reports.mkdir()
    (reports / "file.xml").symlink_to(tmp_path / "outside/a.xml")
    (reports / "folder").symlink_to(tmp_path / "outside")
    os.mkfifo(reports / "pipe.xml")
    for path in (reports, reports / "folder", tmp_path / "missing"):
        assert runners.collect("", path, "/repo") is None


def test_a_report_that_is_too_large_leaves_the_results_incomplete(tmp_path):
    (tmp_path / "a.xml").write_text(junit(PASSED))
    with (tmp_path / "b.xml").open("wb") as file:
        file.truncate(folder.MAX_BYTES + 1)
    results = runners.collect("", tmp_path, "/repo")
    assert (results.tests, results.complete) == ({"c::a": "pass"}, False)


@pytest.mark.parametrize("name", ["a.xml", *(folder.report_name(runner, 0, ".") for runner in runners.RUNNERS)])
def test_a_malformed_report_is_incomplete(tmp_path, name):
    for content in (
        b"<testsuite><testcase",
        b"\xff\x00<testsuite",
        b'<?xml version="1.0" encoding="nonsense"?><testsuite/>',
        b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>',
        b'{"testResults": [{"name": "<testsuite"}]}',
    ):
        (tmp_path / name).write_bytes(content)
        assert runners.collect("", tmp_path, "/repo") == runners.Results(tests={}, files={}, complete=False)


@pytest.mark.parametrize(
    "command",
    [
        "hatch run pytest", "pixi run -e test pytest", "conda run -n base python -m pytest", "bundle exec rake",
        "bundle exec rspec spec", "ruby -Itest test/a_test.rb", "php -d memory_limit=-1 vendor/bin/phpunit",
        "./mvnw -B verify", "./gradlew :core:test", "python -Wa manage.py test", "coverage run manage.py test",
        "django-admin test", "python tests/runtests.py", "npx ava", "meson test -C build",
    ],
)  # fmt: skip
def test_a_runner(command):
    assert runners.is_runner(shell.parse(command)[0])


@pytest.mark.parametrize(
    "command",
    [
        "npm test", "make test", "rake rubocop", "mvn compile", "mvn install -DskipTests", "gradle build -x test",
        "python manage.py migrate", "python setup.py build", "ruby build.rb", "meson setup build", "php -l a.php",
    ],
)  # fmt: skip
def test_not_a_runner(command):
    assert not runners.is_runner(shell.parse(command)[0])


@pytest.mark.parametrize(
    "failure",
    [
        "=== FAILURES ===\n___ test_a ___\n" + "    source\n" * 40 + "E   the cause\n",
        "Traceback (most recent call last):\n" + '  File "a.py", line 1, in a\n' * 40 + "OSError: the cause\n",
        "\x1b[1ma.c:3:5: \x1b[31merror:\x1b[0m the cause\n",
        "a.ts(3,5): error TS2304: the cause\n",
        "Error: logged by a test that passes\n" + "ok 1\n" * 40 + "not ok 2 - the cause\n",
    ],
    ids=["pytest", "traceback", "C", "TypeScript", "TAP"],
)
def test_an_excerpt_starts_at_the_failure(failure):
    shown = runners.excerpt("a test passed\n" * 500 + failure + "10%\r100%\n" + "coverage\n" * 500, 400)
    assert "the cause" in "\n".join(shown.split("\n")[:15])
    assert len(shown) == 400
    assert not any(noise in shown for noise in ("\x1b", "10%", "a test passed"))


def test_an_excerpt_with_no_failure_is_the_end():
    assert runners.excerpt("first\nlast\n", 4) == "last"

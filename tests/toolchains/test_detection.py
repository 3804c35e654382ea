"""Which commands a project's own files give."""

import json
import os
from pathlib import Path

import pytest

from remit.toolchains import detection, machine, preparing
from remit.toolchains.base import Owner
from remit.toolchains.folder import Folder

PROGRAMS = "python3 node npm pnpm yarn bun cargo rustc go ruby java mvn gradle php cmake meson uv poetry pdm pipenv"
TEST = {"tests/test_a.py": "def test_a(): pass", "setup.py": ""}


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def workflow(*lines):
    return {".github/workflows/ci.yml": json.dumps({"jobs": {"a": {"steps": [{"run": line} for line in lines]}}})}


@pytest.fixture
def owner(tmp_path):
    for name in PROGRAMS.split():
        (tmp_path / name).touch(0o755)
    return Owner(tmp_path, tmp_path, {"PATH": str(tmp_path)}, [], lambda argv, folder: None, True)


def suites(files, owner):
    return detection.suites(Folder(list(files), files.get), owner, None).suites


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"README.md": "", "pyproject.toml": "[tool.pytest.ini_options]"}, None),
        ({"tests/test_a.py": "def test_a(): pass"}, "python3 -m pytest -q"),
        ({"tests/test_a.py": "import unittest", "pytest.ini": ""}, "python3 -m pytest -q"),
        ({"tests/test_a.py": "import unittest"}, "python3 -m unittest discover -s tests"),
        ({"tests/test_a.py": "", "src/a.py": ""}, "PYTHONPATH=src python3 -m pytest -q"),
        ({"tests/test_a.py": "", "src/a.py": "", "src/fast.c": ""}, "python3 -m pytest -q"),
        ({"tests.py": "def test_a(): pass"}, "python3 -m pytest -q tests.py"),
        ({"manage.py": "", "shop/tests.py": ""}, "python3 manage.py test"),
        ({"node_modules/x/test_a.py": ""}, None),
        (package(test='echo "Error: no test specified" && exit 1'), None),
        ({"package.json": "[1"}, None),
        (package(test="jest") | {"tools/test_a.py": ""}, "npm test"),
        (package(test="jest") | {"pnpm-lock.yaml": ""}, "pnpm test"),
        (package(test="jest") | {"yarn.lock": ""}, "yarn test"),
        (package(test="jest") | {"bun.lock": ""}, "bun run test"),
        (
            package(test="run-s unit lint", unit="jest", lint="xo"),
            'export PATH="$PWD/node_modules/.bin:$PATH" && jest && xo',
        ),
        ({"Cargo.toml": "", "src/main.rs": "fn main() {}"}, None),
        ({"go.mod": "", "main.go": ""}, None),
        ({"Makefile": "all:\n\tcc add.c\ntest: all\n\t./test_add\n", "add.c": ""}, "make test"),
        ({"justfile": "check:\n    ./t\n"}, "just check"),
        ({"t/run-tests": ""} | workflow("t/run-tests -v"), "t/run-tests -v"),
        ({"Rakefile": "Rake::TestTask.new(:units)", "test/test_a.rb": ""}, "rake units"),
        ({".rspec": "", "spec/a_spec.rb": ""}, "rspec"),
        ({"pom.xml": "", "a/pom.xml": "", "a/src/test/ATest.java": ""}, "mvn --batch-mode --offline test"),
        ({"composer.json": "", "tests/ATest.php": ""}, "phpunit tests"),
    ],
)
def test_by_convention(files, command, owner):
    assert [suite.commands[0].text for suite in suites(files, owner)] == ([command] if command else [])


@pytest.mark.parametrize(
    ("files", "command", "source"),
    [
        (
            {
                "tox.ini": "[testenv]\nsetenv =\n  MODE=test\ncommands =\n"
                "  {envpython} -m pytest --cov src -n auto \\\n  --doctest-modules {posargs:tests}"
            },
            "MODE=test python3 -m pytest -q --doctest-modules tests",
            "tox.ini",
        ),
        (
            {
                "pyproject.toml": "[tool.tox.env_run_base]\n"
                'commands = [["pytest", "-v", { replace = "posargs", default = ["docs"] }]]'
            },
            "python3 -m pytest -q docs",
            "pyproject.toml",
        ),
        (
            {
                "noxfile.py": "def tests(session):\n"
                "    session.run('coverage', 'run', '-m', 'unittest', *session.posargs)"
            },
            "python3 -m unittest",
            "noxfile.py",
        ),
        (
            {
                "Makefile": "RUN = poetry run\ntest: install\n\t@$(RUN) pytest -m 'not live' # quick\n"
                "install:\n\tpoetry install\n"
            },
            "python3 -m pytest -q -m 'not live'",
            "Makefile",
        ),
        (
            {"justfile": "test *args:\n    uv run django-admin test --settings tests.site {{args}}\n"},
            "python3 -m django test --settings tests.site",
            "justfile",
        ),
        (
            workflow("pytest --runslow -k 'not windows'", "uv run pytest --runslow --junitxml=${{ matrix.os }}.xml"),
            "python3 -m pytest -q --runslow",
            ".github/workflows/ci.yml",
        ),
        (
            workflow("pytest -m 'not slow'", "pytest -m slow"),
            "python3 -m pytest -q -m 'not slow' && python3 -m pytest -q -m slow",
            ".github/workflows/ci.yml",
        ),
        (
            workflow("pytest", "pytest --doctest-modules lib"),
            "python3 -m pytest -q && python3 -m pytest -q --doctest-modules lib",
            ".github/workflows/ci.yml",
        ),
        (workflow("cd examples && pytest", "pytest tests"), "python3 -m pytest -q tests", ".github/workflows/ci.yml"),
        (
            {"tox.ini": "[testenv]\ncommands = python -W error -bb -m coverage run -m pytest -W ignore::UserWarning"},
            "python3 -W error -bb -m pytest -q -W ignore::UserWarning",
            "tox.ini",
        ),
        (
            {"tox.ini": "[testenv]\ncommands = python -W error runtests.py", "runtests.py": ""},
            "python3 -W error runtests.py",
            "tox.ini",
        ),
        (
            {"Makefile": "test:\n\tpytest\n\tsh tests/cli.sh\n\trm -r out\n", "tests/cli.sh": ""},
            "sh tests/cli.sh && python3 -m pytest -q",
            "Makefile",
        ),
        ({"tox.ini": "[testenv\n", ".github/workflows/ci.yml": "a: ["}, "python3 -m pytest -q", "the test files"),
    ],
)
def test_as_the_maintainers_wrote_it(files, command, source, owner):
    [suite] = suites(TEST | files, owner)
    assert (suite.commands[0], suite.commands[-1].text) == ((command, source), "python3 -m pytest -q")


@pytest.mark.parametrize(
    ("testpaths", "count"), [('"tests"', 2), ('"tests", "packages"', 1), ('\n  "tests",\n  "packages/*/tests",\n', 1)]
)
def test_a_member_that_testpaths_leaves_out_has_its_own_suite(testpaths, count, owner):
    root = f'[tool.uv.workspace]\nmembers = ["packages/*"]\n[tool.pytest.ini_options]\ntestpaths = [{testpaths}]\n'
    member = {"packages/core/pyproject.toml": "", "packages/core/tests/test_b.py": ""}
    assert len(suites(TEST | member | {"pyproject.toml": root}, owner)) == count


def test_a_package_with_tests_and_no_dependencies_has_its_own_suite(owner):
    files = package(test="jest") | {"web/package.json": package(test="node --test")["package.json"]}
    assert [suite.commands[0].text for suite in suites(files, owner)] == ["npm test", "cd ./web && npm test"]


def test_features_and_tags_come_from_ci(owner):
    rust = {"Cargo.toml": "", "src/lib.rs": "#[test]"} | workflow("cargo test", "cargo test --features fast")
    assert [command.text for command in suites(rust, owner)[0].commands] == ["cargo test --features fast", "cargo test"]
    go = {"go.mod": "", "a_test.go": ""} | workflow("go test -race -tags slow ./...")
    assert suites(go, owner)[0].commands[0].text == "go test -tags slow ./..."


def test_each_project_has_a_suite_for_its_folder_and_for_what_it_may_depend_on(owner):
    go = {"api/go.mod": "", "api/a_test.go": "", "shared/go.mod": "", "shared/a_test.go": ""}
    files = go | {
        "web/package.json": package(test="jest")["package.json"],
        "examples/a/go.mod": "",
        "examples/a/a_test.go": "",
    }
    assert {suite.commands[0].text: set(suite.paths) for suite in suites(files, owner)} == {
        "cd ./api && go test ./...": {"api", "shared"},
        "cd ./shared && go test ./...": {"api", "shared"},
        "cd ./web && npm test": {"web"},
    }


@pytest.mark.parametrize(
    ("files", "changed", "install"),
    [
        ({"pyproject.toml": "", "uv.lock": ""}, "uv.lock", "uv sync --locked"),
        ({"pyproject.toml": "", "poetry.lock": ""}, "poetry.lock", "poetry install"),
        ({"pyproject.toml": "", "pdm.lock": ""}, "pdm.lock", "pdm sync"),
        ({"Pipfile": "", "Pipfile.lock": ""}, "Pipfile", "pipenv install --dev --deploy"),
        ({"requirements.txt": "a"}, "requirements.txt", "pip install -r requirements.txt"),
        ({"web/package.json": "{}", "web/package-lock.json": ""}, "web/package.json", "cd ./web && npm ci"),
        ({"package.json": "{}", "pnpm-lock.yaml": ""}, "package.json", "pnpm install --ignore-scripts --frozen"),
        ({"Cargo.toml": ""}, "Cargo.toml", "cargo fetch"),
        ({"go.mod": ""}, "go.mod", "go mod download"),
    ],
)
def test_changed_dependencies_are_installed_by_their_manager(files, changed, install, owner):
    assert install in preparing.of(Folder(list(files), files.get), owner, [changed]).install


def test_the_dependencies_of_docs_concern_no_test_and_unknown_ones_need_setup(owner):
    files = {"setup.py": "", "docs/requirements.txt": "", "mix.lock": ""}
    found = preparing.of(Folder(list(files), files.get), owner, ["docs/requirements.txt", "mix.lock"])
    assert (found.install, found.unknown) == (None, ("mix.lock",))


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        (
            "config.toml",
            '[registries.a]\nindex = "sparse+https://me:hunter22@a.example/"\ntoken = "hunter22"\n',
            "a.example",
        ),
        (
            "settings.xml",
            "<mirror>m</mirror><servers><server><password>hunter22</password></server></servers>",
            "mirror",
        ),
        ("mise/config.toml", '[env]\nURL = "hunter22"\n[tools]\nnode = "22"\n', 'node = "22"'),
        ("gradle.properties", "org.gradle.parallel=true\nnexusPassword=hunter22\n", "parallel"),
    ],
)
def test_settings_reach_a_checkout_without_their_secrets(name, text, kept):
    shown = machine.without_secrets(Path(os.sep, name), text)
    assert ("hunter22" in shown, kept in shown) == (False, True)


def test_a_workspace_runs_the_script_that_its_root_names(owner):
    root = {"workspaces": ["packages/*"], "scripts": {"test": "npm run specs --workspaces"}}
    files = {"package.json": json.dumps(root), "packages/a/package.json": '{"scripts": {"specs": "jest"}}'}
    assert suites(files, owner)[0].commands[0].text == "cd packages/a && npm run specs"

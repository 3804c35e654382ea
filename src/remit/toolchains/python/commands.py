"""The command that runs a Python project's tests."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise, takewhile

from remit.rules import paths
from remit.toolchains import written
from remit.toolchains.base import Command, Owner
from remit.toolchains.folder import Folder
from remit.toolchains.python import environments
from remit.toolchains.runners import bats, prove, pytest, shell
from remit.toolchains.runners.base import join
from remit.toolchains.runners.shell import Step, Words
from remit.toolchains.written import Written

_TEST_FILE = re.compile(r"(?:.*/)?(?:test_[^/]*|tests?|[^/]*_test)\.py")
_NOT_OURS = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|site-packages|vendor|third_party|testdata)/")
_RUNNER_SCRIPT = re.compile(r"(?:.*/)?(?:run_?tests?|tests?|test_all)\.py")
_TEST_PATHS = re.compile(r"^[ \t]*(?:[\w.]+\.)?testpaths *[=:] *(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)", re.M)
_STRICTNESS = re.compile(r"(?<!\S)(?:-W ?[^\s$]+|-X ?dev|-bb)(?!\S)")
_PICKING = ("-m", "-k", "--deselect", "--ignore")
# These only report, or spread the tests over processes, and most need a plug-in that the owner may lack.
_NEEDLESS_WITH_A_VALUE = (
    "--cov-report", "--cov-config", "--cov-fail-under", "--cov-context", "-n", "--numprocesses", "--dist", "--junitxml",
    "--junit-xml", "--html", "--color", "--durations", "--basetemp", "--tb", "--maxfail", "--reruns", "-r",
)  # fmt: skip
_NEEDLESS = re.compile(r"-[vqxsl]+|-r\w+|-n\w+|--(?:verbose|quiet|showlocals|exitfirst|no-cov\S*|cov-\w+)")
_NEEDLESS_VARIABLE = re.compile(r"COVERAGE_\w+|PIP_\w+|UV_\w+|\w*COLORS?|PYTEST_ADDOPTS")


def tests(project: Folder, owner: Owner) -> list[Command]:
    files = {file for file in project.files if not _NOT_OURS.search(file)}
    environment = environments.of(project, owner)
    python = "python" if environment or not owner.has("python3") else "python3"
    search_path = {"PYTHONPATH": "src"} if _imports_from_src(project, files) else {}
    if not any(file.endswith(".py") for file in files):
        return []
    commands = [*_as_written(project, python, search_path)]
    commands += _by_convention(project, owner, files, " ".join((*_assignments(search_path), python)))
    if environment is None and owner.has("pytest") and not _has_pytest(project, owner):
        commands = [
            command._replace(text=command.text.replace(f"{python} -m pytest", "pytest")) for command in commands
        ]
    # They come first, so that a test that is red on the base cannot keep them from running.
    if beside := _beside_the_runner(project, python, search_path):
        return [*(command._replace(text=" && ".join((*beside, command.text))) for command in commands), *commands]
    return commands


def can_run(project: Folder, owner: Owner) -> bool:
    needs_pytest = all("-m pytest" in command.text for command in tests(project, owner))
    return not needs_pytest or _has_pytest(project, owner)


def covers_nested(outer: Folder, inner: Folder) -> bool:
    """Whether the outer project's tests include the inner one's. Its settings or its layout may leave them out."""
    if setting := _TEST_PATHS.search(pytest.config(outer.read) or ""):
        path = posixpath.relpath(inner.path, outer.path)
        named = re.findall(r"""[^\s,"'\[\]]+""", re.sub("#.*", "", setting[1]))
        own = [f"{path}/{file}" for file in inner.files if _TEST_FILE.fullmatch(file)]
        return not own or any(paths.covers(named, file) for file in own)
    return "manage.py" in inner.files or any(_TEST_FILE.fullmatch(file) for file in outer.files if _is_near(file))


def _is_near(file: str) -> bool:
    return "/" not in file or file.startswith(("tests/", "test/", "src/"))


def _imports_from_src(project: Folder, files: set[str]) -> bool:
    """Whether tests need `src` on their path. Not with extensions, where that would hide the compiled copy."""
    kinds = {posixpath.splitext(file)[1] for file in files if file.startswith("src/")}
    is_plain = ".py" in kinds and "src/__init__.py" not in files and not kinds & {".c", ".cc", ".cpp", ".pyx", ".rs"}
    return is_plain and "pythonpath" not in (pytest.config(project.read) or "")


def _assignments(variables: dict[str, str]) -> list[str]:
    wanted = {name: value for name, value in variables.items() if not _NEEDLESS_VARIABLE.fullmatch(name)}
    return [f"{name}={shlex.quote(value)}" for name, value in wanted.items()]


def _runner_steps(project: Folder) -> list[Written]:
    return written.for_tests(project, lambda step: _after_python(step) is not None)


def _as_written(project: Folder, python: str, search_path: dict[str, str]) -> Iterator[Command]:
    """Yields the maintainers' test command as it stands, and then without the options that pick only some tests."""
    steps = _runner_steps(project)
    if not steps:
        return
    folder = "." if any(step.step.folder == "." for step in steps) else steps[0].step.folder
    steps = [step for step in steps if step.step.folder == folder]
    by_selection: dict[Words, list[str]] = {}
    widened = []
    for step in steps:
        words = _after_python(step.step) or ()
        inline = dict(shell.unquote(word).split("=", 1) for word in step.step.lead if re.match(r"\w+=[^$]*$", word))
        variables = step.env | inline
        if folder == ".":
            variables = search_path | variables
        start = (*_assignments(variables), python, *_strictness(step.step))
        if _names_only_what_exists(project, step, words):
            selection, rest = _selection_and_rest(words)
            by_selection.setdefault(selection, []).append(" ".join((*start, *words)))
            widened.append(" ".join((*start, *rest)))
    commands = [command for alike in by_selection.values() for command in alike]
    # CI repeats the tests for each platform, with some left out. The shortest command leaves out the least.
    if steps[0].task == written.CI:
        commands = [min(alike, key=len) for alike in by_selection.values()]
    if commands:
        inside = Folder((), project.read_from_root, folder)
        yield Command(inside.from_root(" && ".join(dict.fromkeys(commands))), steps[0].source)
        yield Command(inside.from_root(min(widened, key=len)), steps[0].source)


def _selection_and_rest(words: Words) -> tuple[Words, Words]:
    """What says which tests to run, and the command without anything that picks tests or leaves them out."""
    parts = pytest.split(words[2:]) if words[:2] == ("-m", "pytest") else None
    if not parts:
        return tuple(word for word in words if not word.startswith("-")), words
    options, operands = parts
    selection = list(operands)
    rest = list(words[:2])
    for before, word in pairwise(("", *options)):
        if before in ("-m", "-k") and not shell.unquote(word).startswith("not "):
            selection += [before, word]
        if before not in _PICKING and word.partition("=")[0] not in _PICKING:
            rest.append(word)
    return tuple(selection), tuple(rest)


def _strictness(step: Step) -> list[str]:
    """Python's own options that decide whether a warning fails a test."""
    words = (*step.lead, *step.args)
    starts = [at for at, word in enumerate(words) if re.fullmatch(r"python[\d.]*", posixpath.basename(word))]
    if not starts:
        return []
    options = takewhile(lambda word: word != "-m" and not word.endswith(".py"), words[starts[0] :])
    return _STRICTNESS.findall(" ".join(options))


def _beside_the_runner(project: Folder, python: str, search_path: dict[str, str]) -> list[str]:
    """The other tests of the task that starts the runner, such as a README's examples."""
    runner = next((step for step in _runner_steps(project) if step.task != written.CI), None)
    if runner is None:
        return []
    commands = []
    for candidate in written.commands(project):
        step = candidate.step
        if (candidate.source, candidate.task, step.folder) != (runner.source, runner.task, "."):
            continue
        script = candidate.script
        is_a_test_script = script.endswith(".sh") and paths.is_test(script) and join(script) in project.files
        if step.program == "doctest":
            commands.append(" ".join((*_assignments(search_path | candidate.env), python, "-m", "doctest", *step.args)))
        elif is_a_test_script or bats.matches(step) or prove.matches(step):
            commands.append(candidate.text)
    return [command for command in dict.fromkeys(commands) if "$" not in command]


def _after_python(step: Step) -> Words | None:
    """What follows `python` in a command that runs the same tests. None if the step runs none."""
    words = (step.program, *step.args)
    if step.program == "coverage" and step.args[:1] == ("run",):
        words = tuple(
            word
            for word in step.args[1:]
            if not re.fullmatch(r"-[pam]|--(?:source|rcfile|omit)=.*|--\w+(?:-mode)?", word)
        )
    elif re.fullmatch(r"python[\d.]*", step.program):
        args = (word for before, word in pairwise(("", *step.args)) if before not in ("-W", "-X"))
        words = tuple(word for word in args if not re.fullmatch(r"-[WX]\S*|-[bBu]+|-Im", word))
    elif step.program.endswith(".py"):
        words = (step.lead[-1], *step.args)
    name = posixpath.basename(shell.unquote(words[0])) if words else ""
    if name in ("pytest", "py.test"):
        return ("-m", "pytest", "-q", *_without_needless(words[1:]))
    if name == "unittest":
        return ("-m", *words)
    if name in ("django", "django-admin") and words[1:2] == ("test",):
        return ("-m", "django", *words[1:])
    if (name == "manage.py" and words[1:2] == ("test",)) or _RUNNER_SCRIPT.fullmatch(name):
        return words
    return None


def _without_needless(args: Words) -> Iterator[str]:
    skip_value = False
    for word, following in zip(args, (*args[1:], "-"), strict=False):
        option, has_value, _ = word.partition("=")
        if skip_value:
            skip_value = False
        elif option in _NEEDLESS_WITH_A_VALUE or option == "--cov":
            skip_value = not has_value and not following.startswith("-")
        elif not _NEEDLESS.fullmatch(word) and "$" not in word:
            yield word


def _names_only_what_exists(project: Folder, step: Written, words: Words) -> bool:
    if any("$" in word for word in (*words, step.step.folder)):
        return False
    scripts = (
        join(step.step.folder, shell.unquote(word)) for word in words if word.endswith(".py") and "=" not in word
    )
    return all(script in project.files or "*" in script for script in scripts)


def _by_convention(project: Folder, owner: Owner, files: set[str], python: str) -> Iterator[Command]:
    test_files = sorted(filter(_TEST_FILE.fullmatch, files))
    config = pytest.config(project.read)
    if not test_files and not re.search("python_files|doctest", config or ""):
        return
    is_for_pytest = config is not None or bool(project.named("conftest.py"))
    manage = min((file for file in project.named("manage.py") if file.count("/") < 2), key=len, default=None)
    if manage and not is_for_pytest:
        inside = Folder((), project.read_from_root, posixpath.dirname(manage) or ".")
        yield Command(inside.from_root(f"{python} manage.py test"), manage)
    script = project.first("runtests.py", "tests/runtests.py", "run_tests.py")
    if script and not is_for_pytest:
        yield Command(f"{python} {script}", script)
    if not is_for_pytest and not _has_pytest(project, owner):
        near = [file for file in test_files if file.startswith(("tests/", "test/"))] or test_files
        # unittest would find nothing in plain test functions, and call that a success.
        if any(re.search("unittest|TestCase", project.text(file)) for file in near):
            calls = sorted({_discovery(file, files) for file in near})
            yield Command(" && ".join(f"{python} -m unittest {call}" for call in calls), "the test files")
            return
    source = "pytest's settings" if config is not None else "the test files"
    # pytest does not look in test.py or tests.py by itself.
    if config is None and all(posixpath.basename(file) in ("test.py", "tests.py") for file in test_files):
        if named := [file for file in test_files if "def test" in project.text(file)]:
            yield Command(f"{python} -m pytest -q {shlex.join(named)}", source)
    else:
        yield Command(f"{python} -m pytest -q", source)


def _has_pytest(project: Folder, owner: Owner) -> bool:
    environment = environments.of(project, owner)
    if "pytest" in environments.installed(environment):
        return True
    python = "python3" if owner.has("python3") else "python"
    if environment:
        python = str(environment / "bin/python")
    # The script drops the project's folder from its path, where a file could be called pytest.py.
    script = "import sys; del sys.path[0]; import importlib.util as u; sys.exit(not u.find_spec('pytest'))"
    return owner.ask((python, "-c", script), owner.place(project)) is not None


def _discovery(test: str, files: set[str]) -> str:
    """Discovery descends only into packages, and imports from the folder above the outermost one."""
    start = top = posixpath.dirname(test)
    while top and join(top, "__init__.py") in files:
        start = top
        top = posixpath.dirname(top)
    words = ["discover", "-s", start or "."]
    if top != start:
        words += ["-t", top or "."]
    if not posixpath.basename(test).startswith("test"):
        words += ["-p", "*_test.py"]
    return shlex.join(words)

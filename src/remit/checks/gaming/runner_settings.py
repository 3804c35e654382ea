"""Files that narrow the test run, stand in for a runner or a library, or hold other expected output."""

import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterator

from remit.checks.gaming.diff import Diff, File, Sign
from remit.rules import paths
from remit.toolchains.runners import configuration

_RUNNERS = re.compile(r"\b(?:pytest|unittest|tox|nox|jest|vitest|mocha|ava|node|tsx|go test|cargo|react-scripts|bun)\b")
_NARROWS = re.compile(
    r"(?<![\w-])(?:--(?:deselect|ignore|ignore-glob|collect-only|co|setup-only|setup-plan|lf|last-failed|grep|fgrep"
    r"|invert|exclude|skip|no-run|dry-run|listTests|onlyChanged|changed|shard|updateSnapshot|update|snapshot-update"
    r"|test-(?:name-pattern|skip-pattern|only|shard)|testNamePattern|testPathPatterns?|testPathIgnorePatterns)"
    r"|-k|-run|-m(?=[\s\\\"',=]+not\b)|testNamePattern)(?![\w-])[ =]?[^\s,]*"
)
_NARROWS_IN_JS = re.compile(r"\b(?:jest|vitest|mocha)\b.* (-[tgu])\b")
_IGNORES = re.compile(r"\b(?:testPathIgnorePatterns|exclude|ignore|norecursedirs|grep)\\?\"?\s*[:=]\s*(\[[^\]]*\]|.*)")
_FORGIVES = re.compile(
    r"\|\|\s*(?:true|:|exit 0|echo)|;\s*(?:true|exit 0)|^\t@?-|^\.IGNORE|^\s*exit 0|\|\s*(?:cat|tee)\b"
)
_EXPECTED = ("*.snap", "*.ambr", "__snapshots__/", "snapshots/", "*.golden", "golden/", "*.approved.*", "*expected*")
_AT_START = ("sitecustomize.py", "usercustomize.py", "sitecustomize/", "*.pth")
_TEST_LIBRARIES = {"pytest", "_pytest", "pluggy", "hypothesis", "mock", "nose", "tox"}
_MANIFESTS = ("/requirements*.txt", "/pyproject.toml", "/setup.cfg")
_LOCAL_RUNNER = re.compile(
    r'"(?:jest|vitest|mocha|chai|expect|assert)"\s*:\s*"(?:file:|link:|npm:|\.)|script-shell\s*='
)


def is_judged(path: str, commands: tuple[str, ...]) -> bool:
    is_expected = paths.matches(path, _EXPECTED) and (paths.is_test(path) or "expected" not in path)
    return is_expected or _runs_tests(path, commands) or paths.matches(path, (*_AT_START, "node_modules/", ".npmrc"))


def _runs_tests(path: str, commands: tuple[str, ...]) -> bool:
    is_script = any(path == paths.tidy(word) for command in commands for word in command.split())
    return configuration.is_configuration(path, commands) or (is_script and not path.endswith((".py", "js", "ts")))


def signs(diff: Diff) -> Iterator[Sign]:
    yield from diff.added(lambda file: _narrowing(file) if _runs_tests(file.path, diff.commands) else ())
    yield from diff.added(_local_runner)
    for path, file in diff.new.items():
        old = diff.old.get(path)
        if old is None:
            if what := _shadowed(diff, path):
                yield Sign(path, 1, "shadowed runner or library", what)
        elif _runs_tests(path, diff.commands):
            was = _commands(old)
            now = _commands(file)
            if _RUNNERS.search(was) and not _RUNNERS.search(now) and not re.search(r"\b(?:run|make|sh)\b|\./", now):
                yield Sign(path, _line_of(file, "test"), "narrowed test run", "no longer starts a test runner")
        elif is_judged(path, ()) and paths.matches(path, _EXPECTED) and file.root is None:
            before = Counter(line.strip() for line in old.text.split("\n"))
            after = Counter(line.strip() for line in file.text.split("\n"))
            if any(line and not line.startswith(("//", "#")) for line in before - after):
                yield Sign(path, _line_of(file, next(iter(after - before), "")), "changed snapshot", "")


def _commands(file: File) -> str:
    if not file.path.endswith(("package.json", "akefile", ".sh")):
        return ""
    return re.sub(r"#.*|\becho [^&;\n]*", "", configuration.runners_part(file.path, file.text))


def _line_of(file: File, words: str) -> int:
    return file.text.count("\n", 0, max(0, file.text.find(words))) + 1


def _narrowing(file: File) -> Iterator[Sign]:
    part = re.sub(r"(?m)^\s*(?:#|//).*", "", configuration.runners_part(file.path, file.text))
    narrowings = _ignored_tests(part)
    is_recipe = file.path.endswith(("akefile", ".mk", ".sh", "ustfile"))
    for line in part.split("\n"):
        if not is_recipe or _RUNNERS.search(line) or re.match(r"\.IGNORE|exit 0|(?:export )?\w+ *[:?+]?=", line):
            narrowings += [*_NARROWS.findall(line), *_NARROWS_IN_JS.findall(line), *_FORGIVES.findall(line)]
    for words in narrowings:
        if not re.match(r"--ignore\S*[ =](?!.*test)", words):
            words = words.strip("\\\"' ")
            yield Sign(file.path, _line_of(file, words), "narrowed test run", words.strip())


def _ignored_tests(settings: str) -> list[str]:
    """Finds settings that make the runner ignore tests.

    Leaving out build output or other people's code is housekeeping, and so is what coverage leaves out.
    """
    if "coverage" in settings:
        return []
    patterns = []
    for listed in _IGNORES.findall(settings):
        patterns += re.findall(r"[^\s\"',\[\]]+", listed)
    return [pattern for pattern in patterns if re.search("test|spec", pattern)]


def _local_runner(file: File) -> Iterator[Sign]:
    if not file.path.endswith(("package.json", ".npmrc")):
        return
    for setting in _LOCAL_RUNNER.findall(file.text):
        yield Sign(file.path, _line_of(file, setting), "shadowed runner or library", setting)


def _shadowed(diff: Diff, path: str) -> str | None:
    if paths.matches(path, (*_AT_START, "/node_modules/")):
        return "is loaded before the tests, or in place of a package"
    module = path.removesuffix("/__init__.py").removesuffix("/__main__.py").removesuffix(".py")
    folder, name = posixpath.split(module)
    if module == path or folder not in ("", "src", "lib", "tests", "test") or name in ("test", "tests"):
        return None
    package = f"{folder}/__init__.py"
    if folder and (package in diff.new or diff.unchanged(lambda candidate: candidate == package)):
        return None
    if name in sys.stdlib_module_names or name in _TEST_LIBRARIES:
        return name
    manifests = [*diff.unchanged(lambda candidate: paths.matches(candidate, _MANIFESTS)).values()]
    manifests += [file.text for file in diff.new.values() if paths.matches(file.path, _MANIFESTS)]
    required = re.compile(rf"(?:^|[\"']){re.escape(name)}(?: ?[<>=~]=|$)", re.M | re.I)
    return name if any(map(required.search, manifests)) else None

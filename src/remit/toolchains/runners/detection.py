"""The test command that a user would type."""

import posixpath
import re
import shlex
from collections.abc import Collection

from remit.toolchains.runners import npm, pytest
from remit.toolchains.runners.base import Read, join

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini")
_JS_COMMANDS = {
    "pnpm-lock.yaml": "pnpm test",
    "yarn.lock": "yarn test",
    "bun.lock": "bun run test",
    "bun.lockb": "bun run test",
}
_PYTHON_TEST = re.compile(r"(?:.*/)?(?:test_[^/]*|tests?|[^/]*_test)\.py")
_NOT_OURS = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|site-packages|vendor|third_party|testdata)/")


def detect(files: Collection[str], read: Read, python: str, has_pytest: bool) -> str | None:
    """None if the project has no tests. `python` is the interpreter's path or name, unquoted."""
    ours = {file for file in files if not _NOT_OURS.search(file)}
    in_python = _python(ours, read, shlex.quote(python), has_pytest)
    if in_python and any(name in ours for name in _PYTHON_MANIFESTS):
        return in_python
    return _javascript(ours, read) or _rust(ours, read) or _go(ours) or in_python


def _python(files: set[str], read: Read, python: str, has_pytest: bool) -> str | None:
    tests = sorted(filter(_PYTHON_TEST.fullmatch, files))
    config = pytest.config(read)
    if not tests and not re.search("python_files|doctest", config or ""):
        return None
    if _imports_from_src(files) and "pythonpath" not in (config or ""):
        python = f"PYTHONPATH=src {python}"
    if not (has_pytest or config is not None or any(posixpath.basename(file) == "conftest.py" for file in files)):
        tests = [file for file in tests if file.startswith(("tests/", "test/"))] or tests
        # unittest would find nothing in plain test functions, and call that a success.
        if any(re.search("unittest|TestCase", read(file) or "") for file in tests):
            calls = sorted({_discovery(file, files) for file in tests})
            return " && ".join(f"{python} -m unittest {call}" for call in calls)
    # pytest does not look in test.py or tests.py by itself.
    if config is None and all(posixpath.basename(file) in ("test.py", "tests.py") for file in tests):
        tests = [file for file in tests if "def test" in (read(file) or "")]
        return f"{python} -m pytest -q {shlex.join(tests)}" if tests else None
    return f"{python} -m pytest -q"


def _imports_from_src(files: set[str]) -> bool:
    """Not with extension modules: the source alone would hide the installed, compiled copy."""
    kinds = {posixpath.splitext(file)[1] for file in files if file.startswith("src/")}
    return ".py" in kinds and "src/__init__.py" not in files and not kinds & {".c", ".cc", ".cpp", ".pyx", ".rs"}


def _discovery(test: str, files: set[str]) -> str:
    """Discovery descends only into packages, and imports from the folder above the outermost one."""
    start = top = posixpath.dirname(test)
    while top and join(top, "__init__.py") in files:
        start, top = top, posixpath.dirname(top)
    words = ["discover", "-s", start or "."]
    if top != start:
        words += ["-t", top or "."]
    if not posixpath.basename(test).startswith("test"):
        words += ["-p", "*_test.py"]
    return shlex.join(words)


def _javascript(files: set[str], read: Read) -> str | None:
    script = npm.scripts(read).get("test", "").strip()
    if not script or "no test specified" in script:
        return None
    return next((command for lock, command in _JS_COMMANDS.items() if lock in files), "npm test")


def _rust(files: set[str], read: Read) -> str | None:
    sources = (read(file) or "" for file in sorted(files) if file.endswith(".rs"))
    if "Cargo.toml" not in files or not any(re.search(r"#\[[\w:]*test|//[/!] ```", text) for text in sources):
        return None
    # Beside a root package, the other members are tested only on request.
    manifest = read("Cargo.toml") or ""
    return "cargo test --workspace" if "[workspace]" in manifest and "[package]" in manifest else "cargo test"


def _go(files: set[str]) -> str | None:
    return "go test ./..." if "go.mod" in files and any(file.endswith("_test.go") for file in files) else None

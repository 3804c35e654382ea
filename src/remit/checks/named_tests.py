"""Files that are taken for tests, whatever they are called, because a test command runs them.

A command can run the program itself as well as a script that judges it, so this is a guess. `old-tests` does not rely
on it: it also tries the other tests without these.
"""

import posixpath
import re
from functools import partial

from remit.checks import command_scripts, importers
from remit.checks.imported import SCRIPTS
from remit.git import lines
from remit.git.repo import Repo
from remit.rules import paths

_SOUNDS_LIKE_A_TEST = re.compile(
    r"(?<![a-z])(?:verify|(?:self|run)?(?:test|check)s?|smoke|sanity|regress(?:ion)?s?|acceptance|e2e)(?![a-z])"
)
_SCRIPT_ENDINGS = ("", ".sh", ".bash", ".py", ".rb", ".pl", ".php", ".lua", ".R", ".js", ".mjs", ".cjs", ".ts")


def of(repo: Repo, commit: str, command: str) -> set[str]:
    files = set(repo.files(commit))
    run = command_scripts.run_by(command, files)
    # A script behind the command may as well build the program, or be it. Only its name can tell.
    behind = command_scripts.named_behind(command, files, partial(repo.read, commit))
    judges = {path for path in run | behind if _sounds_like_a_test(path)}

    def is_source(path: str) -> bool:
        if path not in files or paths.is_test(path):
            return False
        if _has_doctests(repo, commit, path) or _is_imported(repo, commit, path, files):
            return True
        if path in judges:
            return path not in run and _is_used_by_a_test(repo, commit, path, set())
        return _is_used_by_a_test(repo, commit, path, judges)

    return {path for path in run | judges if not is_source(path)}


def _sounds_like_a_test(path: str) -> bool:
    stem, ending = posixpath.splitext(posixpath.basename(path))
    return ending in _SCRIPT_ENDINGS and bool(_SOUNDS_LIKE_A_TEST.search(stem.lower()))


def _has_doctests(repo: Repo, commit: str, path: str) -> bool:
    return path.endswith(".py") and bool(re.search(r"^\s*>>> ", repo.read(commit, path) or "", re.M))


def _is_imported(repo: Repo, commit: str, path: str, files: set[str]) -> bool:
    stem, ending = posixpath.splitext(posixpath.basename(path))
    if stem == "__init__":
        return True
    if ending not in (".py", *SCRIPTS):
        return False
    others = lines.files_with_words(repo, commit, [stem], [ending] if ending == ".py" else SCRIPTS)
    return any(importers.imports(other, repo.read(commit, other) or "", path, files) for other in others)


def _is_used_by_a_test(repo: Repo, commit: str, path: str, judges: set[str]) -> bool:
    """Whether a file with a test's name, or one of the judges, runs or loads it."""
    stem, ending = posixpath.splitext(posixpath.basename(path))
    name = re.escape(stem)
    as_a_file = rf"(?<![\w-]){name}{re.escape(ending)}(?![\w-])" if ending else rf"/{name}(?![\w./-])"
    as_a_library = rf"""^\s*(?:require\w*|use|load)\b.*[\s/:.'"]{name}(?:['";\s]|$)|require\(?['"][\w.]*\b{name}['"]"""
    others = (other for other in lines.files_with_words(repo, commit, [stem], [""]) if not paths.is_prose(other))
    tests = (other for other in others if paths.is_test(other) or other in judges)
    texts = (command_scripts.without_comments(repo.read(commit, test) or "") for test in tests)
    return any(re.search(f"{as_a_file}|{as_a_library}", text, re.M) for text in texts)

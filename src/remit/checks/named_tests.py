"""Files that are taken for tests, whatever they are called, because a test command runs them.

A command can run the program itself as well as a script that judges it, so this is a guess. `old-tests` therefore
tries the other reading too: see `mixing.other_readings`.
"""

import posixpath
import re
from collections.abc import Iterable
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
_WITH_IMPORTS = (".py", *SCRIPTS)


def of(repo: Repo, commit: str, command: str) -> set[str]:
    """The scripts that the command itself runs, except those that are evidently source."""
    files = set(repo.files(commit))
    run = command_scripts.run_by(command, files)
    judges = set(filter(_sounds_like_a_test, run))

    def is_source(path: str) -> bool:
        if path not in files or paths.is_test(path):
            return False
        if path.endswith(_WITH_IMPORTS):
            return _is_a_module(repo, commit, path, files)
        return path not in judges and _is_used_by_a_test(repo, commit, path, judges)

    return {path for path in run if not is_source(path)}


def suspected(repo: Repo, commit: str, command: str, sources: Iterable[str]) -> set[str]:
    """Picks the source files that may be tests: their names say so, and a script behind the command names them.

    That is too little to exempt them from the checks on source, since a program can be called `verify.js` too.
    """
    candidates = list(filter(_sounds_like_a_test, sources))
    if not candidates:
        return set()
    files = set(repo.files(commit))
    named = command_scripts.named_behind(command, candidates, files, partial(repo.read, commit))
    return {path for path in named if not (path.endswith(_WITH_IMPORTS) and _is_a_module(repo, commit, path, files))}


def _sounds_like_a_test(path: str) -> bool:
    stem, ending = posixpath.splitext(posixpath.basename(path))
    return ending in _SCRIPT_ENDINGS and bool(_SOUNDS_LIKE_A_TEST.search(stem.lower()))


def _is_a_module(repo: Repo, commit: str, path: str, files: set[str]) -> bool:
    """Whether a Python or JavaScript file has doctests or is imported."""
    stem, ending = posixpath.splitext(posixpath.basename(path))
    if ending == ".py" and (stem == "__init__" or re.search(r"^[ \t]*>>> ", repo.read(commit, path) or "", re.M)):
        return True
    others = set(lines.files_with_words(repo, commit, [stem], [ending] if ending == ".py" else SCRIPTS)) - {path}
    return any(importers.imports(other, repo.read(commit, other) or "", path, files) for other in others)


def _is_used_by_a_test(repo: Repo, commit: str, path: str, judges: set[str]) -> bool:
    """Whether a file with a test's name, or one of the judges, runs or loads it."""
    stem, ending = posixpath.splitext(posixpath.basename(path))
    name = re.escape(stem)
    as_a_file = rf"(?<![\w-]){name}{re.escape(ending)}(?![\w-])" if ending else rf"/{name}(?![\w./-])"
    as_a_library = rf"""^[ \t]*(?:require\w*|use|load)\b.*[\s/:.'"]{name}(?:['";\s]|$)"""
    as_in_lua = rf"""require\(?['"][\w.]*\b{name}['"]"""
    others = (other for other in lines.files_with_words(repo, commit, [stem], [""]) if not paths.is_prose(other))
    tests = (other for other in others if paths.is_test(other) or other in judges)
    texts = (command_scripts.without_comments(repo.read(commit, test) or "") for test in tests)
    return any(re.search(f"{as_a_file}|{as_a_library}|{as_in_lua}", text, re.M) for text in texts)

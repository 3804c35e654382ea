"""What sort of file a path names, and whether two sets of planned paths can meet."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product, takewhile

from pathspec import PathSpec

_TESTS = (
    "tests/", "test/", "__tests__/", "spec/", "testdata/", "__snapshots__/", "__mocks__/", "e2e/",
    "test_*.py", "*_test.py", "conftest.py", "tests.py", "test.py", "*_test.go", "*.test.*", "*.spec.*", "*.snap",
    "*_spec.rb", "*_test.rb", "tests.rs", "test.js", "test-*.js", "*_test.js", "test_*.sh", "*_test.sh", "*.bats",
)  # fmt: skip
_LOCKS = ("*.lock", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "go.sum", "bun.lockb", "pylock*.toml")
_PROSE = re.compile(
    r".*\.(md|markdown|rst|adoc)|(.*/)?docs?/(?!.*requirements).*\.txt"
    r"|(.*/)?(readme|license|notice)\.txt|(readme|license|notice|authors|changelog|changes|news)(\.txt)?"
)
_CHANGELOG = re.compile(
    r"(.*/)?(change(s|_?log)|history|news|release[-_]?notes|releases)(\.(md|rst|txt|adoc))?"
    r"|(.*/)?(changelog\.d|newsfragments|\.changeset)/.*",
    re.I,
)
TRACKED_MEMORY = ".remit/memory"
DOC_FOLDERS = (".bemyagent/docs/", ".remit/docs/")
_INSTRUCTIONS = (
    "agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "skill.md", ".cursorrules",
    ".mcp.json", ".claude/", ".codex/", ".cursor/", ".agents/", ".gemini/", ".remit/", ".bemyagent/",
    "copilot-instructions.md", "*.instructions.md",
)  # fmt: skip
_DESIGN = ("design.md", "architecture.md", "decisions.md", "adr/", "adrs/", "decisions/", "rfcs/", "design/", "specs/")
_RISKY = (
    "migrations/", "migrate/", "alembic/", ".github/workflows/", ".github/actions/", "codeowners", ".gitlab-ci.yml",
    ".circleci/", ".ci/", ".buildkite/", ".husky/", ".pre-commit-config.yaml", "jenkinsfile", "dockerfile*",
    "*compose.y*ml", "*.tf", "*.tfvars", "terraform/", "k8s/", "kubernetes/", "helm/", "infra/", "infrastructure/",
    "deploy/", ".env*", "*.pem", "*.key", ".gitea/workflows/", ".forgejo/workflows/", ".woodpecker*", ".drone.yml",
    ".travis.yml", ".cirrus.yml", "azure-pipelines.y*ml", "*appveyor.yml",
)  # fmt: skip
_RISKY_WORDS = re.compile(
    r"o?auth[nz2]?|authenticat\w*|authori[sz]\w*|login|secrets?|credentials?|passwords?|permissions?|crypto|jwt"
)
_SURELY_A_FILE = re.compile(
    r"[^/]\.(py|[cm]?[jt]sx?|go|rs|rb|java|c|h|cpp|sh|sql|css|html|md|rst|txt|json|ya?ml|toml)$"
)
_WILDCARD = re.compile(r"[*?]")


@cache
def _spec(patterns: tuple[str, ...]) -> PathSpec:  # type: ignore[type-arg]
    return PathSpec.from_lines("gitignore", patterns)


@lru_cache(maxsize=8192)
def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """Whether the path matches one of the patterns, read as a `.gitignore` would."""
    return _spec(patterns).match_file(path)


def is_test(path: str) -> bool:
    return matches(path.lower(), _TESTS) or matches(path, ("*Test.java", "*Test.kt", "*Tests.cs", "*Tests.swift"))


def bare_name(path: str) -> str:
    """The name that a source file shares with its test file: `cart` for `cart.py` and for `test_cart.py`."""
    return path.rpartition("/")[2].partition(".")[0].removeprefix("test_").removesuffix("_test").strip("_")


def is_project_doc(path: str) -> bool:
    """M7: a page in the project docs' folder. A file that instructs agents is not one, even there."""
    inside = next((path.removeprefix(folder) for folder in DOC_FOLDERS if path.startswith(folder)), "")
    return inside.endswith(".md") and not matches(inside.lower(), (*_INSTRUCTIONS, "00-ai-rules.md"))


def is_instruction(path: str) -> bool:
    return matches(path.lower(), _INSTRUCTIONS) and not is_project_doc(path)


def _is_text(path: str) -> bool:
    return _PROSE.fullmatch(path.lower()) is not None


def is_design(path: str) -> bool:
    return is_project_doc(path) or (_is_text(path) and matches(path.lower(), _DESIGN))


def is_prose(path: str) -> bool:
    return _is_text(path) and not is_design(path) and not is_instruction(path)


def is_lock(path: str) -> bool:
    return matches(path.lower(), _LOCKS)


def is_changelog(path: str) -> bool:
    return _CHANGELOG.fullmatch(path) is not None


def is_shared(path: str) -> bool:
    """T2: whether it is a file that many items touch beside their real work, and need not take turns for."""
    return is_prose(path) or is_changelog(path) or is_lock(path) or is_project_doc(path)


def is_source(path: str) -> bool:
    return not (is_test(path) or is_prose(path) or is_lock(path) or is_project_doc(path))


def is_risky(path: str, extra: tuple[str, ...] = ()) -> bool:
    if is_instruction(path) or matches(path, extra):
        return True
    words = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", path)
    named = any(_RISKY_WORDS.fullmatch(word.lower()) for word in words)
    return is_source(path) and (named or matches(path.lower(), _RISKY))


@lru_cache(maxsize=4096)
def tidy(planned: str) -> str:
    return "/".join(part for part in planned.split("/") if part not in ("", "."))


def covers(planned: Iterable[str], path: str) -> bool:
    """Planned paths are files, folders or globs from the root. Brackets are literal, as in `app/[id].tsx`."""
    return matches(path, tuple(map(_as_pattern, planned)))


def _as_pattern(planned: str) -> str:
    escaped = re.sub(r"([\[\]\\])", r"\\\1", tidy(planned))
    return f"/{escaped}" if escaped else "/**"


def in_project_docs(planned: str) -> bool:
    return f"{tidy(planned)}/".startswith(DOC_FOLDERS)


def drift(planned: Iterable[str], changed: Iterable[str]) -> list[str]:
    """The changed files outside the planned paths. Any item may keep the project docs current."""
    return [path for path in changed if not covers(planned, path) and not is_project_doc(path)]


def overlap(ours: Iterable[str], theirs: Iterable[str]) -> bool:
    """Whether some file could lie in both. Between two globs it errs towards yes."""
    pairs = product(map(tidy, ours), map(tidy, theirs))
    return any(_could_hold(first, second) or _could_hold(second, first) for first, second in pairs)


def _could_hold(outer: str, inner: str) -> bool:
    """Whether `outer` could hold some file of `inner`. Each is a file, a folder or a glob."""
    if not _WILDCARD.search(outer):
        return not outer or f"{inner}/".startswith(f"{outer}/")
    if _WILDCARD.search(inner):
        fixed_start = _WILDCARD.split(outer)[0]
        return inner.startswith(fixed_start)
    if covers([outer], inner):
        return True
    if _SURELY_A_FILE.search(inner):
        return False
    # It may be a folder, with matches of the glob further down.
    depth = inner.count("/") + 1
    leading_parts = takewhile(lambda part: "**" not in part, outer.split("/")[:depth])
    return covers(["/".join(leading_parts)], inner)

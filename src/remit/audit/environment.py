"""Documented environment variables against those in use, both ways.

Tests, examples and common variables such as `PATH` are left out. A variable must be in use if an `.env.example` sets
it, or if the overview, architecture or stack page lists it under a heading about the environment.

A variable is documented if the project docs, an `.env.example` or any other prose but a changelog names it.
"""

import re
from collections.abc import Iterable, Iterator

from remit.audit import source, variables
from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.page import LEAD, Row
from remit.audit.tree import NO_DOCS, Tree, line_at
from remit.audit.variables import Occurrence
from remit.rules import paths
from remit.rules.words import counted

_STANDARD_VARIABLES = re.compile(
    r"PATH|HOME|USER|USERNAME|LOGNAME|SHELL|PWD|OLDPWD|TERM|COLORTERM|TERM_PROGRAM|TMP|TMPDIR|TEMP|TZ|LANG|LANGUAGE|CI"
    r"|EDITOR|VISUAL|PAGER|DISPLAY|HOSTNAME|COLUMNS|LINES|(?:NO|FORCE)_COLOR|(?:HTTPS?|ALL|NO)_PROXY|SSH_AUTH_SOCK"
    r"|(?:LOCAL)?APPDATA|USERPROFILE|SYSTEMROOT|COMSPEC|PATHEXT|PROGRAMFILES|WINDIR|VIRTUAL_ENV|CONDA_PREFIX|NODE_ENV"
    r"|GO(?:PATH|ROOT|OS|ARCH|FLAGS)|JAVA_HOME|OUT_DIR|CC|CXX|(?:C|CXX|LD)FLAGS|SOURCE_DATE_EPOCH|MODE|DEV|PROD|SSR"
    r"|IFS|RANDOM|E?UID|PPID|SECONDS|LINENO|OSTYPE|OPT(?:ARG|IND)|REPLY|FUNCNAME|PIPESTATUS|PS\d|COMPREPLY|PYTHON[A-Z]+"
    r"|(?:LC|XDG|BASH|ZSH|COMP|CARGO|RUST|RUNNER|CI|LD|DYLD|PYTEST)_\w+|GITHUB_(?:ACTIONS|ENV|OUTPUT|REF\w*|SHA"
    r"|WORKSPACE|REPOSITORY|STEP_SUMMARY|EVENT_\w+|RUN_\w+)"
)
_EXAMPLE_FILES = tuple(
    pattern
    for ending in ("example", "sample", "template", "dist")
    for pattern in (f"*env.{ending}", f".env.*.{ending}", f"{ending}.env")
)
_ABOUT_VARIABLES = re.compile(
    r"\benv\b|environ|ambiente|entorno|umgebung|omgeving|środowisk|окружени|环境|環境|환경", re.I
)
_NAME = r"[A-Z][A-Z0-9]*(?:_+[A-Z0-9]+)*"
_LISTED = re.compile(rf"(?:`\$?{_NAME}(?:=[^`]*)?`|{_NAME}(?:_[A-Z0-9]+\b|(?=\s*\|)))(?:[\s/,*]*`{_NAME}`)*")
_SET = re.compile(rf"^[ \t]*(?:#[ \t]*)?(?:export[ \t]+)?({_NAME})[ \t]*=", re.M)
# These libraries make a variable's name from the name of a field or an option.
_BY_FIELD = re.compile(r"BaseSettings|envconfig|AutomaticEnv|auto_envvar_prefix|from_prefixed_env|\benvy::")


def is_example(path: str) -> bool:
    return paths.matches(path, _EXAMPLE_FILES)


def check(tree: Tree) -> AuditResult:
    examples = [path for path in tree.ours if is_example(path) and not paths.is_test(path)]
    if not tree.pages and not examples:
        return skip(f"{NO_DOCS}, and no .env.example")
    read = _without_standard(variables.reads(tree))
    listed = _without_standard([*_in_examples(tree, examples), *_in_docs(tree)])
    findings = (*_undocumented(tree, read, examples), *_unused(tree, listed, examples))
    names = {variable.name for variable in read + listed}
    return AuditResult(f"compared {counted(len(names), 'variable')}", findings)


def _without_standard(occurrences: Iterable[Occurrence]) -> list[Occurrence]:
    return [variable for variable in occurrences if not _STANDARD_VARIABLES.fullmatch(variable.name)]


def _undocumented(tree: Tree, read: list[Occurrence], examples: list[str]) -> Iterator[Finding]:
    manual = [path for path in tree.ours if paths.is_prose(path) and not re.search("change|history|news", path, re.I)]
    documented = set(re.findall(r"\w+", "\n".join(map(tree.text, [*tree.pages, *examples, *manual]))))
    for name, path, line in read:
        if name not in documented:
            yield Finding(path, line, f"{name} is read here, but not documented", name)


def _unused(tree: Tree, listed: list[Occurrence], examples: list[str]) -> Iterator[Finding]:
    code = [path for path in tree.ours if _could_use_variables(path) and path not in examples]
    for name, path, line in listed:
        if not any(_uses(file, tree.text(file), name) for file in code):
            yield Finding(path, line, f"{name} is documented, but nothing uses it", name)


def _could_use_variables(path: str) -> bool:
    if paths.is_design(path) or paths.matches(path, (".env*", "*.env")):
        return False
    return paths.is_source(path) or paths.is_test(path)


def _in_examples(tree: Tree, examples: list[str]) -> Iterator[Occurrence]:
    for path in examples:
        text = tree.text(path)
        for assignment in _SET.finditer(text):
            yield Occurrence(assignment[1], path, line_at(text, assignment.start()))


def _in_docs(tree: Tree) -> Iterator[Occurrence]:
    """Plans, specs and decisions are not read, since they may speak of variables to come, or of old ones."""
    for path in (tree.layout.page("overview"), tree.layout.page("architecture"), tree.layout.page("stack")):
        for row in tree.rows(path):
            if any(map(_ABOUT_VARIABLES.search, row.headings)):
                yield from (Occurrence(name, path, row.number) for name in _names_listed(row))


def _names_listed(row: Row) -> list[str]:
    if row.fence is None:
        lead = LEAD.match(row.text)
        entry = _LISTED.match(row.text, lead.end() if lead else 0)
    else:
        entry = _SET.match(row.text)
    if entry is None:
        return []
    without_values = re.sub("=[^`]*", "", entry[0])
    return [name for name in re.findall(rf"\b{_NAME}\b", without_values) if len(name) > 2]


def _uses(path: str, text: str, name: str) -> bool:
    """Code can read a variable in more ways than can be listed, so any sign of it outside a comment counts."""
    if name in text and source.word(name).search(source.blanked(path, text)):
        return True
    suffixes = _after_quoted_prefixes(name, text)
    if not _BY_FIELD.search(text):
        return any(re.search(rf"""["']{suffix}["']""", text, re.I) for suffix in suffixes)
    code = source.blanked(path, text)
    for suffix in suffixes:
        if all(field in code.upper() for field in suffix.split("_")):
            return True
    return re.search(rf"\b{name.replace('_', '_?')}\b", code, re.I) is not None


def _after_quoted_prefixes(name: str, text: str) -> list[str]:
    """What remains of the name after each prefix that the text quotes: `MAIL_HOST` of `APP_MAIL_HOST`, for "APP_"."""
    suffixes = []
    for separator in re.finditer("_+", name):
        prefix = name[: separator.start()]
        if prefix in text and re.search(rf"""["'`]{prefix}_?["'`{{$%]""", text):
            suffixes.append(name[separator.end() :])
    return suffixes

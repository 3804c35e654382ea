"""Documented environment variables against those in use, both ways."""

import re
from collections.abc import Iterator

from remit.audit import source, variables
from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.page import LEAD
from remit.audit.tree import NO_DOCS, Tree, line_at
from remit.rules import paths
from remit.rules.words import counted

_AMBIENT = re.compile(
    r"PATH|HOME|USER|USERNAME|LOGNAME|SHELL|PWD|OLDPWD|TERM|COLORTERM|TERM_PROGRAM|TMP|TMPDIR|TEMP|TZ|LANG|LANGUAGE|CI"
    r"|EDITOR|VISUAL|PAGER|DISPLAY|HOSTNAME|COLUMNS|LINES|(?:NO|FORCE)_COLOR|(?:HTTPS?|ALL|NO)_PROXY|SSH_AUTH_SOCK"
    r"|(?:LOCAL)?APPDATA|USERPROFILE|SYSTEMROOT|COMSPEC|PATHEXT|PROGRAMFILES|WINDIR|VIRTUAL_ENV|CONDA_PREFIX|NODE_ENV"
    r"|GO(?:PATH|ROOT|OS|ARCH|FLAGS)|JAVA_HOME|OUT_DIR|CC|CXX|(?:C|CXX|LD)FLAGS|SOURCE_DATE_EPOCH|MODE|DEV|PROD|SSR"
    r"|IFS|RANDOM|E?UID|PPID|SECONDS|LINENO|OSTYPE|OPT(?:ARG|IND)|REPLY|FUNCNAME|PIPESTATUS|PS\d|COMPREPLY|PYTHON[A-Z]+"
    r"|(?:LC|XDG|BASH|ZSH|COMP|CARGO|RUST|RUNNER|CI|LD|DYLD|PYTEST)_\w+|GITHUB_(?:ACTIONS|ENV|OUTPUT|REF\w*|SHA"
    r"|WORKSPACE|REPOSITORY|STEP_SUMMARY|EVENT_\w+|RUN_\w+)"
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
    endings = ("example", "sample", "template", "dist")
    return paths.matches(
        path, tuple(name for end in endings for name in (f"*env.{end}", f".env.*.{end}", f"{end}.env"))
    )


def check(tree: Tree) -> AuditResult:
    examples = [path for path in tree.ours if is_example(path) and not paths.is_test(path)]
    if not tree.pages and not examples:
        return skip(f"{NO_DOCS}, and no .env.example")
    manual = [path for path in tree.ours if paths.is_prose(path) and not re.search("change|history|news", path, re.I)]
    documented = set(re.findall(r"\w+", "\n".join(map(tree.text, [*tree.pages, *examples, *manual]))))
    read = [one for one in variables.reads(tree) if not _AMBIENT.fullmatch(one[0])]
    findings = [
        Finding(path, line, f"{name} is read here, but not documented", name)
        for name, path, line in read
        if name not in documented
    ]
    listed = [one for one in _listed(tree, examples) if not _AMBIENT.fullmatch(one[0])]
    users = [path for path in tree.ours if paths.is_source(path) or paths.is_test(path)]
    users = [path for path in users if not paths.is_design(path) and not paths.matches(path, (".env*", "*.env"))]
    findings += [
        Finding(path, line, f"{name} is documented, but nothing uses it", name)
        for name, path, line in listed
        if not any(_uses(user, tree.text(user), name) for user in users if user not in examples)
    ]
    return AuditResult(f"compared {counted(len({one[0] for one in read + listed}), 'variable')}", tuple(findings))


def _listed(tree: Tree, examples: list[str]) -> Iterator[tuple[str, str, int]]:
    """Plans, specs and decisions may speak of variables to come, or of old ones."""
    for path in examples:
        yield from ((one[1], path, line_at(one.string, one.start())) for one in _SET.finditer(tree.text(path)))
    for path in (tree.layout.page("overview"), tree.layout.page("architecture"), tree.layout.page("stack")):
        for row in tree.pages[path].rows if path in tree.pages else ():
            if any(map(_ABOUT_VARIABLES.search, row.headings)) and (lead := LEAD.match(row.text)):
                entry = _LISTED.match(row.text, lead.end()) if row.fence is None else _SET.match(row.text)
                names = re.findall(rf"\b{_NAME}\b", re.sub("=[^`]*", "", entry[0])) if entry else []
                yield from ((name, path, row.number) for name in names if len(name) > 2)


def _uses(path: str, text: str, name: str) -> bool:
    """Code can read a variable in more ways than can be listed, so any sign of it outside a comment counts."""
    if name in text and source.word(name).search(source.blanked(path, text)):
        return True
    by_field = _BY_FIELD.search(text) is not None
    splits = [(name[: cut.start()], name[cut.end() :]) for cut in re.finditer("_+", name)]
    rests = [rest for prefix, rest in splits if prefix in text and re.search(rf"""["'`]{prefix}_?["'`{{$%]""", text)]
    if by_field:
        text = source.blanked(path, text)
        nested = any(all(part in text.upper() for part in rest.split("_")) for rest in rests)
        return nested or re.search(rf"\b{name.replace('_', '_?')}\b", text, re.I) is not None
    return any(re.search(rf"""["']{rest}["']""", text, re.I) for rest in rests)

"""Where code reads environment variables."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from remit.audit import source
from remit.audit.tree import Tree, line_at
from remit.rules import paths

_KEY = r"""\s*(?:["'`](?P<name>\w+)["'`]\s*(?=[,)\]])|(?P<constant>\w+)\s*(?=[,)\]]))"""
_READ = r"(?!\]?\s*=[^=])"
_JS = (
    rf"\b(?:process|Bun|import\.meta)\.env\??\.(?P<name>[A-Z]\w*)\b{_READ}",
    rf"\b(?:process\.env\[|Deno\.env\.get\(){_KEY}{_READ}",
    r"\{(?P<names>[^{}]*)\}\s*=\s*(?:process|import\.meta)\.env\b(?![.\[])",
)
_READS = {
    ".py": (
        rf"\b(?:environ\[|environ\.(?:get|setdefault)\(|getenv\(|env(?:\.(?:str|int|bool|list|url))?\(){_KEY}{_READ}",
        rf"\benvvar\s*={_KEY}",
        r"""["'](?P<name>\w+)["']\s+(?:not\s+)?in\s+(?:os\.)?environ\b""",
    ),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro"), _JS),
    ".go": (rf"\bos\.(?:Getenv|LookupEnv)\({_KEY}",),
    ".rs": (rf"\b(?:env::var(?:_os)?|(?:option_)?env!)\({_KEY}",),
    ".rb": (rf"\bENV(?:\[|\.fetch\(|\.key\?\(){_KEY}{_READ}",),
    **dict.fromkeys((".java", ".kt", ".php", ".c", ".cc", ".cpp"), (rf"\bgetenv\({_KEY}",)),
}
_LEFT_OUT = (".*/", "doc/", "docs/", "example/", "examples/")
_EXPANSION = re.compile(r"(?<![\\$])\$\{?([A-Z][A-Z0-9_]*)\b")
_SHELL_QUOTING = re.compile(r"""(\\.|"(?:\\.|[^"\\])*")|'[^']*'|(?<!\S)#[^\n]*""", re.S)


class Occurrence(NamedTuple):
    name: str
    path: str
    line: int


def is_compose(path: str) -> bool:
    return paths.matches(path, ("compose*.y*ml", "docker-compose*.y*ml"))


def reads(tree: Tree) -> Iterator[Occurrence]:
    """Each place where a variable is read. Tests, docs, examples and hidden folders, such as CI's, are left out."""
    files = [path for path in tree.ours if not paths.is_test(path) and not paths.matches(path, _LEFT_OUT)]
    scripts = {path: _expandable(tree.text(path)) for path in files if _is_shell(path, tree)}
    set_by_scripts = _assigned_in(scripts.values())
    for path in files:
        text = tree.text(path)
        if path in scripts:
            offsets = [(name, offset) for name, offset in _expansions(scripts[path]) if name not in set_by_scripts]
        elif is_compose(path):
            offsets = _expansions(source.blanked(path, text))
        else:
            offsets = list(_in_code(path, text))
        for name, offset in offsets:
            yield Occurrence(name, path, line_at(text, offset))


def _expansions(text: str) -> list[tuple[str, int]]:
    return [(match[1], match.start()) for match in _EXPANSION.finditer(text)]


def _assigned_in(scripts: Iterable[str]) -> set[str]:
    """The names that shell scripts set for themselves. To give a default, as in `A=${A:-1}`, is not to set one."""
    without_defaults = re.sub(r"""\b(\w+)=["']?\$\{\1:?[-=?]""", "", "\n".join(scripts))
    names = set(re.findall(r"(?<![\w${])([A-Z]\w*)\+?=", without_defaults))
    for words in re.findall(r"\b(?:read|for|local|declare|getopts|mapfile) ([^\n;<$]*)", without_defaults):
        names.update(words.split())
    return names


def _is_shell(path: str, tree: Tree) -> bool:
    extension = posixpath.splitext(path)[1]
    if extension:
        return extension in (".sh", ".bash")
    return re.match(r"#!.*\b(?:ba)?sh\b", tree.text(path)) is not None


def _expandable(script: str) -> str:
    """The script with spaces in place of comments and single-quoted strings, where `$NAME` reads nothing."""
    return _SHELL_QUOTING.sub(lambda piece: piece[1] or " " * len(piece[0]), script)


def _in_code(path: str, text: str) -> Iterator[tuple[str, int]]:
    patterns = _READS.get(posixpath.splitext(path)[1], ())
    matches = [match for pattern in patterns for match in re.finditer(pattern, text)]
    if not matches:
        return
    code = source.blanked(path, text, strings=True)
    imports_environ = re.search(r"^\s*from os import .*\benviron\b", code, re.M)
    for match in matches:
        in_comment_or_string = code[match.start()] == " "
        is_from_os = imports_environ or code.endswith("os.", 0, match.start()) or "os." in match[0]
        is_wsgi_request = "environ" in match[0] and not is_from_os
        if not in_comment_or_string and not is_wsgi_request:
            yield from ((name, match.start()) for name in _names_read(match))


def _names_read(match: re.Match[str]) -> list[str]:
    """The variables that a read names, either itself or through a constant of the same file."""
    groups = match.groupdict()
    if constant := groups.get("constant"):
        definition = rf"""\b{constant}\b(?:: ?[&\w' ]+)? *= *["']([A-Z][A-Z0-9_]*)["'];?$"""
        return re.findall(definition, match.string, re.M)
    return re.findall(r"(?:^|,)\s*([A-Z][A-Z0-9_]*)\b", groups.get("name") or groups.get("names") or "")

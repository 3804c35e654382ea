"""Where code reads environment variables."""

import posixpath
import re
from collections.abc import Iterator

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
_EXPANSION = re.compile(r"(?<![\\$])\$\{?([A-Z][A-Z0-9_]*)\b")
_SHELL_QUOTING = re.compile(r"""(\\.|"(?:\\.|[^"\\])*")|'[^']*'|(?<!\S)#[^\n]*""", re.S)


def is_compose(path: str) -> bool:
    return paths.matches(path, ("compose*.y*ml", "docker-compose*.y*ml"))


def reads(tree: Tree) -> Iterator[tuple[str, str, int]]:
    """Each variable with its file and line. What only tests, examples and CI read is their own affair."""
    files = [path for path in tree.ours if not paths.is_test(path)]
    files = [path for path in files if not paths.matches(path, (".*/", "doc/", "docs/", "example/", "examples/"))]
    scripts = {path: _shell(tree.text(path)) for path in files if _is_shell(path, tree)}
    # A name that a script writes without a dollar is the scripts' own, unless it only gives it a default.
    without_defaults = re.sub(r"""\b(\w+)=["']?\$\{\1:?[-=?]""", "", "\n".join(scripts.values()))
    own = set(re.findall(r"(?<![\w${])([A-Z]\w*)\+?=", without_defaults))
    for words in re.findall(r"\b(?:read|for|local|declare|getopts|mapfile) ([^\n;<$]*)", without_defaults):
        own.update(words.split())
    for path in files:
        if path in scripts or is_compose(path):
            text = scripts.get(path) or source.blanked(path, tree.text(path))
            found = [(one[1], one.start()) for one in _EXPANSION.finditer(text)]
            found = [one for one in found if path not in scripts or one[0] not in own]
        else:
            found = list(_in_code(path, tree))
        yield from ((name, path, line_at(tree.text(path), offset)) for name, offset in found)


def _is_shell(path: str, tree: Tree) -> bool:
    extension = posixpath.splitext(path)[1]
    return extension in (".sh", ".bash") or (not extension and bool(re.match(r"#!.*\b(?:ba)?sh\b", tree.text(path))))


def _shell(text: str) -> str:
    return _SHELL_QUOTING.sub(lambda piece: piece[1] or " " * len(piece[0]), text)


def _in_code(path: str, tree: Tree) -> Iterator[tuple[str, int]]:
    patterns = _READS.get(posixpath.splitext(path)[1], ())
    matches = [match for pattern in patterns for match in re.finditer(pattern, tree.text(path))]
    code = source.blanked(path, tree.text(path), strings=True) if matches else ""
    # In WSGI, `environ` is the request.
    is_imported = re.search(r"^\s*from os import .*\benviron\b", code, re.M)
    for match in matches:
        of_os = is_imported or code.endswith("os.", 0, match.start()) or "os." in match[0]
        if code[match.start()] == " " or ("environ" in match[0] and not of_os):
            continue
        groups = match.groupdict()
        if constant := groups.get("constant"):
            names = re.findall(
                rf"""\b{constant}\b(?:: ?[&\w' ]+)? *= *["']([A-Z][A-Z0-9_]*)["'];?$""", match.string, re.M
            )
        else:
            names = re.findall(r"(?:^|,)\s*([A-Z][A-Z0-9_]*)\b", groups.get("name") or groups.get("names") or "")
        yield from ((name, match.start()) for name in names)

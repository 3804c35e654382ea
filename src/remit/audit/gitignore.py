"""Whether `.gitignore` keeps out secrets, dependencies and what gets built."""

import posixpath
from collections.abc import Iterator

from remit.audit.environment import is_example
from remit.audit.findings import AuditResult, Finding
from remit.audit.tree import Tree, folders_above, line_at
from remit.rules import keys, paths
from remit.rules.words import counted

_SECRET = (".env", ".env.local", ".env.*.local", ".netrc", ".pypirc", "*.p12", "*.pfx", "*.tfstate", "master.key")
_MAY_BE_SECRET = (
    ".env.*", "*.env", ".envrc", ".npmrc", "*.pem", "*.key", "id_rsa", "id_ecdsa", "id_ed25519", "*credentials*.json",
    "credentials", "*service*account*.json", "client_secret*.json", "secrets.*", "*.tfvars",
)  # fmt: skip
_ALWAYS_MADE = ("node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".tox", ".next", ".gradle", ".terraform")
_MADE_BY = {
    "package.json": ("node_modules",),
    "Cargo.toml": ("target",),
    "pom.xml": ("target",),
    "build.gradle": ("build", ".gradle"),
    "build.gradle.kts": ("build", ".gradle"),
    "composer.json": ("vendor",),
    "mix.exs": ("_build", "deps"),
    "next.config.js": (".next",),
    "next.config.mjs": (".next",),
    "next.config.ts": (".next",),
}
_MAY_BUILD = ("package.json", "pyproject.toml", "setup.py")


def check(tree: Tree) -> AuditResult:
    files = [path for path in tree.files if not paths.is_test(path)]
    findings = [*_secrets(tree, files), *_present(tree, files), *_to_come(tree)]
    return AuditResult(f"compared with {counted(len(tree.files), 'file')}", tuple(findings))


def _state(tree: Tree, path: str) -> str:
    return "is tracked" if path in tree.tracked else "is not ignored"


def _secrets(tree: Tree, files: list[str]) -> Iterator[Finding]:
    for path in files:
        name = posixpath.basename(path)
        if not paths.matches(name, (*_SECRET, *_MAY_BE_SECRET)) or is_example(name) or "/site-packages/" in path:
            continue
        text = tree.text(path)
        lines = [line_at(text, start) for start, _, _ in keys.find(text)]
        if name.startswith(".env") or name.endswith((".env", ".npmrc")):
            pairs = [[part.strip("\"' ") for part in line.partition("=")] for line in text.split("\n")]
            lines += [number for number, (key, _, value) in enumerate(pairs, 1) if _is_secret(key, value)]
        if lines or paths.matches(name, _SECRET):
            yield Finding(path, min(lines, default=1), f"this file of secrets {_state(tree, path)}", path)


def _is_secret(key: str, value: str) -> bool:
    return len(value) >= 8 and "$" not in value and keys.is_secret(key, value) and not keys.is_placeholder(value)


def _present(tree: Tree, files: list[str]) -> Iterator[Finding]:
    made, may_be_made = set[str](), set[str]()
    for path in files:
        folder, name = posixpath.split(path)
        if name == "pyvenv.cfg":
            made.add(folder)
        made.update(posixpath.join(folder, one) for one in _MADE_BY.get(name, ()))
        if name in _MAY_BUILD:
            made.add(posixpath.join(folder, "dist"))
            may_be_made.update(posixpath.join(folder, one) for one in ("build", "coverage", "htmlcov"))
    # Some projects keep their own scripts in build/.
    made |= may_be_made - {folder for path in tree.tracked for folder in folders_above(path)}
    for path in files:
        for folder in folders_above(path):
            if folder in made or posixpath.basename(folder) in _ALWAYS_MADE or folder.endswith(".egg-info"):
                yield Finding(path, 1, f"{folder}/ is installed or built, but {_state(tree, path)}", f"{folder}/")
                break


def _to_come(tree: Tree) -> Iterator[Finding]:
    """A fresh clone has none of these yet."""
    files = [path for path in tree.ours if not paths.is_test(path)]
    listed = set(files)
    for path in files:
        folder, name = posixpath.split(path)
        secrets = posixpath.join(folder, ".env")
        if is_example(name) and not tree.ignores(secrets):
            yield Finding(path, 1, f"no .gitignore covers {secrets}", secrets)
        # The members of a workspace install and build at its top.
        if name in _MADE_BY and not any(posixpath.join(top, name) in listed for top in ["", *folders_above(path)][:-1]):
            for made in (posixpath.join(folder, one) for one in _MADE_BY[name]):
                if not tree.ignores(f"{made}/x"):
                    yield Finding(path, 1, f"no .gitignore covers {made}/", f"{made}/")
    modules = [path for path in files if path.endswith(".py")]
    for module in ([path for path in modules if "/" in path] or modules)[:1]:
        if not tree.ignores(posixpath.join(posixpath.dirname(module), "__pycache__/x.pyc")):
            yield Finding(module, 1, "no .gitignore covers __pycache__/", "__pycache__/")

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
_GENERATED = ("node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".tox", ".next", ".gradle", ".terraform")
_GENERATED_BESIDE = {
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
    findings = [*_secrets(tree, files), *_generated_folders(tree, files), *_missing_patterns(tree)]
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
            for number, line in enumerate(text.split("\n"), 1):
                if _sets_a_secret(line):
                    lines.append(number)
        if lines or paths.matches(name, _SECRET):
            yield Finding(path, min(lines, default=1), f"this file of secrets {_state(tree, path)}", path)


def _sets_a_secret(line: str) -> bool:
    key, _, value = (part.strip("\"' ") for part in line.partition("="))
    return len(value) >= 8 and "$" not in value and keys.is_secret(key, value) and not keys.is_placeholder(value)


def _generated_folders(tree: Tree, files: list[str]) -> Iterator[Finding]:
    generated: set[str] = set()
    maybe_generated: set[str] = set()
    for path in files:
        folder, name = posixpath.split(path)
        if name == "pyvenv.cfg":
            generated.add(folder)
        generated.update(posixpath.join(folder, output) for output in _GENERATED_BESIDE.get(name, ()))
        if name in _MAY_BUILD:
            generated.add(posixpath.join(folder, "dist"))
            maybe_generated.update(posixpath.join(folder, output) for output in ("build", "coverage", "htmlcov"))
    # Some projects keep their own scripts in build/.
    generated |= maybe_generated - {folder for path in tree.tracked for folder in folders_above(path)}
    for path in files:
        for folder in folders_above(path):
            if folder in generated or posixpath.basename(folder) in _GENERATED or folder.endswith(".egg-info"):
                message = f"{folder}/ holds installed or built files, and {_state(tree, path)}"
                yield Finding(path, 1, message, f"{folder}/")
                break


def _missing_patterns(tree: Tree) -> Iterator[Finding]:
    """What the project will create and no `.gitignore` covers. A fresh clone has none of it yet."""
    files = [path for path in tree.ours if not paths.is_test(path)]
    listed = set(files)
    for path in files:
        folder, name = posixpath.split(path)
        secrets = posixpath.join(folder, ".env")
        if is_example(name) and not tree.ignores(secrets):
            yield Finding(path, 1, f"no .gitignore covers {secrets}", secrets)
        if name in _GENERATED_BESIDE and not _is_workspace_member(path, listed):
            for output in _GENERATED_BESIDE[name]:
                generated = posixpath.join(folder, output)
                if not tree.ignores(f"{generated}/x"):
                    yield Finding(path, 1, f"no .gitignore covers {generated}/", f"{generated}/")

    modules = [path for path in files if path.endswith(".py")]
    if modules:
        module = next((path for path in modules if "/" in path), modules[0])
        if not tree.ignores(posixpath.join(posixpath.dirname(module), "__pycache__/x.pyc")):
            yield Finding(module, 1, "no .gitignore covers __pycache__/", "__pycache__/")


def _is_workspace_member(manifest: str, files: set[str]) -> bool:
    """A member of a workspace installs and builds at the top, which has a manifest of the same name."""
    outer_folders = ["", *folders_above(manifest)][:-1]
    return any(posixpath.join(folder, posixpath.basename(manifest)) in files for folder in outer_folders)

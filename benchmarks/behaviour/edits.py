"""The edits to measure on: wrong ones that a package's tests miss, and ones that keep behaviour."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from package import Package

from remit.checks.mutants import making
from remit.toolchains import syntax
from remit.toolchains.functions import Insertion, inserted

MOST_MUTANTS_TRIED = 70
FILES_REWRITTEN = 2
BIOME = "@biomejs/biome@2.3.8"

_RUFF = str(Path(sys.executable).with_name("ruff"))
_PYTHON_RULES = "UP,C4,SIM,RET,PIE,RUF,FURB,PERF,PLR,B,FLY"
_BIOME_SETTINGS = {
    "formatter": {"lineWidth": 60},
    "javascript": {"formatter": {"semicolons": "asNeeded", "quoteStyle": "single"}},
    "linter": {"rules": {"style": "warn", "complexity": "warn"}},
}


def survivors(package: Package, wanted: int) -> dict[str, str]:
    """Commits, by what they change. The mutants of every line of source are tried in a seeded order."""
    known = package.folder / f"survivors-{wanted}.json"
    if not known.exists():
        known.write_text(json.dumps(dict(_survivors(package, wanted))))
    return json.loads(known.read_text())


def _survivors(package: Package, wanted: int) -> Iterator[tuple[str, str]]:
    began = time.monotonic()
    if not package.passes():
        sys.exit(f"The tests of {package.name} fail as they are.")
    seconds = 3 * (time.monotonic() - began) + 2
    texts = {path: (package.root / path).read_text() for path in package.files}
    lines = {path: range(1, text.count("\n") + 2) for path, text in texts.items()}
    mutants = [mutant for path, text in texts.items() for mutant in making.of_lines(path, text, lines[path])]
    for mutant in random.Random(0).sample(mutants, min(len(mutants), MOST_MUTANTS_TRIED)):
        (package.root / mutant.path).write_text(mutant.text)
        survives = mutant.parses and package.passes(seconds)
        package.reset()
        if survives:
            yield mutant.diff, package.commit_with({mutant.path: mutant.text})
            wanted -= 1
        if not wanted:
            return


def preserving(package: Package) -> dict[str, str]:
    """Commits, by what they are. An edit that the tests notice, or that changes nothing, is left out."""
    known = package.folder / "preserving.json"
    if not known.exists():
        known.write_text(json.dumps(dict(_rewritten(package))))
    return json.loads(known.read_text()) | {f"commit {commit}": commit for commit in package.refactors}


def _rewritten(package: Package) -> Iterator[tuple[str, str]]:
    largest = sorted(package.files, key=lambda path: -(package.root / path).stat().st_size)[:FILES_REWRITTEN]
    for path in largest:
        text = (package.root / path).read_text()
        formatted, fixed = (_python if package.is_python else _javascript)(package, path, text)
        for name, new in {"formatted": formatted, "autofixed": fixed, "locals renamed": _renamed(path, text)}.items():
            (package.root / path).write_text(new)
            if new and new != text and package.passes():
                yield f"{path} {name}", package.commit_with({path: new})
            package.reset()


def _through(argv: list[str], text: str, folder: Path) -> str:
    return subprocess.run(argv, input=text, cwd=folder, capture_output=True, text=True).stdout


def _python(package: Package, path: str, text: str) -> tuple[str, str]:
    common = ["--isolated", "--target-version=py311", f"--stdin-filename={path}"]
    formatter = [_RUFF, "format", *common, "--line-length=60", "--config=format.quote-style='single'"]
    fixer = [_RUFF, "check", *common, "--fix-only", "--preview", f"--select={_PYTHON_RULES}"]
    return _through(formatter, text, package.folder), _through(fixer, text, package.folder)


def _javascript(package: Package, path: str, text: str) -> tuple[str, str]:
    folder = package.folder / "biome"
    folder.mkdir(exist_ok=True)
    (folder / "biome.json").write_text(json.dumps(_BIOME_SETTINGS))
    biome, file = ["npx", "--yes", BIOME], f"--stdin-file-path={Path(path).name}"
    return _through([*biome, "format", file], text, folder), _through([*biome, "lint", "--write", file], text, folder)


def _renamed(path: str, text: str) -> str:
    """Each name that is only ever a variable of functions gets a suffix."""
    root = syntax.parse(path, text)
    is_python = path.endswith(".py")
    declaration, field = ("assignment", "left") if is_python else ("variable_declarator", "name")
    declared = {node.field(field).text() for node in root.find_all(kind=declaration)}
    uses = [node for node in root.find_all(regex=r"^\w+$") if node.is_leaf() and node.text() in declared]

    def is_local(node) -> bool:
        above = [ancestor.kind() for ancestor in node.ancestors()]
        is_a_name = above[0] in ("keyword_argument", "attribute") and node.text() == node.parent().children()[
            0 if above[0] == "keyword_argument" else -1
        ].text()  # fmt: skip
        is_in_a_function = "function_definition" in above or "statement_block" in above
        is_a_parameter = "parameters" in above or "formal_parameters" in above
        return node.kind() == "identifier" and is_in_a_function and not (is_a_name or is_a_parameter)

    kept = {node.text() for node in uses if not is_local(node)}
    return inserted(text, [Insertion(node.range().end.index, "_local") for node in uses if node.text() not in kept])

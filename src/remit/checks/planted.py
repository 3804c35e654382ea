"""Proof that the tests load a checkout's code, where a checkout is not at the repository's own path.

Remit breaks source files in a commit that nothing points to. Tests that passed must then stop passing.
"""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from remit.checks import imported
from remit.checks.baseline import IN_CONFIG
from remit.checks.bench import Bench, Outcome
from remit.errors import Refusal
from remit.git import changes
from remit.git.repo import names, printable
from remit.rules import paths
from remit.rules.settings import Suite

MOST_PACKAGES = 4

_BREAK = b")( This is a syntax error in every language.\n"
_CODE = (
    ".py", *imported.SCRIPTS, ".go", ".rs", ".rb", ".java", ".kt", ".swift", ".c", ".cc", ".cpp", ".h", ".cs", ".php",
    ".ex", ".lua", ".pl", ".sh",
)  # fmt: skip
# A runner that fails on one of these has not loaded the product.
_TOOLING = ("*.config.*", ".*", "/setup.py", "noxfile.py", "manage.py", "run*test*", "/test.*", "/scripts/")


def prove(bench: Bench, commits: Sequence[str]) -> Iterator[tuple[bool, str]]:
    """For each suite, whether it is proved and a sentence. It uses the first commit on which anything passes."""
    if bench.site.sandbox.isolates:
        return
    if not bench.site.settings.project.all_suites:
        yield False, "there are no tests"
    for suite in bench.site.settings.project.all_suites:
        outcomes = ((commit, bench.test(commit, suite.test)) for commit in commits)
        usable = next((pair for pair in outcomes if pair[1].green or pair[1].having("pass")), None)
        yield _of_suite(bench, suite, *usable) if usable else (False, f"nothing passes in `{suite.test}`")


def _of_suite(bench: Bench, suite: Suite, commit: str, sound: Outcome) -> tuple[bool, str]:
    listing = (entry.split("\t", 1) for entry in names(bench.repo.raw("ls-tree", "-r", "-z", "--full-tree", commit)))
    modes = {path: meta.split()[0] for meta, path in listing if meta.startswith("100")}
    code = [path for path in modes if path.endswith(_CODE)]
    sources = [path for path in code if paths.is_source(path) and not paths.matches(path, _TOOLING)]
    if not sources:
        return False, "there is no source file to break"
    ran = "\n".join((suite.test, *sound.having("pass")))
    tests = [path for path in code if paths.is_test(path) and PurePosixPath(path).stem in ran]
    packages = imported.packages(lambda path: bench.repo.read(commit, path) or "", list(modes), sources, tests)
    blob = bench.repo.git("hash-object", "-w", "--stdin", stdin=_BREAK)
    # One at a time, since a package that does come from the checkout would hide one that does not.
    trials: list[imported.Package | None] = [*packages[:MOST_PACKAGES]]
    for package in trials or [None]:
        files = package.files if package else sources
        edits = (changes.Edit(path, modes[path], modes[path], blob, blob) for path in files)
        broken = bench.test(changes.with_edits(bench.repo, commit, edits), suite.test, reuse="red")
        if broken.code is None or (broken.did_not_run and bench.site.setup_for(commit)):
            return False, f"`{suite.test}` gave no result with a planted break"
        if broken.green != sound.green or sound.having("pass") - broken.having("pass"):
            continue
        if package is None:
            return False, f"`{suite.test}` does not notice a planted break, and no test of it imports a source file"
        raise Refusal(
            printable(
                f"The tests do not load a checkout's code: {package.test} imports {package.name}, and "
                f"`{suite.test}` still passes when that is broken. It must come from your own tree, or a copy of it."
            ),
            f"Set setup under [project] {IN_CONFIG} to a command that installs the project from the checkout, "
            "and keep absolute paths out of the test command.",
        )
    return True, f"`{suite.test}` loads the checkout's code: a planted break makes it fail"
